import { feeCeiling } from '../../shared/messages/owner-action.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { isPaidByNode, stateOf } from '../../shared/wording/proposal.ts'
import { act, wallet } from '../calls.ts'
import { feeOf, stateBadge } from '../decision.ts'
import { openDialog, toast } from '../dialog.ts'
import { withButtons } from '../errors.ts'
import { form } from '../form.ts'
import { html } from '../html.ts'
import { button, card, forOwner, notice, show, tile, time } from '../parts.ts'
import { view } from '../view.ts'

const SHOWN = 20

interface Replacement {
  type: 'speed-up' | 'cancel'
  title: string
  text: string
  submit: string
  done: string
}

const SPEED_UP: Replacement = {
  type: 'speed-up',
  title: 'Speed up',
  text: 'It is sent again with a higher fee. Only one of the two can be paid.',
  submit: 'Pay a higher fee',
  done: 'It was sent again with a higher fee.',
}
const CANCEL: Replacement = {
  type: 'cancel',
  title: 'Cancel payment',
  text: 'A transaction to yourself races it, with a higher fee. If the payment lands first, it stands.',
  submit: 'Try to cancel it',
  done: stateOf({ status: 'submitted', stage: 'cancelling' }).meaning,
}
const STOP_SENDING: Replacement = {
  ...CANCEL,
  text: 'It is sent no more, at no cost. If a node already has it, it can still land within about a minute.',
}
const WITHDRAW: Replacement = {
  type: 'cancel',
  title: 'Cancel',
  text: 'Nothing has been signed. Your approval is taken back, at no cost.',
  submit: 'Cancel the purchase',
  done: 'The purchase is cancelled, and nothing was paid.',
}

function replacementsFor({ status, stage, action }: Proposal): Replacement[] {
  if (status !== 'submitted') return []
  if (stage === 'awaiting_agent') return [WITHDRAW]
  // A signed purchase is an authorization that the seller sends, so there is nothing of ours to replace.
  if (action.type === 'x402') return []
  if (isPaidByNode(action)) return []
  if (action.sink === 'sol-transfer') return stage === 'cancelling' ? [] : [STOP_SENDING]
  if (stage !== 'cancelling') return [SPEED_UP, CANCEL]
  return [{ ...CANCEL, title: 'Speed up the cancellation', submit: SPEED_UP.submit }]
}

/** The owner agrees to the fee that is shown, and acknowledges any warning. */
const replacing = view<[Proposal, Replacement, close: () => void]>(
  (scope, { id, action }, replacement, close) => {
    const { type, text, submit, done } = replacement
    const quote = scope.load(() => wallet('simulateReplacement', { id, how: type }))
    return () =>
      show(quote, ({ decision, violations, fee }) => {
        const reasons = violations.map(({ message }) =>
          notice(decision === 'block' ? 'bad' : 'warn', message),
        )
        if (decision === 'block') return reasons
        const maxFee = feeCeiling(fee)
        return form({
          submit,
          cancel: close,
          cancelLabel: 'Leave it',
          fields: html`<strong>${action.summary}</strong><p class="muted">${text}</p>
          ${fee && html`<p>The fee is up to ${feeOf(fee)}, and never over ${maxFee} ${fee.symbol}.</p>`}
          ${reasons}
          ${reasons.length > 0 ? html`<label class="check"><input type="checkbox" required />I accept the risk</label>` : undefined}`,
          async run() {
            await act({ type, id, maxFee, acknowledged: violations.map(({ rule }) => rule) })
            toast(done)
            close()
          },
        })
      })
  },
)

function replaceButton(proposal: Proposal, replacement: Replacement): unknown {
  const run = () => openDialog(replacement.title, (close) => replacing(proposal, replacement, close))
  return button({ label: replacement.title, look: 'small', run })
}

export const replaceButtons = (proposal: Proposal) =>
  forOwner(replacementsFor(proposal).map((replacement) => replaceButton(proposal, replacement)))

export function openRow(proposal: Proposal): unknown {
  const { action, createdAt, note } = proposal
  const { tone, meaning } = stateOf(proposal)
  return html`<li class="wrap">
    ${tile('clock', tone)}
    <div class="grow">
      <strong>${action.summary}</strong> ${stateBadge(proposal)}
      ${action.details?.url && html`<small class="mono one-line">${action.details.url}</small>`}
      <small>${time(createdAt)} · ${withButtons(note ?? meaning)}</small>
    </div>
    ${replaceButtons(proposal)}
  </li>`
}

export const inFlight = view((scope) => {
  const open = scope.load(() => wallet('openProposals', {}), /^proposal\./)
  return () => {
    const proposals = open.error ? [] : (open.value?.proposals ?? [])
    if (proposals.length === 0) return undefined
    return card(
      'Under way',
      html`<ul class="rows">${proposals.slice(0, SHOWN).map(openRow)}</ul>`,
      proposals.length > SHOWN && html`<small>The oldest ${SHOWN} of ${proposals.length}</small>`,
    )
  }
})
