import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { nameOf } from '../../shared/strategy/activation.ts'
import { AutopilotState, isEdited, type ListedStrategy } from '../../shared/strategy/api.ts'
import { act, tool } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { askFirst, field, form } from '../form.ts'
import { capital, moment } from '../format.ts'
import { html } from '../html.ts'
import { badge, button, card, empty, forOwner, notice, show, tile, time } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'
import { editing, editingCards, setEditing, strategies } from './editing.ts'
import { planCards } from './plan.ts'

// Prices and files change without an event.
const POLL_MS = 15_000
const CHANGES = /^(strategy|autopilot|proposal|transfer|policy|wallet)\./
const State = v.object({ autopilot: v.optional(AutopilotState) })

const STARTER = `---
allocation:
  chain: ethereum
  targets: { stables: 40%, gold: 35%, ETH: 25% }
  drift: 5%
---

Say here, in your own words, what your agent should do and avoid.
`

function create(listed: ListedStrategy[]): void {
  openDialog('New strategy', (close) =>
    form({
      fields: field('Name', 'name', { placeholder: 'balanced' }),
      submit: 'Create',
      cancel: close,
      run({ name: typed = '' }) {
        const name = nameOf(typed)
        if (listed.some((each) => each.name === name))
          throw new PurserError(
            'invalid_name',
            `There is a strategy ${name} already.`,
            'Choose another name.',
          )
        setEditing({ name, text: STARTER })
        close()
      },
    }),
  )
}

/** A text in force that no file holds is kept as a draft, so that it can be activated again. */
async function deactivate({ name, draft, activated }: ListedStrategy): Promise<void> {
  if (activated && draft !== activated.text) {
    const copy = draft === undefined ? name : `${name.slice(0, 48)}-${activated.activatedAt}`
    await strategies('strategy/save', { name: copy, text: activated.text })
  }
  await act({ type: 'deactivate-strategy', name })
}

const openDelete = ({ name, activated }: ListedStrategy) =>
  askFirst('Delete a draft', {
    submit: 'Delete it',
    danger: true,
    fields: html`<p>The draft of <strong>${name}</strong> cannot be brought back. ${activated && 'The text in force stays so.'}</p>`,
    run: () => strategies('strategy/delete', { name }),
  })

function row(entry: ListedStrategy): unknown {
  const { name, state, draft, activated, problem } = entry
  const text = draft ?? activated?.text
  const tone = state === 'active' ? 'good' : 'plain'
  function open(): void {
    setEditing({ name, text: text ?? '', saved: text, inForce: activated?.text })
  }
  const since = activated
    ? html`Activated ${time(activated.activatedAt)}${activated.expiresAt !== undefined && ` · until ${moment(activated.expiresAt)}`}`
    : 'It has no effect until you activate it.'
  return html`<li>
    ${tile('chart', tone)}
    <div class="grow"><strong>${name}</strong><small>${problem ?? since}</small></div>
    ${isEdited(entry) && badge('Edited since', 'warn')}${badge(capital(state), tone)}
    ${button({ label: 'Open', look: 'small', disabled: text === undefined, run: open })}
    ${activated && forOwner(button({ label: 'Deactivate', look: 'small', run: () => deactivate(entry) }))}
    ${(!activated || isEdited(entry)) && forOwner(button({ label: `Delete the draft of ${name}`, icon: 'trash', look: 'ghost small square', run: () => openDelete(entry) }))}
  </li>`
}

export default view((scope) => {
  const listed = scope.load(() => strategies('strategy/list', {}), /^(strategy|draft)\./)
  const sealed = scope.load(readSealed, /^policy\./)
  const plan = scope.load(() => strategies('strategy/plan', {}), CHANGES)
  const state = scope.load(() => tool('agent_state', {}, State), CHANGES)
  scope.every(POLL_MS, () => {
    listed.reload()
    plan.reload()
  })

  function overview(): unknown {
    const last = state.value?.autopilot?.lastAction
    const list = show(listed, ({ strategies: all }) =>
      all.length > 0
        ? html`<ul class="rows">${all.map(row)}</ul>`
        : empty(
            'chart',
            'No strategies',
            'Write down how the money should be run. Your agent and the autopilot follow it, within the policy.',
          ),
    )
    const adding = button({
      label: 'New strategy',
      look: 'small',
      run: () => create(listed.value?.strategies ?? []),
    })
    return html`
      ${card('Your strategies', list, forOwner(adding))}
      ${last && notice('plain', html`Last step, ${time(last.at)}: ${last.summary}${last.status && ` (${last.status.replace('_', ' ')})`}`)}
      ${show(plan, planCards)}`
  }

  return () => {
    const open = editing
    return open ? show(sealed, (now) => editingCards(open, now.sealed?.settings.chains ?? [])) : overview()
  }
})
