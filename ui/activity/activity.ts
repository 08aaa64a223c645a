import type { LedgerEntry, Verification } from '../../shared/messages/ledger.ts'
import { daemon } from '../calls.ts'
import { download } from '../download.ts'
import { typedIn } from '../form.ts'
import { html } from '../html.ts'
import { fetchOwn } from '../http.ts'
import { icon } from '../icons.ts'
import { button, empty, show } from '../parts.ts'
import { view } from '../view.ts'
import { openBooks } from './books.ts'
import { entryRows } from './entries.ts'
import { ledger, verdict } from './explain.ts'
import { inFlight } from './in-flight.ts'

const PAGE = 40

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

interface Query {
  text: string
  type: string
  agent: string
  /** The entry number that each page before this one ended at. */
  trail: number[]
}

/** A search answers in parts, which are asked for until the page is full or the query is `stale`. */
async function readPage({ trail, ...filter }: Query, stale: () => boolean) {
  let next = trail.at(-1)
  if (Object.values(filter).every((value) => value === '')) {
    const { entries } = await daemon('purser/ledger', { limit: PAGE, before: next })
    const last = entries.at(-1)?.number ?? 1
    return { entries, next: last > 1 ? last : undefined }
  }
  const entries: LedgerEntry[] = []
  do {
    const found = await ledger('gate/search', { ...filter, limit: PAGE - entries.length, before: next })
    entries.push(...found.entries)
    next = found.next
  } while (next !== undefined && entries.length < PAGE && !stale())
  return { entries, next }
}

const save = async (format: 'csv' | 'jsonl'): Promise<void> =>
  download(await fetchOwn(`/ui/ledger.${format}`), `purser-ledger.${format}`)

export default view((scope) => {
  let query: Query = { text: '', type: '', agent: '', trail: [] }
  let verification: Verification | undefined
  const page = scope.load(() => {
    const asked = query
    return readPage(asked, () => asked !== query)
  }, /./)

  function change(changes: Partial<Query>): void {
    query = { ...query, trail: [], ...changes }
    page.reload()
  }

  function turn(trail: number[]): void {
    change({ trail })
    document.querySelector('main')?.scrollTo(0, 0)
  }

  async function verify(): Promise<void> {
    verification = undefined
    verification = await daemon('purser/verify', {})
  }

  const nothing = () =>
    query.text || query.type || query.agent
      ? empty(
          'search',
          'Nothing matches',
          'The search looks for whole words, addresses and transaction hashes.',
        )
      : empty('activity', 'Nothing yet', 'Each payment, tool call and change of policy is recorded here.')

  const pager = (next?: number) => html`<div class="actions pager">
    <button class="small" ?disabled=${query.trail.length === 0} @click=${() => turn(query.trail.slice(0, -1))}>Newer</button>
    <button class="small" ?disabled=${!next} @click=${() => next && turn([...query.trail.filter((at) => at > next), next])}>Older</button>
  </div>`

  return () => html`
    ${inFlight()}
    <div class="row wrap filters">
      <label class="search">${icon('search')}
        <input type="search" aria-label="Search" placeholder="Search words, addresses, hashes" maxlength="500"
          @input=${(event: Event) => change({ text: typedIn(event).trim() })} />
      </label>
      <select aria-label="Kind" @change=${(event: Event) => change({ type: typedIn(event) })}>
        ${KINDS.map(([type, label]) => html`<option value=${type}>${label}</option>`)}
      </select>
      <input class="agent" aria-label="Agent" placeholder="Any agent" maxlength="64"
        @input=${(event: Event) => change({ agent: typedIn(event).trim() })} />
    </div>
    <div role="status" class="optional">${verification && verdict(verification)}</div>
    <section class="card" aria-label="Ledger">
      <div class="card-head">
        <h2>Ledger</h2>
        ${button({ label: 'Verify', icon: 'shield', look: 'small', run: verify })}
        ${button({ label: 'Export CSV', icon: 'download', look: 'small', run: () => save('csv') })}
        ${button({ label: 'Export JSONL', icon: 'download', look: 'small', run: () => save('jsonl') })}
        ${button({ label: 'The books', icon: 'download', look: 'small', run: openBooks })}
      </div>
      ${show(
        page,
        ({ entries, next }) => html`${entries.length > 0 ? entryRows(entries) : nothing()}
        ${(next !== undefined || query.trail.length > 0) && pager(next)}`,
      )}
    </section>`
})
