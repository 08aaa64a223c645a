import { setTimeout as sleep } from 'node:timers/promises'
import test from 'brittle'
import { MaxUint256, solidityPacked, zeroPadValue } from 'ethers'
import { impersonate, toQuantity } from '../../app/sandbox/operator.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { poolArtifact } from './aave.js'
import { tokenOf } from './assets.js'
import { contractAt, ownArtifact, tokenAt } from './contract.js'
import { feedOf, setFeedAge } from './feeds.js'
import { setPrice, startMarket } from './protocols.js'
import { startRelayer } from './relayer.js'
import { quoterArtifact, routerArtifact, setPoolPrice } from './uniswap.js'

test.configure({ timeout: 300_000 })

const from = '0x1111111111111111111111111111111111111111'
const near = (value, expected, tolerance = 0.01) => Math.abs(Number(value) / expected - 1) < tolerance

async function marketWithUser(t, name) {
  const chain = await startMarket(t, name)
  await impersonate(chain, from)
  await chain.fund(from, { USDT: '1000' })
  return chain
}

const pathOf = (chain, ...steps) =>
  solidityPacked(
    steps.map((step) => (typeof step === 'number' ? 'uint24' : 'address')),
    steps.map((step) => (typeof step === 'number' ? step : tokenOf(chain, step).address)),
  )

async function quote(chain, amount, ...steps) {
  const quoter = contractAt(chain, PROTOCOLS[chain.chainId].uniswap.quoter, quoterArtifact().abi)
  return (await quoter.read('quoteExactInput', pathOf(chain, ...steps), amount)).amountOut
}

for (const [name, coin, ounce] of [
  ['ethereum', 'ETH', 16n * 10n ** 17n],
  ['polygon', 'POL', 16_000n * 10n ** 18n],
  ['arbitrum', 'ETH', 16n * 10n ** 17n],
]) {
  test(`Uniswap on ${name} swaps the gas coin for gold in two hops, as it quoted`, async (t) => {
    const chain = await marketWithUser(t, name)
    const route = [coin, 500, 'USDT', 3000, 'XAUT']
    const quoted = await quote(chain, ounce, ...route)
    t.ok(near(quoted, 1e6))
    const router = contractAt(chain, PROTOCOLS[chain.chainId].uniswap.router, routerArtifact().abi)
    const swap = [pathOf(chain, ...route), from, ounce, quoted]
    await router.sendWith({ from, value: toQuantity(ounce) }, 'exactInput', swap)
    t.is(await tokenAt(chain, chain.tokens.XAUT).read('balanceOf', from), quoted)
  })
}

test('the best fee tier depends on the size of the swap', async (t) => {
  const chain = await startMarket(t, 'ethereum')
  const cheapTierWins = async (amount) =>
    (await quote(chain, amount, 'USDT', 100, 'ETH')) > (await quote(chain, amount, 'USDT', 500, 'ETH'))
  t.ok(await cheapTierWins(5_000_000))
  t.absent(await cheapTierWins(5_000_000_000))
})

test('a price moves in the feed and the pools together, or in the pools alone', async (t) => {
  const chain = await startMarket(t, 'ethereum')
  const feedPrice = async () => (await feedOf(chain, 'ETH').read('latestRoundData'))[1]
  const poolPrice = () => quote(chain, 10n ** 18n, 'ETH', 500, 'USDT')
  await setPrice(chain, 'ETH', 3000)
  t.is(await feedPrice(), 3000_00000000n)
  t.ok(near(await poolPrice(), 3000e6))
  await setPoolPrice(chain, 'ETH', 2000)
  t.is(await feedPrice(), 3000_00000000n)
  t.ok(near(await poolPrice(), 2000e6))
})

test('a feed is fresh at any time until a test ages it', async (t) => {
  const chain = await startMarket(t, 'ethereum', { protocols: ['feeds'] })
  const age = async () => Date.now() / 1000 - Number((await feedOf(chain, 'XAUT').read('latestRoundData'))[3])
  t.ok(Math.abs(await age()) < 60)
  await setFeedAge(chain, 'XAUT', 90_000)
  t.ok(near(await age(), 90_000))
})

for (const name of ['ethereum', 'polygon', 'arbitrum', 'plasma']) {
  test(`a deposit in Aave on ${name} earns about 4% in a year`, async (t) => {
    const chain = await marketWithUser(t, name)
    const pool = contractAt(chain, PROTOCOLS[chain.chainId].aavePool, poolArtifact().abi)
    await tokenAt(chain, chain.tokens.USDT).sendWith({ from }, 'approve', pool.address, 1000e6)
    await pool.sendWith({ from }, 'supply', chain.tokens.USDT, 1000e6, from, 0)
    t.is(await chain.balanceOf(from, 'USDT'), '0')
    await chain.rpc('evm_increaseTime', 365 * 86_400)
    await chain.rpc('evm_mine')
    await pool.sendWith({ from }, 'withdraw', chain.tokens.USDT, MaxUint256, from)
    t.ok(near(await chain.balanceOf(from, 'USDT'), 1043, 0.005))
  })
}

async function bridge(source, destination, units) {
  const { abi } = ownArtifact('Bridges', 'LockingBridge')
  const contract = contractAt(source, PROTOCOLS[source.chainId].bridge.contracts.USDT, abi)
  if (await contract.read('approvalRequired')) {
    await tokenAt(source, source.tokens.USDT).sendWith({ from }, 'approve', contract.address, units)
  }
  const { endpointId } = PROTOCOLS[destination.chainId].bridge
  const message = [endpointId, zeroPadValue(from, 32), units, units, '0x', '0x', '0x']
  const { nativeFee } = await contract.read('quoteSend', message, false)
  await contract.sendWith({ from, value: toQuantity(nativeFee) }, 'send', message, [nativeFee, 0], from)
}

test('the bridge carries USDT out of Ethereum and back, and holds it while paused', async (t) => {
  const [ethereum, stable] = await Promise.all(['ethereum', 'stable'].map((name) => marketWithUser(t, name)))
  const relayer = startRelayer(t, [ethereum, stable])
  const balances = () => Promise.all([ethereum, stable].map((chain) => chain.balanceOf(from, 'USDT')))
  const arrival = async (chain, balance) => {
    while ((await chain.balanceOf(from, 'USDT')) !== balance) await sleep(50)
  }

  await relayer.pause()
  await bridge(ethereum, stable, 100e6)
  await sleep(500)
  t.alike(await balances(), ['900', '1000'])
  relayer.resume()
  await arrival(stable, '1100')
  await bridge(stable, ethereum, 600e6)
  await arrival(ethereum, '1500')
  t.alike(await balances(), ['1500', '500'])
})
