// Base, where the wallet has no ETH and pays its fees in USDC, through a bundler that lies, stalls and overcharges.
import { formatUnits, ZeroHash } from 'ethers'
import mutexify from 'mutexify/promise.js'
import { impersonate, toQuantity } from '../../app/sandbox/operator.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { sleep } from '../../shared/time.ts'
import { bundleOf, isSending } from '../gasless/support.js'
import { startBundler } from '../sandbox/gasless/bundler.js'
import { recipient } from '../support/purser.js'
import { refusal, startProxy } from '../support/rpc-proxy.js'
import { CONFIRMATIONS, startOne } from './evm.js'

const EXECUTOR = '0x00000000000000000000000000000000000b0b00'
const BUNDLE_GAS = {
  gas: toQuantity(3_000_000n),
  maxFeePerGas: toQuantity(10n ** 12n),
  maxPriorityFeePerGas: '0x0',
}
const WEATHER = { block: 85, fork: 8, eviction: 4 }
const QUOTING = { honest: 88, slow: 4, 'hangs up': 3, 'gives nonsense': 2, overcharges: 3 }
const SENDING = { honest: 5, 'hangs up': 1, 'keeps it for later': 2, 'sends it and denies that': 1 }

export async function startGasless(world) {
  const dice = world.dice('gasless')
  const base = await startOne(world, 'base', { USDC: '1000000' })
  const { chain } = base
  // Alto estimates and validates. It loses track of its own transactions when anvil goes back to a
  // snapshot, so the suite puts the bundles on the chain.
  const real = await startBundler(chain, { 'bundle-mode': 'manual', 'enable-debug-endpoints': true })
  world.t.teardown(real.stop)
  await impersonate(chain, EXECUTOR)
  const bundler = await startProxy(world.t, real)
  const { rates, treasury } = real.paymaster
  const kept = []
  const turn = mutexify()

  /** Left to itself, anvil gives a bundle that delegates a tip above its fee cap, and then refuses it. */
  async function carry(operation) {
    const release = await turn()
    await chain
      .rpc('eth_sendTransaction', { from: EXECUTOR, ...BUNDLE_GAS, ...bundleOf(operation) })
      .catch((error) => world.fail("the suite's bundle is refused", error.message))
    release()
  }

  async function take(call, conduct, forward) {
    const [operation] = call.params
    const [answer] = await forward([call])
    if (conduct === 'keeps it for later') kept.push(operation)
    else if (!answer.error || conduct !== 'honest') await carry(operation)
    if (conduct === 'hangs up') return undefined
    return [
      conduct === 'sends it and denies that' ? refusal(call, 'AA32 paymaster expired or not due') : answer,
    ]
  }

  async function quote(calls, conduct, forward) {
    if (conduct === 'hangs up') return undefined
    if (conduct === 'slow') await sleep(dice.between(0, 500))
    const lie = { success: true, receipt: { transactionHash: ZeroHash } }
    if (conduct === 'gives nonsense') return calls.map(({ id }) => ({ id, result: lie }))
    rates.charged =
      conduct === 'overcharges' ? (rates.quoted * BigInt(dice.pick([13, 500]))) / 10n : rates.quoted
    return forward(calls)
  }

  bundler.intercept = async (calls, forward) => {
    bundler.requests.length = 0
    const sending = calls.length === 1 && isSending(calls[0])
    const conduct = world.stormy ? dice.weighted(sending ? SENDING : QUOTING) : 'honest'
    if (conduct !== 'honest') world.count(`bundler ${conduct}`)
    // Alto runs what it still holds before whatever it simulates, and would refuse all once that is mined.
    if (calls.some(({ method }) => method.endsWith('UserOperation') || method.endsWith('UserOperationGas')))
      await forward([{ jsonrpc: '2.0', id: 1, method: 'debug_bundler_clearState', params: [] }])
    world.passing(sending && 'bundler')
    const answers = await (sending ? take(calls[0], conduct, forward) : quote(calls, conduct, forward))
    world.passing(sending && 'bundler')
    return answers
  }

  const usdc = { symbol: 'USDC', chain: 'base' }
  return {
    config: {
      chains: { base: { rpc: [base.node.url], confirmations: CONFIRMATIONS, gasless: bundler.url } },
    },
    symbols: ['USDC'],
    sendsTo: 'bundler',
    kinds: {
      'payment with a token fee': {
        weight: 4,
        tool: 'propose_payment',
        args: () => ({ ...usdc, to: recipient(dice.between(0, 2)) }),
      },
      'deposit with a token fee': {
        weight: 1,
        tool: 'propose_yield',
        args: () => ({ ...usdc, protocol: 'aave', action: 'deposit' }),
      },
    },
    open: () => base.open(world.address),
    async storm() {
      const event = dice.weighted(WEATHER)
      if (event === 'fork') await base.startFork(dice.between(1, 5))
      if (event === 'eviction') await chain.rpc('anvil_dropAllTransactions')
      if (kept.length > 0 && dice.chance(0.1)) await carry(kept.shift())
      await base.advance()
    },
    async calm() {
      await base.endFork()
      await base.mine()
    },
    passTime: base.passTime,
    movements: async () => (await base.movements(world.address)).filter(({ to }) => to !== treasury),
    /** An operation's second call allows the paymaster its fee, and all of that counts against the limit. */
    async feeAtStake(row) {
      if (row.chain !== 'base' || !row.fee) return undefined
      const { input } = await chain.rpc('eth_getTransactionByHash', row.hash)
      const [, [, units]] = input.matchAll(/095ea7b3.{64}(.{64})/g)
      return formatUnits(`0x${units}`, 6)
    },
    async *problems({ rows }) {
      const booked = rows
        .filter((row) => row.chain === 'base')
        .reduce((total, { fee }) => total + parseAmount(fee || '0'), 0n)
      const taken = parseAmount(await chain.balanceOf(treasury, 'USDC'))
      if (taken !== booked)
        yield ['ledger differs', `the paymaster took ${taken}, and the ledger has ${booked}`]
    },
  }
}
