import { PurserError } from '../../../shared/errors.ts'
import {
  formatAmount,
  larger,
  parseAmount,
  parsePositiveAmount,
  toBaseUnits,
} from '../../../shared/money/amount.ts'
import { type Asset, findAsset } from '../../../shared/money/assets.ts'
import type { YieldRequest } from '../../../shared/money/defi-request.ts'
import { type Action, block, type Violation } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import { describeSteps, stepsFor, type Use } from '../../families/evm/allowance.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { evmOn } from '../../families/evm/evm.ts'
import { planWithAnyFee } from '../../families/evm/fee-choice.ts'
import { readSnapshot } from '../../families/evm/funds.ts'
import { offeredOn } from '../../families/evm/protocols.ts'
import { AAVE, depositUse, readPositions, readReserve, withdrawalUse } from './aave.ts'

/** One token in one pool. */
interface Market {
  evm: Evm
  pool: string
  asset: Asset
  token: string
}

/** All that either direction needs from the node, in one round trip. */
async function survey({ evm, pool, asset }: Market, use: Use) {
  const [snapshot, reserve, steps] = await Promise.all([
    readSnapshot(evm, asset),
    readReserve(evm, pool, asset),
    stepsFor(evm, use),
  ])
  if (reserve) return { snapshot, reserve, steps }
  const listed = (await readPositions(evm)).map(({ symbol }) => symbol)
  throw new PurserError(
    'unknown_asset',
    `Aave does not take ${asset.symbol} on ${evm.chain.name}.`,
    listed.length > 0 ? `There use one of: ${listed.join(', ')}.` : 'Use another chain.',
  )
}

const closed = ({ evm, asset }: Market, state: string): Violation =>
  block('market_closed', `Aave's ${asset.symbol} market on ${evm.chain.name} is ${state}.`)

async function planDeposit(market: Market, amount: bigint): Promise<Plan> {
  const { evm, pool, asset, token } = market
  const use = depositUse(evm, pool, token, toBaseUnits(amount, asset))
  const { snapshot, reserve, steps } = await survey(market, use)
  const money = { chain: evm.chain.name, symbol: asset.symbol, amount: formatAmount(amount) }
  const plan = await planWithAnyFee(evm, {
    action: {
      type: 'yield',
      sink: 'yield',
      summary: `Deposit ${money.amount} ${money.symbol} in Aave on ${money.chain}`,
      ...money,
      spends: true,
      details: {
        protocol: AAVE,
        action: 'deposit',
        apy: `${reserve.apy}%`,
        lent: formatAmount(reserve.lent),
        steps: describeSteps(steps, 'deposit'),
      },
    },
    ...steps,
    snapshot,
    asset,
    amount,
    objections: reserve.state === 'open' ? [] : [closed(market, reserve.state)],
  })
  return evm.lostAmounts.guard(plan)
}

async function planWithdrawal(market: Market, wanted: bigint | 'all', approved?: Action): Promise<Plan> {
  const { evm, pool, asset, token } = market
  const use = withdrawalUse(evm, pool, token, wanted === 'all' ? wanted : toBaseUnits(wanted, asset))
  const { snapshot, reserve, steps } = await survey(market, use)
  const amount = wanted === 'all' ? reserve.lent : wanted
  const money = { chain: evm.chain.name, symbol: asset.symbol, amount: formatAmount(amount) }
  const position = `${AAVE}/${asset.symbol}`

  function shortfall(): Violation[] {
    const free = larger(0n, reserve.lent - snapshot.held(position))
    const needed = larger(amount, parseAmount(approved?.receive?.amount ?? '0'))
    if (free > 0n && needed <= free) return []
    const lent = `The wallet has ${formatAmount(free)} ${asset.symbol} free in Aave on ${money.chain}`
    const rest = free > 0n ? `, not ${formatAmount(needed)}. The amount "all" withdraws what there is.` : '.'
    return [block('insufficient_funds', lent + rest)]
  }

  const plan = await planWithAnyFee(evm, {
    action: {
      type: 'yield',
      sink: 'yield',
      summary: `Withdraw ${wanted === 'all' ? 'all ' : ''}${money.amount} ${money.symbol} from Aave on ${money.chain}`,
      ...money,
      spends: false,
      receive: money,
      details: {
        protocol: AAVE,
        action: 'withdraw',
        apy: `${reserve.apy}%`,
        lent: formatAmount(reserve.lent),
      },
    },
    ...steps,
    snapshot,
    asset,
    amount: 0n,
    holds: { [position]: `${amount}` },
    objections: reserve.state === 'paused' ? [closed(market, reserve.state)] : [],
    returns: asset,
  })
  const { objections } = plan
  plan.objections = (earlier) => {
    const missing = shortfall()
    return missing.length > 0 ? missing : objections(earlier)
  }
  return plan
}

export function parseYield(wallet: Wallet, request: YieldRequest): Intent {
  if (!/^aave[\s_-]*(v?3)?$/i.test(request.protocol.trim())) {
    const message = `${quote(request.protocol)} is not a protocol that Purser lends on. The one that works is "${AAVE}".`
    throw new PurserError('unknown_protocol', message, `Use "${AAVE}", which is Aave v3.`)
  }
  const evm = evmOn(wallet, request.chain)
  const pool = offeredOn(evm, 'Aave pool', ({ aavePool }) => aavePool)
  const asset = findAsset(evm.chain, request.symbol)
  if (!asset.address) {
    const message = `${asset.symbol} is the gas coin of ${evm.chain.name}, and only tokens can be lent.`
    throw new PurserError('unknown_asset', message, 'Swap it for USDT first.')
  }
  const market = { evm, pool, asset, token: asset.address }
  const { action } = request
  const all = action === 'withdraw' && /^(all|max)$/i.test(request.amount.trim())
  const amount = all ? 'all' : parsePositiveAmount(request.amount)
  if (amount !== 'all') toBaseUnits(amount, asset)
  return {
    request: {
      type: 'yield',
      chain: evm.chain.name,
      protocol: AAVE,
      action,
      symbol: asset.symbol,
      amount: amount === 'all' ? amount : formatAmount(amount),
    },
    plan: (approved) =>
      action === 'deposit' && amount !== 'all'
        ? planDeposit(market, amount)
        : planWithdrawal(market, amount, approved),
  }
}
