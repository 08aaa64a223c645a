import * as v from 'valibot'
import type { Chain } from '../../shared/money/assets.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { type Plan, type Source, strategyApi } from '../../shared/strategy/api.ts'
import { allowLending, withoutOwnLimit } from '../../shared/strategy/lending-limit.ts'
import { checkStrategy } from '../../shared/strategy/parse.ts'
import { review } from '../../shared/strategy/review.ts'
import { act, app, callerOf } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { editor } from '../editor.ts'
import { field, form, type Values } from '../form.ts'
import { html } from '../html.ts'
import { badge, button, card, code, copyButton, forOwner, notice, quoted } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { kept } from '../unfinished.ts'
import { planCards } from './plan.ts'

/** `saved` is the text that can be opened again, if any, and `inForce` the one that was activated. */
const Editing = v.object({
  name: v.string(),
  text: v.string(),
  saved: v.optional(v.string()),
  inForce: v.optional(v.string()),
})
type Editing = v.InferOutput<typeof Editing> & { preview?: Plan }

const OFFERED_DOLLARS = '50000'

export const strategies = callerOf(strategyApi)

const stored = kept('strategy', Editing)

/** The strategy in the editor. It outlasts the screen and a reload, so that neither loses any typing. */
export let editing: Editing | undefined = stored.restored

const isUnsaved = ({ text, saved }: Editing): boolean => text !== saved

export function setEditing(next: Editing | undefined): void {
  editing = next
  stored.keep(next && isUnsaved(next) ? next : undefined)
}

const closeEditor = (): void => setEditing(undefined)

async function save({ name, text }: Source): Promise<void> {
  await strategies('strategy/save', { name, text })
  if (editing?.name === name) setEditing({ ...editing, saved: text })
}

function askToLeave(open: Editing): void {
  openDialog(
    `Save ${open.name} first?`,
    (close) => html`<div class="stack">
      <p class="muted">What you wrote is not saved.</p>
      <div class="actions">
        ${button({ label: 'Keep editing', run: close })}
        ${button({ label: 'Discard', look: 'caution', run: () => [close(), closeEditor()] })}
        ${button({ label: 'Save and go back', look: 'primary', run: () => save(open).then(close).then(closeEditor) })}
      </div>
    </div>`,
  )
}

async function activate({ name, text }: Source, chains: Chain[]): Promise<void> {
  const { activation, powers, rules } = await review({ name, text }, chains, strategies)
  const { sealed } = await readSealed()
  const markets = sealed ? withoutOwnLimit(rules.lend, sealed.policy) : []
  const lendingFields = markets.map(({ symbol, chain }, at) =>
    field(`Daily limit for lending ${symbol} on ${chain}`, `lend-${at}`, {
      value: symbol.startsWith('US') ? OFFERED_DOLLARS : '',
      decimal: true,
      optional: true,
      hint: 'It is sealed into the policy, for the autopilot alone, and opens no payment. Left empty, lending counts against the limits for payments.',
    }),
  )
  const fields = html`
    ${quoted('Agents will be told to follow this text', text)}
    ${powers.length > 0 ? html`<strong>Within the policy, the autopilot will:</strong>` : html`<p>The autopilot has nothing to do for it.</p>`}
    ${powers.map((power) => notice('info', power))} ${lendingFields}`

  async function sealLimits(values: Values): Promise<void> {
    const { sealed: base } = await readSealed()
    if (!base) return
    // After a step that failed, some may be sealed already.
    const edited = withoutOwnLimit(markets, base.policy).reduce((policy, market) => {
      const amount = values[`lend-${markets.indexOf(market)}`]?.trim()
      return amount ? allowLending(policy, market, amount) : policy
    }, base.text)
    if (edited === base.text) return
    const policy = parsePolicy(edited, chains, { sealed: base })
    await app('ui/seal', { draft: { text: edited, policy, settings: base.settings }, base })
  }

  async function run(values: Values, close: () => void): Promise<void> {
    await save(activation)
    if (markets.length > 0) await sealLimits(values)
    await act({ type: 'activate-strategy', strategy: activation })
    toast(`${name} is active.`)
    close()
    if (editing?.text === text) closeEditor()
  }
  openDialog(
    `Activate ${name}`,
    (close) => form({ fields, submit: 'Activate', cancel: close, run: (values) => run(values, close) }),
    { wide: true },
  )
}

function showInForce(text: string): void {
  const sheet = () =>
    html`<div class="stack">${code(text)}<div class="actions">${copyButton(text, 'Copy the text')}</div></div>`
  openDialog('The text in force', sheet, { wide: true })
}

export function editingCards(open: Editing, chains: Chain[]): unknown {
  const { name, text, inForce, preview } = open
  const { problems } = checkStrategy(text, chains)
  const disabled = problems.length > 0
  const edit = (typed: string) => setEditing({ ...open, text: typed, preview: undefined })
  async function plan(): Promise<void> {
    const planned = await strategies('strategy/plan', { draft: { name, text } })
    if (editing?.text === text) editing.preview = planned
  }
  const differs =
    inForce !== undefined &&
    inForce !== text &&
    notice(
      'warn',
      'This is not the text in force. It is a draft until you activate it.',
      button({ label: 'Show the text in force', look: 'small', run: () => showInForce(inForce) }),
    )
  return html`
    ${card(
      `${name}.md`,
      html`<div class="stack">${differs}${editor('Strategy as Markdown', { text, problems }, edit)}
      <div class="actions">
        ${button({ label: 'Back', run: () => (isUnsaved(open) ? askToLeave(open) : closeEditor()) })}
        ${button({ label: 'Show plan', disabled, run: plan })}
        ${forOwner(button({ label: 'Save draft', run: () => save(open).then(() => toast('The draft is saved.')) }))}
        ${forOwner(button({ label: 'Review and activate', look: 'primary', disabled, run: () => activate(open, chains) }))}
      </div></div>`,
      isUnsaved(open) && badge('Not saved', 'warn'),
    )}
    ${preview && planCards(preview, 'Plan if it were active')}`
}
