import { messageOf } from '../../../shared/errors.ts'
import type { Verdict } from '../../../shared/messages/gate-api.ts'
import { type Frame, frameOf, type Id } from '../../../shared/messages/link.ts'
import { block } from '../../../shared/money/proposal.ts'

/** The id of the verdict on a call that nobody could judge, which has no entry in the ledger. */
export const UNRECORDED = 'unrecorded'

export function unjudged(error: unknown): Verdict {
  const message = `The call could not be judged: ${messageOf(error)}`
  return { id: UNRECORDED, action: 'block', violations: [block('daemon-unavailable', message)] }
}

/** The result that the agent gets for a call that did not run. */
export function refusal(request: Id, { id, action, violations }: Verdict): Frame {
  const reasons = violations.map(({ rule, message }) => `- ${message} (${rule})`)
  const lines =
    action === 'ask'
      ? [
          'This call has not run: Purser is holding it for the owner.',
          ...reasons,
          `Ask the user to run \`purser approve ${id}\`, then repeat the call with exactly the same arguments.`,
        ]
      : [
          'This call has not run: Purser blocked it.',
          ...reasons,
          `Do not try another way round. Tell the user; the decision's id is ${id}.`,
        ]
  const rules = [...new Set(violations.map(({ rule }) => rule))]
  return frameOf({
    id: request,
    result: {
      content: [{ type: 'text', text: lines.join('\n') }],
      isError: true,
      _meta: { 'purser/decision': { id, action, rules } },
    },
  })
}
