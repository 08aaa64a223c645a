// What a bundler, a paymaster and ENS may answer, read by the isolate's own clients.
import 'bare-node-runtime/global'
import test from 'brittle'
import fc from 'fast-check'
import { checksummed } from '../../../shared/families/evm/address.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { findChain, KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { resolveName } from '../../../wallet/families/evm/ens.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { contexts } from '../../../wallet/families/evm/evm.ts' with { imports: 'bare-node-runtime/imports' }
import { createBundler } from '../../../wallet/families/evm/gasless/bundler.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { createNode } from '../../../wallet/families/evm/rpc/node.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { anyText, attempt, damaged, edited, holds, madeOf } from '../../support/fuzz.js'
import { serveRpc } from './server.js'

const ADDRESS = '0x70997970c51812dc3a010c7d01b50e0d17dc79c8'
const HASH = `0x${'ab'.repeat(32)}`
const ethereum = findChain(KNOWN_CHAINS, 'ethereum')

const isAddress = (text) => /^0x[0-9a-f]{40}$/i.test(text) && checksummed(text) === text
const isFigure = (value) => typeof value === 'bigint' && value >= 0n && value <= 2n ** 64n
const isHex = (text) => /^0x[0-9a-f]*$/.test(text)
const isOffer = ({ token, paymaster, exchangeRate, postOpGas, gasPrice = {} }) =>
  [token, paymaster].every(isAddress) &&
  [postOpGas, ...Object.values(gasPrice)].every(isFigure) &&
  exchangeRate > 0n &&
  exchangeRate <= 2n ** 128n

const offer = { paymaster: ADDRESS, token: ADDRESS, exchangeRate: '0x9502f900', postOpGas: '0xc350' }
const limits = { paymasterVerificationGasLimit: '0xc350', paymasterPostOpGasLimit: '0xc350' }

/** For each of the bundler's calls: sound results by method, and whether what it makes of any others is sound. */
const CALLS = {
  "Candide's tokens": [
    {
      pm_supportedERC20Tokens: {
        paymasterMetadata: { address: ADDRESS },
        tokens: [{ address: ADDRESS, exchangeRate: '0x9502f900' }],
      },
    },
    async (bundler) => (await bundler.offers([ADDRESS])).every(isOffer),
  ],
  "Pimlico's quotes": [
    {
      pimlico_getTokenQuotes: { quotes: [offer] },
      pimlico_getUserOperationGasPrice: { standard: { maxFeePerGas: '0x10', maxPriorityFeePerGas: '0x1' } },
    },
    async (bundler) => (await bundler.offers([ADDRESS])).every(isOffer),
  ],
  "a paymaster's data": [
    { pm_getPaymasterData: { paymaster: ADDRESS, paymasterData: HASH, ...limits } },
    async (bundler) => {
      const { paymaster, paymasterData, ...gas } = await bundler.sponsor({}, ADDRESS)
      const isBytes = isHex(paymasterData) && paymasterData.length % 2 === 0
      return isAddress(paymaster) && isBytes && Object.values(gas).every((each) => isFigure(each ?? 0n))
    },
  ],
  'an estimate': [
    {
      eth_estimateUserOperationGas: {
        callGasLimit: '0x1',
        verificationGasLimit: '0x1',
        preVerificationGas: '0x1',
        ...limits,
      },
    },
    async (bundler) => Object.values(await bundler.estimate({})).every((each) => isFigure(each ?? 0n)),
  ],
  'a hash and a receipt': [
    { eth_sendUserOperation: HASH, eth_getUserOperationReceipt: { receipt: { transactionHash: HASH } } },
    async (bundler) => isHex(await bundler.send({})) && isHex((await bundler.transactionOf(HASH)) ?? '0x'),
  ],
}

for (const [name, [sound, isSound]] of Object.entries(CALLS))
  test(`a bundler's damaged answer is refused, or within bounds: ${name}`, async (t) => {
    let results
    const url = await serveRpc(t, (method) => (method === 'eth_chainId' ? '0x1' : results?.[method]))
    await holds(t, 300, damaged(sound), (given) => {
      results = given
      return attempt(() => isSound(createBundler(url, ethereum)))
    })
  })

const word = (hex) => hex.padStart(64, '0')
const asBytes = (hex) =>
  `${word('20')}${word((hex.length / 2).toString(16))}${hex.padEnd(Math.ceil(hex.length / 64) * 64, '0')}`

/** Ethereum and Base on one server, which answers the nth question to the resolver with `records()[n]`. */
async function chainsWith(t, records) {
  const result = (method) => ({ eth_chainId: '0x1', eth_getCode: '0x' })[method] ?? records().shift()
  const rpc = [await serveRpc(t, result)]
  const wallet = { keys: {}, accounts: new Map() }
  const node = createNode({ ...ethereum, rpc })
  return ['ethereum', 'base'].map((name) => {
    const evm = { wallet, chain: { ...findChain(KNOWN_CHAINS, name), rpc }, node: () => node }
    contexts.set(evm, evm)
    wallet.accounts.set(name, evm)
    return evm
  })
}

const ON_ETHEREUM = `0x${asBytes(word(ADDRESS.slice(2)))}`
const ON_BASE = `0x${asBytes(asBytes(ADDRESS.slice(2)))}`

test('any ENS name is refused, or resolves to a spelling that stays the same', async (t) => {
  const [evm] = await chainsWith(t, () => [ON_ETHEREUM])
  const label = fc.oneof(madeOf([...'aZ0-_.аéß💩', '\u200d', '\ufe0f', 'xn--', 'a'.repeat(100)]), anyText)
  await holds(t, 500, label, async (text) => {
    const found = await attempt(() => resolveName(evm, `${text}.eth`))
    if (!found) return
    return !/[\s\u202eA-Z]/.test(found.name) && (await resolveName(evm, found.name)).name === found.name
  })
})

test("a resolver's damaged answer is refused, or gives an address that is written in it", async (t) => {
  let records
  const chains = await chainsWith(t, () => records)
  const changed = (record) =>
    fc.oneof(
      edited(record, [...'012f', '00', 'ff']),
      fc
        .tuple(fc.noBias(fc.nat(record.length - 3)), fc.constantFrom(...'0124f'))
        .map(([at, digit]) => record.slice(0, at + 2) + digit + record.slice(at + 3)),
    )
  await holds(t, 600, fc.constantFrom(0, 1), changed(ON_ETHEREUM), changed(ON_BASE), async (at, ...given) => {
    records = [...given]
    const found = await attempt(() => resolveName(chains[at], 'shop.eth'))
    if (!found) return
    const digits = found.address.slice(2).toLowerCase()
    return isAddress(found.address) && given.some((record) => record.toLowerCase().includes(digits))
  })
})
