import * as v from 'valibot'
import type { Verification } from '../../shared/messages/ledger.ts'
import { daemon } from '../calls.ts'
import { download } from '../download.ts'
import { html } from '../html.ts'
import { fetchOwn } from '../http.ts'
import { button, empty, show, skeleton } from '../parts.ts'
import { view } from '../view.ts'
import { openBooks } from './books.ts'
import { activityRows, readRows } from './entries.ts'
import { verdict } from './explain.ts'
import { Filters, filterBar, isFiltered, ledgerFilterOf, NO_FILTERS } from './filters.ts'
import { inFlight } from './in-flight.ts'

const PAGE = 40

/** `trail` has the entry number that each page before this one ended at. */
const Query = v.object({ filters: Filters, trail: v.array(v.number()) })

/** It outlasts a visit to another screen, and through the browser's history a reload. */
let query = v.parse(v.fallback(Query, { filters: NO_FILTERS, trail: [] }), history.state)

const save = async (format: 'csv' | 'jsonl'): Promise<void> =>
  download(await fetchOwn(`/ui/ledger.${format}`), `purser-ledger.${format}`)

export default view((scope) => {
  let verification: Verification | undefined
  const page = scope.load(() => {
    const asked = query
    const wanted = { ...ledgerFilterOf(asked.filters), limit: PAGE, before: asked.trail.at(-1) }
    return readRows(wanted, () => asked !== query).then((found) => ({ ...found, asked }))
  }, /./)

  function change(filters: Filters, trail: number[] = []): void {
    query = { filters, trail }
    history.replaceState(query, '')
    page.reload()
  }

  function turn(trail: number[]): void {
    change(query.filters, trail)
    document.querySelector('main')?.scrollTo(0, 0)
  }

  async function verify(): Promise<void> {
    verification = undefined
    verification = await daemon('purser/verify', {})
  }

  function nothing(asked: typeof query): unknown {
    // What an earlier query did not find says nothing about this one.
    if (asked !== query) return skeleton
    const { from, to } = query.filters
    if (from && to && from > to) return empty('search', 'The first day is after the last', 'Swap them.')
    return isFiltered(query.filters)
      ? empty('search', 'Nothing matches', 'The search looks at the start of each word, address and hash.')
      : empty('activity', 'Nothing yet', 'Each payment, tool call and change of policy is recorded here.')
  }

  const pager = (next?: number) => html`<div class="actions pager">
    <button class="small" ?disabled=${query.trail.length === 0} @click=${() => turn(query.trail.slice(0, -1))}>Newer</button>
    <button class="small" ?disabled=${!next} @click=${() => next && turn([...query.trail.filter((at) => at > next), next])}>Older</button>
  </div>`

  return () => html`
    ${inFlight()}
    ${filterBar(query.filters, change)}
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
        ({ rows, next, asked }) => html`${rows.length > 0 ? activityRows(rows) : nothing(asked)}
        ${(next !== undefined || query.trail.length > 0) && pager(next)}`,
      )}
    </section>`
})
