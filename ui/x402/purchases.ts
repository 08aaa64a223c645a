import { activityRows, readRows } from '../activity/entries.ts'
import { openRow } from '../activity/in-flight.ts'
import { wallet } from '../calls.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { card, show, tile, time } from '../parts.ts'
import { view } from '../view.ts'

const SHOWN = 10

/** The purchases that wait for the owner's answer, or after it for the agent. */
export const waiting = view((scope) => {
  const open = scope.load(() => wallet('openProposals', {}), /^proposal\./)
  return () => {
    const asked = live.approvals.filter(({ action }) => action?.type === 'x402')
    const approved = open.error
      ? []
      : (open.value?.proposals.filter(({ stage }) => stage === 'awaiting_agent') ?? [])
    const askedRows = asked.map(
      ({ summary, action, createdAt }) => html`<li class="wrap">
        ${tile('clock', 'warn')}
        <div class="grow">
          <strong>${summary}</strong><small class="mono one-line">${action?.details?.url}</small>
          <small>${time(createdAt)} · It waits for your answer.</small>
        </div>
        <a href="#/approvals">Answer</a>
      </li>`,
    )
    const rows = [...askedRows, ...approved.map(openRow)]
    return rows.length > 0 && card('Waiting', html`<ul class="rows">${rows}</ul>`)
  }
})

/** Shown only once something was bought, since a search that finds nothing has the whole index to pass. */
export const latestPurchases = view((scope) => {
  const read = scope.load(() => readRows({ action: 'x402', limit: SHOWN }), /^(proposal|x402)\./)
  return () =>
    card(
      'Latest purchases',
      show(read, ({ rows }) => activityRows(rows)),
    )
})
