import { PurserError } from '../../../shared/errors.ts'
import {
  formatAmount,
  fromBaseUnits,
  larger,
  ONE,
  parseAmount,
  parsePositiveAmount,
  roundDown,
  toBaseUnits,
} from '../../../shared/money/amount.ts'
import { type Asset, findAsset } from '../../../shared/money/assets.ts'
import type { SwapRequest } from '../../../shared/money/defi-request.ts'
import { type Action, ask, block, type Violation } from '../../../shared/money/proposal.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import { freshPrice } from '../../core/prices.ts'
import type { Wallet } from '../../core/wallet.ts'
import { describeSteps, stepsFor } from '../../families/evm/allowance.ts'
import { type Evm, evmOn } from '../../families/evm/evm.ts'
import { planWithAnyFee } from '../../families/evm/fee-choice.ts'
import { readSnapshot } from '../../families/evm/funds.ts'
import { pollBlocks } from '../../families/evm/rpc/reads.ts'
import { checkDecimals } from '../../families/evm/tokens.ts'
import * as dex from './uniswap.ts'

const WORST_PERCENT = 2n
const DEADLINE_SECONDS = 20 * 60
const CLOCK_SKEW_SECONDS = 60

/** One side of a quote, with Chainlink's price if there is a fresh one. */
interface Side {
  asset: Asset
  amount: bigint
  price?: bigint
}

const say = ({ amount, asset }: Side): string => `${formatAmount(amount)} ${asset.symbol}`

/** A pool can be rigged, and the least amount out follows from the pool's own quote. Chainlink does not. */
function checkPrice(given: Side, quoted: Side): { violations: Violation[]; verdict: string } {
  if (given.price === undefined || quoted.price === undefined) {
    const unpriced = [given, quoted]
      .filter(({ price }) => price === undefined)
      .map(({ asset }) => asset.symbol)
    const message = `There is no fresh price for ${unpriced.join(' or ')}, so nothing shows that ${say(quoted)} for ${say(given)} is fair.`
    return { violations: [ask('no_fresh_price', message)], verdict: 'not checked' }
  }
  const [paid, got] = [given.amount * given.price, quoted.amount * quoted.price]
  const percent = Math.abs(Number(paid - got) / Number(paid)) * 100
  const verdict = `${percent.toFixed(2)}% ${got < paid ? 'worse' : 'better'} than Chainlink's`
  if (got * 100n >= paid * (100n - WORST_PERCENT)) return { violations: [], verdict }
  const message = `The best quote, ${say(quoted)} for ${say(given)}, is ${verdict} prices, and over ${WORST_PERCENT}% is refused. The pools are thin or rigged.`
  return { violations: [block('bad_price', message)], verdict }
}

/** The machine's clock may be behind. A block's time counts instead only as far as each node bears it out. */
async function deadlineAfter({ wallet, node }: Evm, blockTime: number): Promise<number> {
  const now = Math.floor(wallet.clock.now() / 1000)
  const heads = blockTime > now + CLOCK_SKEW_SECONDS ? await pollBlocks(node(), 'latest') : []
  const borneOut = heads.length > 0 ? Math.min(blockTime, ...heads.map(({ timestamp }) => timestamp)) : now
  return Math.max(now, borneOut) + DEADLINE_SECONDS
}

async function planSwap(
  uniswap: dex.Uniswap,
  from: Asset,
  to: Asset,
  amount: bigint,
  approved?: Action,
): Promise<Plan> {
  const { evm } = uniswap
  const { wallet, chain } = evm
  const units = toBaseUnits(amount, from)
  const [snapshot, routes, [fromPrice, toPrice, coinPrice]] = await Promise.all([
    readSnapshot(evm, from),
    dex.findRoutes(uniswap, from, to, units),
    Promise.all([from, to, chain.coin].map(({ symbol }) => freshPrice(wallet, chain.name, symbol))),
    checkDecimals(evm, to),
    dex.checkRouter(uniswap),
  ])
  const given = { asset: from, amount, price: fromPrice }

  // A second hop may bring less than its gas costs.
  const gasPrice = (snapshot.rates.maxFeePerGas + snapshot.rates.tip) / 2n
  const gasCost = (gas: bigint): bigint =>
    toPrice && coinPrice ? (gas * gasPrice * coinPrice) / toPrice : 0n
  const fair = (out: bigint): boolean =>
    checkPrice(given, { asset: to, amount: fromBaseUnits(out, to), price: toPrice }).violations.length === 0
  const passing = routes.filter(({ out }) => fair(out))
  const route =
    dex.bestOf(passing, ({ out, gas }) => fromBaseUnits(out, to) - gasCost(gas)) ??
    dex.bestOf(routes, ({ out }) => out)
  if (!route) {
    const message = `No Uniswap pool on ${chain.name} gives any ${to.symbol} for ${say(given)}, directly or in two hops.`
    throw new PurserError('no_route', message, 'Try another amount, asset or chain.')
  }

  const quoted = { asset: to, amount: fromBaseUnits(route.out, to), price: toPrice }
  const { violations: objections, verdict } = checkPrice(given, quoted)
  const slippage = wallet.policies.current().compiled.maxSlippagePercent
  const floor = roundDown(quoted.amount - (quoted.amount * parseAmount(slippage)) / (100n * ONE), to)
  const promised = parseAmount(approved?.receive?.amount ?? '0')
  const least = larger(larger(floor, promised), fromBaseUnits(1n, to))
  if (quoted.amount < promised) {
    const message = `The quote has fallen to ${say(quoted)}, below the ${formatAmount(promised)} that the owner approved. Propose it again.`
    objections.push(block('quote_moved', message))
  }

  const deadline = await deadlineAfter(evm, snapshot.time)
  const order = { route, to, units, leastUnits: toBaseUnits(least, to), deadline }
  const steps = await stepsFor(evm, dex.swapUse(uniswap, order))
  const plan = await planWithAnyFee(evm, {
    action: {
      type: 'swap',
      sink: 'swap',
      summary: `Swap ${say(given)} for at least ${say({ asset: to, amount: least })} on ${chain.name}`,
      chain: chain.name,
      symbol: from.symbol,
      amount: formatAmount(amount),
      spends: true,
      receive: { chain: chain.name, symbol: to.symbol, amount: formatAmount(least) },
      details: {
        quote: say(quoted),
        route: dex.describeRoute(route),
        slippage: `${slippage}%`,
        price: verdict,
        steps: describeSteps(steps, 'swap'),
      },
    },
    ...steps,
    snapshot,
    asset: from,
    amount,
    objections,
    returns: to,
  })
  return evm.lostAmounts.guard(plan)
}

export function parseSwap(wallet: Wallet, request: SwapRequest): Intent {
  const evm = evmOn(wallet, request.chain)
  const uniswap = dex.uniswapOn(evm)
  const [from, to] = [findAsset(evm.chain, request.symbol), findAsset(evm.chain, request.toSymbol)]
  if (dex.tokenOf(uniswap, from) === dex.tokenOf(uniswap, to)) {
    throw new PurserError(
      'same_asset',
      `${from.symbol} cannot be swapped for itself.`,
      'Give another toSymbol.',
    )
  }
  const amount = parsePositiveAmount(request.amount)
  toBaseUnits(amount, from)
  return {
    request: {
      type: 'swap',
      chain: evm.chain.name,
      symbol: from.symbol,
      toSymbol: to.symbol,
      amount: formatAmount(amount),
    },
    plan: (approved) => planSwap(uniswap, from, to, amount, approved),
  }
}
