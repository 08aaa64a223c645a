// What an explanation says of how a proposal or a call was decided.
import type { Case } from '../messages/gate-api.ts'
import type { LedgerEntry } from '../messages/ledger.ts'
import { OWNER, type Proposal, type Violation } from '../money/proposal.ts'
import { stepOf } from './proposal.ts'
import { quote } from './text.ts'

export interface Explanation {
  /** Every rule that stood against it, also those that an approval answered. */
  violations: Violation[]
  /** Who let it through, where that is not plain from the rules. */
  sentence?: string
}

type Moment = (at: number) => string

/** `by` is empty where the record does not say. */
function meansOf(by: string): string {
  if (by === '') return ''
  return by === 'passphrase' ? ' with the passphrase' : ` on the device ${quote(by)}`
}

export function explainProposal({ agent, violations, approval }: Proposal, moment: Moment): Explanation {
  if (approval) {
    const isNew = (asked: Violation): boolean => !violations.some(({ rule }) => rule === asked.rule)
    return {
      violations: [...violations, ...approval.violations.filter(isNew)],
      sentence: `The owner approved it${meansOf(approval.by)}, ${moment(approval.at)}.`,
    }
  }
  if (violations.length > 0) return { violations }
  const sentence =
    agent === OWNER
      ? 'The owner sent it, outside the limits of agents.'
      : 'It was within every limit, and no rule stood against it.'
  return { violations, sentence }
}

export function explainCall(violations: Violation[], entries: LedgerEntry[], moment: Moment): Explanation {
  const approved = entries.findLast(({ type }) => type === 'call.approved')
  if (approved) return { violations, sentence: `The owner approved it, ${moment(approved.at)}.` }
  if (entries[0]?.type === 'call.observed')
    return { violations, sentence: 'It ran all the same, since the gate only observed.' }
  return { violations, sentence: violations.length > 0 ? undefined : 'No rule stood against it.' }
}

/** The gate's entries, by the last part of their type. */
const GATE_STEPS: Record<string, string> = { changed: 'Changed', released: 'Ran', reopened: 'Asked again' }

/** The states that it went through, such as "Waiting for approval", "Approved", "Sent" and "Confirmed". */
export function stepsOf({ entries }: Case): string[] {
  const steps = entries.flatMap(({ type, proposal, data }) => {
    const change = type.slice(type.indexOf('.') + 1)
    if (!proposal) return GATE_STEPS[change] ?? change.charAt(0).toUpperCase() + change.slice(1)
    const step = stepOf(proposal, change)
    return data?.approved && !step.startsWith('Approved') ? ['Approved', step] : step
  })
  return steps.filter((step, at) => step !== steps[at - 1])
}
