// What each of the wallet's rules is called, and what can be done about it. A violation's own message has the figures.
import type { Violation } from '../money/proposal.ts'

const WAIT_OR_RAISE = 'It fits again later, or once the owner raises the limit.'
const ASK_AGAIN = 'If it is still wanted, ask again.'
const CHECK_ADDRESS = 'Check the address with the recipient.'
const ANSWER_FIRST = 'Ask again once some of them have ended.'

const RULES = new Map<string, [title: string, advice?: string]>([
  ['max_per_tx', ['Limit per transaction', 'Only the owner can raise the limit.']],
  ['max_per_day', ['Daily limit', WAIT_OR_RAISE]],
  ['max_per_month', ['Monthly limit', WAIT_OR_RAISE]],
  ['task_budget', ["The agent's budget", 'Only the owner can give a new budget.']],
  ['task_end', ["The agent's time is up"]],
  ['tool_not_granted', ["Not among the agent's tools"]],
  ['max_per_session', ['Session limit', 'It starts afresh when the owner next unlocks the wallet.']],
  ['max_per_recipient_per_day', ['Daily limit per recipient', WAIT_OR_RAISE]],
  ['max_fee_per_day', ['Daily fee limit', WAIT_OR_RAISE]],
  ['max_unvouched_per_day', ['Allowance for strangers']],
  ['ask_above', ['Approval threshold']],
  ['batch_total', ['Approval threshold']],
  ['left_out', ['Left out', 'Do not ask for it again.']],
  ['rgb_issue', ['A new token']],
  ['rgb_transfer', ['An RGB transfer']],
  ['ticker_taken', ['Ticker in use']],
  ['max_slippage', ['Slippage limit']],
  ['cooldown_seconds', ['Pause between payments']],
  ['require_confidence', ['Low confidence']],
  ['require_reputation', ['Low reputation']],
  ['time_window', ['Outside the hours for spending']],
  ['duplicate_window', ['Possible duplicate']],
  ['unvouched_recipient', ['Recipient not on your list']],
  ['contact_on_other_chain', ['Not their network', CHECK_ADDRESS]],
  ['lookalike_recipient', ['Lookalike address', CHECK_ADDRESS]],
  ['lookalike_waiting', ['Lookalike address']],
  ['policy_changed', ['Asked under an earlier policy']],
  ['asset_changed', ['Asset changed', ASK_AGAIN]],
  ['cancelled', ['Cancelled']],
  ['invalid_recipient', ['Funds would be lost', CHECK_ADDRESS]],
  ['blacklisted_recipient', ['Blacklisted recipient', CHECK_ADDRESS]],
  ['insufficient_funds', ['Not enough funds']],
  ['max_fee', ['Fee above its ceiling', 'Try again when fees are lower.']],
  ['fee_rose', ['The fee rose']],
  ['fee_out_of_proportion', ['Fee out of proportion']],
  ['max_amount', ['Above the highest price given']],
  ['no_fresh_price', ['Price not checked']],
  ['bad_price', ['Poor price']],
  ['quote_moved', ['The quote moved', ASK_AGAIN]],
  ['would_revert', ['It would fail']],
  ['budget_unverified', ['Budget not yet checked']],
  ['unknown_spends', ['Payments that the journal lacks']],
  ['false_identity', ['False identity']],
  ['frozen', ['Wallet frozen', 'Only the owner can lift a freeze.']],
  ['suspended', ['Agent suspended', 'Only the owner can let the agent spend again.']],
  ['revoked', ['Agent revoked']],
  ['denied', ['Denied', 'Do not ask for it again.']],
  ['denied_before', ['Denied before']],
  ['withdrawn', ['Taken back by the agent']],
  ['missed_schedule', ['Missed schedule']],
  ['expired', ['No answer in time', ASK_AGAIN]],
  ['lost_spend', ['Paid before a restore']],
  ['lapsed', ['Lapsed', 'Check that it was not already paid before you ask again.']],
  ['strategy_changed', ['Strategy changed']],
  ['strategy_ended', ['Strategy ended']],
  ['deal_expired', ['Deal expired']],
  ['too_many_approvals', ['Too many waiting', ANSWER_FIRST]],
  ['too_many_open', ['Too many open', ANSWER_FIRST]],
])

/** Undefined for a rule that the owner wrote, whose id is its name. */
export const titleOf = (rule: string): string | undefined => RULES.get(rule)?.[0]

/** What can be done about the violations that block, each said once. */
export function adviceOn(violations: readonly Violation[]): string[] {
  const blocking = violations.filter(({ decision }) => decision === 'block')
  return [...new Set(blocking.flatMap(({ rule }) => RULES.get(rule)?.[1] ?? []))]
}
