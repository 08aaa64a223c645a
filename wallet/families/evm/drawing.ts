// How a plan takes what it lacks from the reserve.

import { formatAmount, larger } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import { claimedBy, claims, freeAfter } from './claims.ts'
import type { Evm } from './evm.ts'
import type { Snapshot } from './funds.ts'
import { type Blueprint, planSteps } from './transactions.ts'

/** The name under which unmined work holds a part of the spending limit. */
export const drawnKey = (symbol: string): string => `drawn/${symbol}`

/** What an amount lacks. `why` is set where the reserve cannot give it. */
export function drawFor(
  evm: Evm,
  snapshot: Snapshot,
  earlier: readonly Plan[],
  asset: Asset,
  amount: bigint,
): { lack: bigint; why?: string } | undefined {
  const lack = amount - freeAfter(evm, snapshot, earlier, asset)
  if (!snapshot.source || lack <= 0n) return undefined
  const key = drawnKey(asset.symbol)
  // Authorizations that wait for their own draw come first.
  const owed = snapshot.held(asset.symbol) - snapshot.balance
  const held = larger(owed, snapshot.held(key))
  return { lack, why: snapshot.source.refusal(lack, held + claimedBy(evm, earlier, key)) }
}

/** Adds the reserve's reason to the wallet's lack of funds. */
export const explained = (violations: Violation[], why?: string): Violation[] =>
  violations.map((each) =>
    why && each.rule === 'insufficient_funds' ? { ...each, message: `${each.message} ${why}` } : each,
  )

/**
 * A plan that puts a draw before its own steps if, in its turn, the wallet lacks the funds. The two are
 * signed together on consecutive nonces, so nothing is drawn for a payment that is not allowed.
 */
export function withDraw(evm: Evm, blueprint: Blueprint, plain: Plan): Plan {
  const { snapshot, asset, amount } = blueprint
  const { source } = snapshot
  if (!source) return plain
  let chosen = plain
  let why: string | undefined

  const drawing = (lack: bigint): Plan => {
    // Without the funds its gas cannot be estimated. A draw includes the same transfer, so its gas is enough.
    const own = blueprint.steps.map((step) => (blueprint.refusal ? { ...step, gas: `${source.gas}` } : step))
    return planSteps(evm, {
      ...blueprint,
      steps: [source.step(lack), ...own],
      holds: { [drawnKey(asset.symbol)]: `${lack}` },
      drawn: lack,
      refusal: undefined,
    })
  }

  const plan: Plan = {
    action: plain.action,
    get likelyFee() {
      return chosen.likelyFee
    },
    feeNow(earlier) {
      const draw = drawFor(evm, snapshot, earlier, asset, amount)
      why = draw?.why
      chosen = draw && !why ? drawing(draw.lack) : plain
      const claim = claims.get(chosen)
      if (claim) claims.set(plan, claim)
      if (draw && !why)
        plan.action.details = {
          ...plan.action.details,
          reserve: `${formatAmount(draw.lack)} ${asset.symbol} is drawn from it first`,
        }
      return chosen.action.fee ?? { symbol: evm.chain.coin.symbol, amount: '0' }
    },
    objections: (earlier) => explained(chosen.objections(earlier), why),
    sign: (grant, earlier) => chosen.sign(grant, earlier),
  }
  return plan
}
