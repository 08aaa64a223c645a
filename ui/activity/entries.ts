import { repeat } from 'lit/directives/repeat.js'
import type { LedgerEntry } from '../../shared/messages/ledger.ts'
import { dollars, rough } from '../format.ts'
import { html } from '../html.ts'
import type { IconName } from '../icons.ts'
import { type Tone, tile, time } from '../parts.ts'
import { openExplanation } from './explain.ts'

/** The first whose pattern fits an entry's type gives its look. */
const LOOKS: [RegExp, IconName, Tone][] = [
  [/^transfer\./, 'down', 'good'],
  [/\.(rejected|blocked|denied|failed|problem)$/, 'block', 'bad'],
  [/\.(pending_approval|asked|changed)$/, 'clock', 'warn'],
  [/\.observed$/, 'eye', 'warn'],
  [/\.(confirmed|approved|released)$/, 'check', 'good'],
  [/^proposal\./, 'up', 'info'],
  [/\.frozen$/, 'freeze', 'bad'],
  [/\.unfrozen$/, 'freeze', 'plain'],
  [/\.unlocked$/, 'unlock', 'plain'],
  [/^wallet\./, 'lock', 'plain'],
  [/^policy\./, 'shield', 'plain'],
  [/^device\./, 'device', 'plain'],
  [/^(content|prompt)\./, 'eye', 'plain'],
]

function row(entry: LedgerEntry): unknown {
  const { number, at, type, summary, proposal, data } = entry
  const [, name = 'server', tone = 'plain'] = LOOKS.find(([pattern]) => pattern.test(type)) ?? []
  const agent = proposal?.agent ?? data?.agent
  const paid = type === 'proposal.confirmed' && proposal?.action.spends ? proposal.action : undefined
  const why =
    proposal?.status === 'rejected' &&
    proposal.violations.find(({ decision }) => decision === 'block')?.message
  const decided = proposal !== undefined || type.startsWith('call.')
  return html`<li>
    ${tile(name, tone)}
    <div class="grow">
      <p class="clamp">${summary}</p>
      <small class="one-line">#${number} · ${time(at)}${typeof agent === 'string' && ` · ${agent}`}${why && ` · ${why}`}</small>
    </div>
    ${
      paid &&
      html`<div class="end">
      <span class="figure">−${rough(paid.amount)} ${paid.symbol}</span>${paid.usd && html`<small>${dollars(paid.usd)}</small>`}
    </div>`
    }
    <button class="ghost small" @click=${() => openExplanation(entry)}>
      ${decided ? 'Explain' : 'Details'}<span class="unseen">entry ${number}</span>
    </button>
  </li>`
}

export const entryRows = (entries: LedgerEntry[]) =>
  html`<ul class="rows entries">${repeat(entries, ({ number }) => number, row)}</ul>`
