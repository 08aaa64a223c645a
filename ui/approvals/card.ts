import type { Approval, Lasting } from '../../shared/messages/approval.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { describeAllowed } from '../../shared/policy/allowance.ts'
import { OTHER_CHAIN } from '../../shared/policy/spend.ts'
import { stateOf } from '../../shared/wording/proposal.ts'
import { riskOf } from '../../shared/wording/risk.ts'
import { batchRows, totalFacts } from '../batch.ts'
import { act, app, daemon } from '../calls.ts'
import { effects, likenesses, origins, ownWords, rules, section } from '../decision.ts'
import { openDialog, toast } from '../dialog.ts'
import { field, form } from '../form.ts'
import { count, relative } from '../format.ts'
import { html } from '../html.ts'
import type { IconName } from '../icons.ts'
import { button, code, facts, forOwner, notice, raw, tile, time } from '../parts.ts'
import { redraw } from '../redraw.ts'
import { view } from '../view.ts'

/** A card that has just come, or moved, may be under a pointer that was aimed at another. */
const SETTLE_MS = 700

const ICONS: Record<Approval['kind'], IconName> = { proposal: 'up', call: 'server', 'tool-change': 'edit' }

/** Why a payment that the owner approved did not go out, if it did not. */
export function refusalOf(proposal?: Proposal): string | undefined {
  if (proposal?.status !== 'rejected' && proposal?.status !== 'failed') return undefined
  const why = proposal.note ?? proposal.violations.find(({ decision }) => decision === 'block')?.message
  return `${stateOf(proposal).label}, although you approved it. ${why ?? ''}`
}

/** `shown` is the very object that was drawn, and its digest is what gets signed. */
async function approve(
  shown: Approval,
  remember?: string,
  leaveOut?: string[],
  lasting?: Lasting,
): Promise<void> {
  const { proposal } = await app('ui/approve', { shown, remember, leaveOut, lasting })
  const refusal = refusalOf(proposal)
  if (refusal) toast(`${shown.summary}: ${refusal}`, 'bad')
  else toast(`Approved: ${proposal?.payments ? proposal.action.summary : shown.summary}`)
}

/** An RGB invoice names its recipient anew each time. */
const canRemember = ({ action, violations }: Approval): boolean =>
  action?.type !== 'rgb-transfer' &&
  (action?.toName === undefined || violations.some(({ rule }) => rule === OTHER_CHAIN))

const isLightningNode = ({ action }: Approval): boolean =>
  action?.details?.paymentHash !== undefined && !action.to?.includes('@')

function openRemember(shown: Approval): void {
  openDialog('Approve and remember', (close) =>
    form({
      submit: 'Approve and trust',
      cancel: close,
      fields: html`<p>${shown.summary}</p>
        ${notice('warn', html`From now on agents can pay <span class="mono literal">${shown.recipient}</span>${shown.action && ` on ${shown.action.chain}`} within your limits, without asking.`)}
        ${isLightningNode(shown) && notice('warn', 'This is a whole Lightning node. If it belongs to a service, agents can then pay any of its customers.')}
        ${field('Name', 'name', { value: shown.action?.toName, placeholder: 'Plumber' })}`,
      async run({ name }) {
        await approve(shown, name)
        close()
      },
    }),
  )
}

function openDenyWithWords({ id, summary }: Approval): void {
  openDialog('Say why not', (close) =>
    form({
      submit: 'Deny and tell the agent',
      danger: true,
      cancel: close,
      fields: html`<p>${summary}</p>${field('Your words for the agent', 'words')}`,
      async run({ words = '' }) {
        await act({ type: 'deny', id, words })
        toast(`Denied: ${summary}`)
        close()
      },
    }),
  )
}

const LASTING: Record<Lasting, [label: string, until: string]> = {
  session: ['Allow for this session', 'until this session ends'],
  always: ['Always allow', 'until you remove the rule from your policy'],
}

function openLasting(shown: Approval, lasting: Lasting): void {
  const [label, until] = LASTING[lasting]
  openDialog(label, (close) =>
    form({
      submit: 'Approve and allow',
      cancel: close,
      fields: html`<p>${shown.summary}</p>
        ${notice('warn', html`The agent can then use <span class="mono literal">${shown.call && describeAllowed(shown.call)}</span> without asking, ${until}. Secrets and protected files still ask.`)}`,
      async run() {
        await approve(shown, undefined, undefined, lasting)
        close()
      },
    }),
  )
}

