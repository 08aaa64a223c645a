import { DEFAULT_ASSETS } from '@x402/evm'
import test from 'brittle'
import { Interface, id, Signature, TypedDataEncoder, Wallet } from 'ethers'
import { startLocalChain } from '../../../app/sandbox/chain.ts'
import { impersonate, transact } from '../../../app/sandbox/operator.ts'
import { TESTNET_CHAINS } from '../../../shared/config/network.ts'
import { assetsOf, KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { startChain } from '../../support/chain.js'
import { eventually } from '../../support/purser.js'

const holder = '0x1111111111111111111111111111111111111111'
const other = '0x2222222222222222222222222222222222222222'

const token = new Interface([
  'function transfer(address, uint256)',
  'function approve(address, uint256)',
  'function addBlackList(address)',
  'function decimals()',
  'function DOMAIN_SEPARATOR()',
  'function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, uint8, bytes32, bytes32)',
])
const callOf = (chain, name, ...args) => ({
  from: holder,
  to: chain.tokens.USDT,
  data: token.encodeFunctionData(name, args),
})

async function chainWithHolder(t, name) {
  const chain = await startChain(t, name)
  await impersonate(chain, holder)
  await chain.fund(holder, { USDT: '10' })
  return chain
}

for (const known of KNOWN_CHAINS.filter(({ family }) => family === 'evm')) {
  test(`a local ${known.name} has the real chain's id and assets, on loopback`, async (t) => {
    const chain = await startChain(t, known.name)
    t.is(new URL(chain.url).hostname, '127.0.0.1')
    t.is(Number(await chain.rpc('eth_chainId')), known.chainId)
    for (const { symbol, address, decimals } of assetsOf(known)) {
      await chain.fund(holder, { [symbol]: '1.5' })
      await chain.fund(holder, { [symbol]: '2' })
      t.is(await chain.balanceOf(holder, symbol), '3.5', symbol)
      if (!address) continue
      t.is(
        Number(await chain.rpc('eth_call', { ...callOf(chain, 'decimals'), to: address }, 'latest')),
        decimals,
      )
    }
    t.is(BigInt(await chain.rpc('eth_getBalance', holder, 'latest')), 35n * 10n ** 17n)
  })
}

test("Ethereum's USDT returns nothing, and changes an allowance only through zero", async (t) => {
  const chain = await chainWithHolder(t, 'ethereum')
  t.is(await chain.rpc('eth_call', callOf(chain, 'transfer', other, 1), 'latest'), '0x')
  await transact(chain, callOf(chain, 'approve', other, 1))
  await t.exception(transact(chain, callOf(chain, 'approve', other, 5)), /revert/)
  await transact(chain, callOf(chain, 'approve', other, 0))
  await t.execution(transact(chain, callOf(chain, 'approve', other, 5)))
})

test("Ethereum's USDT stops a blacklisted sender", async (t) => {
  const chain = await chainWithHolder(t, 'ethereum')
  await transact(chain, callOf(chain, 'addBlackList', holder))
  await t.exception(transact(chain, callOf(chain, 'transfer', other, 1)), /revert/)
  t.is(await chain.balanceOf(holder, 'USDT'), '10')
})

for (const name of ['plasma', 'stable']) {
  test(`USDT0 on ${name} takes an EIP-3009 authorization once`, async (t) => {
    const chain = await chainWithHolder(t, name)
    const payer = Wallet.createRandom()
    await chain.fund(payer.address, { USDT: '5' })
    const domain = {
      name: 'USDT0',
      version: '1',
      chainId: chain.chainId,
      verifyingContract: chain.tokens.USDT,
    }
    t.is(
      await chain.rpc('eth_call', callOf(chain, 'DOMAIN_SEPARATOR'), 'latest'),
      TypedDataEncoder.hashDomain(domain),
    )

    const terms = {
      from: payer.address,
      to: other,
      value: 2e6,
      validAfter: 0,
      validBefore: 2 ** 40,
      nonce: id('1'),
    }
    const types = ['address', 'address', 'uint256', 'uint256', 'uint256', 'bytes32']
    const TransferWithAuthorization = Object.keys(terms).map((name, at) => ({ name, type: types[at] }))
    const { v, r, s } = Signature.from(
      await payer.signTypedData(domain, { TransferWithAuthorization }, terms),
    )
    const settlement = callOf(chain, 'transferWithAuthorization', ...Object.values(terms), v, r, s)
    await transact(chain, settlement)
    await t.exception(transact(chain, settlement), /revert/)
    t.is(await chain.balanceOf(other, 'USDT'), '2')
  })
}

for (const known of [...KNOWN_CHAINS, ...TESTNET_CHAINS].filter(({ name }) => name.startsWith('base'))) {
  test(`USDC on ${known.name} has the domain that x402's packages give`, async (t) => {
    const chain = await startLocalChain(known)
    t.teardown(chain.stop)
    const [{ name, version, asset }] = DEFAULT_ASSETS[`eip155:${chain.chainId}`]
    t.is(
      await chain.rpc('eth_call', { to: asset, data: id('DOMAIN_SEPARATOR()').slice(0, 10) }, 'latest'),
      TypedDataEncoder.hashDomain({ name, version, chainId: chain.chainId, verifyingContract: asset }),
    )
  })
}

test('USDC stops a transfer to a blacklisted recipient', async (t) => {
  const chain = await startChain(t, 'base')
  await chain.fund(other, { USDC: '1' })
  const data = new Interface(['function blacklist(address)']).encodeFunctionData('blacklist', [other])
  await transact(chain, { to: chain.tokens.USDC, data })
  await t.exception(chain.fund(other, { USDC: '1' }), /blacklisted|revert/)
})

test('funding works on a chain that mines only on demand', async (t) => {
  const chain = await startChain(t, 'ethereum', { anvilArgs: ['--no-mining'] })
  await chain.fund(holder, { USDT: '7' })
  t.is(await chain.balanceOf(holder, 'USDT'), '7')
})

test('transactions that wait for a nonce which is already used are mined', async (t) => {
  const chain = await startChain(t)
  const [from] = await chain.rpc('eth_accounts')
  for (const nonce of ['0x1', '0x2', '0x4'])
    await chain.rpc('eth_sendTransaction', { from, to: other, nonce, gas: '0x5208', gasPrice: '0x3b9aca00' })
  await chain.rpc('anvil_setNonce', from, '0x1')
  await eventually(async () => (await chain.nonceOf(from)) === 3)
  await eventually(async () => (await chain.rpc('txpool_status')).queued === '0x1')
  t.is(await chain.nonceOf(from), 3, 'a real gap still holds back what follows it')
})

test('a chain that cannot start says why', async (t) => {
  await t.exception(startChain(t, 'ethereum', { anvilArgs: ['--no-such-flag'] }), /--no-such-flag/)
})
