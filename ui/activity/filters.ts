import { live } from 'lit/directives/live.js'
import * as v from 'valibot'
import type { LedgerFilter } from '../../shared/messages/gate-api.ts'
import { typedIn } from '../form.ts'
import { html } from '../html.ts'
import { icon } from '../icons.ts'

const KINDS = [
  ['', 'Everything'],
  ['proposal', 'All payments'],
  ['proposal.confirmed', 'Confirmed payments'],
  ['proposal.rejected', 'Refused payments'],
  ['proposal.failed', 'Failed payments'],
  ['transfer', 'Received'],
  ['call', 'All tool calls'],
  ['call.blocked', 'Blocked calls'],
  ['call.observed', 'Calls that enforce would stop'],
  ['tool', 'Tool definitions'],
  ['policy', 'Policy versions'],
  ['wallet', 'Locks and freezes'],
]

/** As typed. The days are YYYY-MM-DD in local time, and both are included. */
export const Filters = v.object({
  text: v.string(),
  type: v.string(),
  agent: v.string(),
  from: v.string(),
  to: v.string(),
})
export type Filters = v.InferOutput<typeof Filters>

export const NO_FILTERS: Filters = { text: '', type: '', agent: '', from: '', to: '' }

export const isFiltered = (filters: Filters): boolean => Object.values(filters).some((value) => value !== '')

const momentOf = (day: string, hour: string): number | undefined =>
  day ? new Date(`${day}T${hour}:00`).getTime() : undefined

export const ledgerFilterOf = ({ text, type, agent, from, to }: Filters): LedgerFilter => ({
  text,
  type,
  agent: agent.trim(),
  since: momentOf(from, '00'),
  until: momentOf(to, '24'),
})

export function filterBar(filters: Filters, change: (filters: Filters) => void): unknown {
  const set = (name: keyof Filters) => (event: Event) => change({ ...filters, [name]: typedIn(event) })
  const day = (label: string, name: 'from' | 'to') => html`<label class="row day"><small>${label}</small>
    <input type="date" aria-label=${`${label} day`} max="9999-12-31" .value=${live(filters[name])} @input=${set(name)} /></label>`
  return html`<div class="row wrap filters">
    <label class="search">${icon('search')}
      <input type="search" aria-label="Search" placeholder="Search words, addresses, hashes" maxlength="500"
        .value=${filters.text} @input=${set('text')} />
    </label>
    <select aria-label="Kind" @change=${set('type')}>
      ${KINDS.map(([type, label]) => html`<option value=${type} .selected=${type === filters.type}>${label}</option>`)}
    </select>
    <input class="agent" aria-label="Agent" placeholder="Any agent" maxlength="64" .value=${filters.agent} @input=${set('agent')} />
    ${day('From', 'from')}${day('To', 'to')}
    ${isFiltered(filters) && html`<button class="ghost small" @click=${() => change(NO_FILTERS)}>Clear</button>`}
  </div>`
}
