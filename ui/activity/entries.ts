import { repeat } from 'lit/directives/repeat.js'
import { type ActivityRow, callOf, type LedgerFilter, ledgerApi } from '../../shared/messages/gate-api.ts'
import { stepsOf } from '../../shared/wording/decision.ts'
import { oneLine } from '../../shared/wording/text.ts'
import { callerOf } from '../calls.ts'
import { stateBadge } from '../decision.ts'
import { withButtons } from '../errors.ts'
import { dollars, rough } from '../format.ts'
import { html } from '../html.ts'
import type { IconName } from '../icons.ts'
import { type Tone, tile, time } from '../parts.ts'
import { openExplanation } from './explain.ts'

const STEPS_SHOWN = 6

/** The first whose pattern fits an entry's type gives its look. */
const LOOKS: [RegExp, IconName, Tone][] = [
  [/\.(reversed|unsold|stuck)$/, 'alert', 'bad'],
  [/^transfer\./, 'down', 'good'],
  [/\.(rejected|blocked|denied|failed|problem)$/, 'block', 'bad'],
  [/\.(pending_approval|repriced|asked|changed|cancelling)$|^tool\.reopened/, 'clock', 'warn'],
  [/\.observed$/, 'eye', 'warn'],
  [/\.(confirmed|approved|released)$/, 'check', 'good'],
  [/^proposal\./, 'up', 'info'],
  [/\.frozen$/, 'freeze', 'bad'],
  [/\.unfrozen$/, 'freeze', 'plain'],
  [/\.unlocked$/, 'unlock', 'plain'],
  [/^wallet\./, 'lock', 'plain'],
  [/^policy\./, 'shield', 'plain'],
  [/^phone\./, 'phone', 'plain'],
  [/^device\./, 'device', 'plain'],
  [/^(content|prompt)\./, 'eye', 'plain'],
]

/**
 * One page of rows, and where the next begins if there is one. A search answers in parts, which are asked for
 * until the page is full or the query is `stale`.
 */
export async function readRows(
  query: LedgerFilter & { limit: number; before?: number },
  stale = (): boolean => false,
): Promise<{ rows: ActivityRow[]; next?: number }> {
  const rows: ActivityRow[] = []
  let { before } = query
  do {
    // One more than the page holds shows whether there is another page.
    const found = await callerOf(ledgerApi)('gate/activity', {
      ...query,
      limit: query.limit + 1 - rows.length,
      before,
    })
    rows.push(...found.rows)
    before = found.next
  } while (before !== undefined && rows.length <= query.limit && !stale())
  const shown = rows.slice(0, query.limit)
  return { rows: shown, next: rows.length > query.limit ? shown.at(-1)?.number : undefined }
}

/** What stopped it, or else why it was asked for. */
function reasonOf(row: ActivityRow): string | undefined {
  const { proposal } = row
  const stopped = (proposal ?? callOf(row))?.violations.find(({ decision }) => decision === 'block')?.message
  const words = proposal?.reason ? `“${oneLine(proposal.reason, 200)}”` : proposal?.action.details?.url
  return [withButtons(stopped ?? proposal?.note ?? ''), words].filter(Boolean).join(' · ') || undefined
}

function draw(row: ActivityRow): unknown {
  const { number, at, entries, proposal } = row
  const last = entries.at(-1)
  const [, name = 'server', tone = 'plain'] = LOOKS.find(([pattern]) => pattern.test(last?.type ?? '')) ?? []
  const agent = proposal?.agent ?? entries[0]?.data?.agent
  const paid = proposal?.status === 'confirmed' && proposal.action.spends ? proposal.action : undefined
  const steps = stepsOf(row).slice(-STEPS_SHOWN)
  const reason = reasonOf(row)
  return html`<li>
    ${tile(name, tone)}
    <div class="grow">
      <p class="clamp">${proposal?.action.summary ?? last?.summary}</p>
      ${reason && html`<small class="one-line" title=${reason}>${reason}</small>`}
      <small class="one-line">#${number} · ${time(at)}${typeof agent === 'string' && ` · ${agent}`}${steps.length > 1 && ` · ${steps.join(' → ')}`}</small>
    </div>
    ${
      paid &&
      html`<div class="end">
      <span class="figure">−${rough(paid.amount)} ${paid.symbol}</span>${paid.usd && html`<small>${dollars(paid.usd)}</small>`}
    </div>`
    }
    ${proposal && stateBadge(proposal)}
    <button class="ghost small" @click=${() => openExplanation(row)}>
      ${proposal || callOf(row) ? 'Explain' : 'Details'}<span class="unseen">entry ${number}</span>
    </button>
  </li>`
}

export const activityRows = (rows: ActivityRow[]) =>
  html`<ul class="rows entries">${repeat(rows, ({ id }) => id, draw)}</ul>`