function definition(text: string, other: string, changed: 'del' | 'ins'): unknown {
  const kept = new Set(other.split('\n'))
  return html`<div class="code" tabindex="0">${text
    .split('\n')
    .map((line) => html`<div class=${kept.has(line) ? '' : changed}>${line}</div>`)}</div>`
}

function subject({ action, call, change, recipient }: Approval): unknown {
  const tool = call ?? change
  return html`
    ${action && effects(action)}
    ${
      tool &&
      facts([
        ['Tool', html`<span class="mono">${tool.tool}</span> on <span class="mono">${tool.server}</span>`],
        ['To', recipient && html`<span class="mono literal">${recipient}</span>`],
      ])
    }
    ${call && section('Arguments', code(JSON.stringify(call.args ?? {}, null, 2)))}
    ${
      change &&
      html`<div class="pair">
      ${section('Before', definition(change.before, change.after, 'del'))}
      ${section('Now', definition(change.after, change.before, 'ins'))}
    </div>`
    }`
}

/** `place` is the card's position in its list. */
export const approvalCard = view<[approval: Approval, place: number]>(() => {
  let settledAt: number | undefined
  let settling: ReturnType<typeof setTimeout> | undefined
  let acknowledged = false
  const leftOut = new Set<string>()

  const choice = ({ id }: { id: string }, number: number) =>
    forOwner(html`<label class="check">
    <input type="checkbox" aria-label="Leave out payment ${number}" @change=${() => leftOut.delete(id) || leftOut.add(id)} />Leave out
  </label>`)

  function settle(place: number): void {
    settledAt = place
    clearTimeout(settling)
    settling = setTimeout(() => {
      settling = undefined
      redraw()
    }, SETTLE_MS)
  }

  return (approval, place) => {
    if (place !== settledAt) settle(place)
    const { id, kind, agent, summary, createdAt, expiresAt, recipient, violations } = approval
    const kept = approval.rows?.filter((row) => !leftOut.has(row.id))
    const leaveOut = approval.rows?.flatMap((row) => (leftOut.has(row.id) ? row.id : []))
    const risk = riskOf({ ...approval, rows: kept })
    const disabled = settling !== undefined || kept?.length === 0 || (risk !== undefined && !acknowledged)
    const deny = () => daemon('purser/deny', { id }).then(() => toast(`Denied: ${summary}`))
    return html`
      <article class="card stack approval" aria-label=${summary}>
        <div class="row">
          ${tile(ICONS[kind], risk ? 'bad' : 'warn')}
          <div class="grow">
            <h2>${summary}</h2>
            <small>Asked by <strong>${agent}</strong> · ${time(createdAt)}${expiresAt && ` · lapses ${relative(expiresAt)}`}</small>
          </div>
        </div>
        ${likenesses(approval, recipient)}
        <div class=${approval.change ? 'stack' : 'columns'}>
          <div class="stack">${subject(approval)} ${kept && totalFacts(kept.map(({ action }) => action))} ${ownWords(approval)}</div>
          <div class="stack">
            ${violations.length > 0 && section('Why you are asked', rules(violations))}
            ${origins(approval)} ${raw(approval)}
          </div>
        </div>
        ${approval.rows && batchRows(approval.rows, choice)}
        ${forOwner(html`
          <div class="answer actions">
            ${
              risk &&
              html`<label class="check">
              <input type="checkbox" @change=${() => (acknowledged = !acknowledged)} />${risk}
            </label>`
            }
            <div class="actions">
              ${button({ label: 'Deny', disabled: settling !== undefined, run: deny })}
              ${kind === 'proposal' && button({ label: 'Say why not', look: 'ghost', run: () => openDenyWithWords(approval) })}
              ${recipient && canRemember(approval) && button({ label: 'Approve and remember', disabled, run: () => openRemember(approval) })}
              ${approval.call?.lasting?.map((lasting) => button({ label: LASTING[lasting][0], disabled, run: () => openLasting(approval, lasting) }))}
              ${button({ label: kept ? `Approve ${count(kept.length, 'payment')}` : 'Approve once', look: 'primary', disabled, run: () => approve(approval, undefined, leaveOut) })}
            </div>
          </div>`)}
      </article>`
  }
})
