import type { Proposal } from '../../shared/money/proposal.ts'
import { stateOf } from '../../shared/wording/proposal.ts'
import { act, wallet } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { form } from '../form.ts'
import { html } from '../html.ts'
import { button, card, forOwner, tile, time } from '../parts.ts'
import { view } from '../view.ts'

const SHOWN = 20

const REPLACEMENTS = {
  'speed-up': {
    title: 'Speed up',
    text: 'It is sent again with a higher fee. Only one of the two can be paid.',
    submit: 'Pay a higher fee',
  },
  cancel: {
    title: 'Cancel payment',
    text: 'A transaction to yourself races it, with a higher fee. If the payment lands first, it stands.',
    submit: 'Try to cancel it',
  },
}

function replaceButton({ id, action }: Proposal, type: keyof typeof REPLACEMENTS): unknown {
  const { title, text, submit } = REPLACEMENTS[type]
  const dialog = (close: () => void) =>
    form({
      submit,
      cancel: close,
      cancelLabel: 'Leave it',
      fields: html`<strong>${action.summary}</strong><p class="muted">${text}</p>`,
      async run() {
        await act({ type, id })
        toast('The replacement is sent.')
        close()
      },
    })
  return button({ label: title, look: 'small', run: () => void openDialog(title, dialog) })
}

/** A trade is an authorization that the seller sends, so there is nothing of ours to replace. */
export const replaceButtons = (proposal: Proposal) =>
  forOwner(
    proposal.status === 'submitted' &&
      !proposal.action.trade &&
      html`${replaceButton(proposal, 'speed-up')}${replaceButton(proposal, 'cancel')}`,
  )

export const inFlight = view((scope) => {
  const open = scope.load(() => wallet('openProposals', {}), /^proposal\./)
  return () => {
    const proposals = open.error ? [] : (open.value?.proposals ?? [])
    if (proposals.length === 0) return undefined
    return card(
      'On its way',
      html`<ul class="rows">
        ${proposals.slice(0, SHOWN).map(
          (proposal) => html`<li>
            ${tile('clock', 'info')}
            <div class="grow">
              <strong>${proposal.action.summary}</strong>
              <small>${time(proposal.createdAt)} · ${stateOf(proposal).label}. ${proposal.note ?? stateOf(proposal).meaning}</small>
            </div>
            ${replaceButtons(proposal)}
          </li>`,
        )}
      </ul>`,
      proposals.length > SHOWN && html`<small>The oldest ${SHOWN} of ${proposals.length}</small>`,
    )
  }
})
