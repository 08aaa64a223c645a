import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { Params } from '../../shared/messages/api.ts'
import type { Submission, WalletApi } from '../../shared/messages/wallet-api.ts'
import { formatAmount, parsePositiveAmount, toBaseUnits } from '../../shared/money/amount.ts'
import { findAsset, findChain } from '../../shared/money/assets.ts'
import {
  type Action,
  block,
  decisionOf,
  OWNER,
  type Simulation,
  type Violation,
  WalletSink,
} from '../../shared/money/proposal.ts'
import { casesOf, footingOf, planJob } from './cases.ts'
import { judge } from './judge.ts'
import { identify } from './repeats.ts'
import { startValuing } from './valuation.ts'
import { chainsOf, type Wallet } from './wallet.ts'

/** Whatever would stop a proposal is an answer here, and not an error. */
export async function outcomeOf(
  judging: () => Promise<{ violations: Violation[]; action?: Action }>,
): Promise<Simulation> {
  const { violations, action } = await judging().catch((error) => {
    if (!(error instanceof PurserError)) throw error
    return { violations: [block(error.code, `${error.message} ${error.hint}`)], action: undefined }
  })
  const decision = decisionOf(violations)
  return { wouldApprove: decision === 'allow', decision, violations, fee: action?.fee, action }
}

/** The money path as far as the decision. It signs, reserves and records nothing. */
export function simulate(wallet: Wallet, submission: Submission): Promise<Simulation> {
  // A strategy is tried out before it is active.
  const { request, idempotencyKey: _, strategy: __, ...asker } = submission
  return outcomeOf(async () => {
    const intent = await wallet.plugins.parse(wallet, request, asker.agent === OWNER)
    const planned = await planJob(wallet, {
      intent,
      asker,
      identity: identify(submission, intent),
      footing: footingOf(wallet, asker),
    })
    // The owner is shown the fee, and names a ceiling only then.
    const cases = casesOf(wallet, [planned]).map((trial) => ({ ...trial, ceiling: undefined }))
    return { violations: judge(wallet, cases).flat(), action: planned.plan.action }
  })
}

export function simulateLimits(
  wallet: Wallet,
  params: Params<WalletApi, 'simulateLimits'>,
): Promise<Simulation> {
  return outcomeOf(async () => {
    const chain = findChain(chainsOf(wallet), params.chain)
    const asset = findAsset(chain, params.symbol)
    const amount = parsePositiveAmount(params.amount)
    toBaseUnits(amount, asset)
    const money = { chain: chain.name, symbol: asset.symbol, amount: formatAmount(amount) }
    const { type, agent } = params
    const action: Action = {
      type,
      sink: v.is(WalletSink, type) ? type : undefined,
      summary: '',
      spends: true,
      ...money,
    }
    await startValuing(wallet, action, agent)(action)
    return {
      violations: judge(wallet, [
        { occasion: 'new', action, asker: { ...params, strategy: undefined }, objections: [] },
      ]).flat(),
    }
  })
}
