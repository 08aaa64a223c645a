import type { Action } from '../../shared/money/proposal.ts'
import { wallet } from '../calls.ts'
import { count, dollars, moment, rough } from '../format.ts'
import { html } from '../html.ts'
import { card, empty, segments, show } from '../parts.ts'
import { redraw } from '../redraw.ts'
import { view } from '../view.ts'

const DAYS = 14
const PAGE = 200
/** The chart says so when a busy wallet's fortnight is longer than this. */
const MAX_ENTRIES = 10_000
const DAY_NAME = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' })

interface History {
  spends: { at: number; action: Action }[]
  /** The newest entry that has been read. */
  seq: number
  /** Where reading stopped short of the first day. */
  cutAt?: number
}

/** Kept between visits, so that each entry is read once. */
let history: History = { spends: [], seq: 0 }
/** The latest payments of a busy wallet, which show while the earlier ones are read. */
let soFar: History | undefined
let reading: Promise<unknown> = Promise.resolve()

function midnight(daysAgo: number): number {
  const now = new Date()
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo).getTime()
}

async function readHistory(): Promise<History> {
  const known = history
  const since = midnight(DAYS - 1)
  const read: History = { ...known, spends: [] }
  for (let before: number | undefined, total = 0; ; total += PAGE) {
    const { entries } = await wallet('journal', { limit: PAGE, before })
    const fresh = entries.filter(({ seq, at }) => seq > known.seq && at >= since)
    read.seq = Math.max(read.seq, entries[0]?.seq ?? 0)
    for (const { type, at, proposal } of fresh) {
      // What is swapped, bridged or lent is still the wallet's.
      if (
        type === 'proposal.confirmed' &&
        proposal?.action.spends &&
        proposal.action.to &&
        !proposal.action.toReserve
      )
        read.spends.push({ at, action: proposal.action })
    }
    if (fresh.length < PAGE) read.spends = read.spends.concat(known.spends.filter(({ at }) => at >= since))
    else if (total + PAGE >= MAX_ENTRIES) read.cutAt = fresh.at(-1)?.at
    else {
      before = fresh.at(-1)?.seq
      if (known.seq === 0 && read.spends.length > 0) soFar = { ...read, cutAt: fresh.at(-1)?.at }
      redraw()
      continue
    }
    history = read
    soFar = undefined
    return read
  }
}

/** A visit waits for the reading that an earlier one began, and then reads only what is new. */
function readInTurn(): Promise<History> {
  const next = reading.then(readHistory, readHistory)
  reading = next
  return next
}

function chart({ spends, cutAt }: History, unit: string): unknown {
  const counted = spends.filter(({ action }) => unit === 'USD' || action.symbol === unit)
  const written = (sum: number): string =>
    unit === 'USD' ? dollars(sum) : `${rough(sum.toFixed(8))} ${unit}`
  const days = Array.from({ length: DAYS }, (_, index) => {
    const [start, end] = [midnight(DAYS - 1 - index), midnight(DAYS - 2 - index)]
    const sum = counted
      .filter(({ at }) => at >= start && at < end)
      .reduce((total, { action }) => total + Number(unit === 'USD' ? action.usd : action.amount), 0)
    return { name: DAY_NAME.format(start), sum }
  })
  const most = Math.max(...days.map(({ sum }) => sum)) || 1
  return html`
    <p><span class="figure large">${written(days.reduce((total, { sum }) => total + sum, 0))}</span>
      <span class="muted">in ${count(counted.length, 'payment')}, ${cutAt ? `since ${moment(cutAt)}` : `over ${DAYS} days`}</span></p>
    <ol class="chart">
      ${days.map(
        ({ name, sum }) => html`<li title="${name}: ${written(sum)}">
        <i .style=${`height:${(sum / most) * 100}%`}></i><span class="unseen">${name}: ${written(sum)}</span>
      </li>`,
      )}
    </ol>
    <div class="row"><small class="grow">${days[0]?.name}</small><small>Today</small></div>`
}

export const spending = view((scope) => {
  const read = scope.load(readInTurn, /^proposal\.confirmed$/)
  let chosen: string | undefined
  return () => {
    const shown = { ...read, value: read.value ?? soFar }
    const spends = shown.value?.spends ?? []
    const symbols = [...new Set(spends.map(({ action }) => action.symbol))]
    const priced = symbols.length > 1 && spends.every(({ action }) => action.usd !== undefined)
    const units = priced ? ['USD', ...symbols] : symbols
    const unit = units.find((each) => each === chosen) ?? units[0]
    return card(
      'Spending',
      show(shown, (value) =>
        unit
          ? chart(value, unit)
          : empty('chart', 'Nothing spent', `Payments of the last ${DAYS} days show here.`),
      ),
      unit && units.length > 1 && segments('Asset', units, unit, (next) => (chosen = next)),
    )
  }
})
