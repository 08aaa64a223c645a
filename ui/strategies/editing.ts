import type { Chain } from '../../shared/money/assets.ts'
import { type Plan, SavedDraft, type Source, strategyApi } from '../../shared/strategy/api.ts'
import { checkStrategy } from '../../shared/strategy/parse.ts'
import { review } from '../../shared/strategy/review.ts'
import { act, callerOf, tool } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { editor } from '../editor.ts'
import { form } from '../form.ts'
import { html } from '../html.ts'
import { button, card, forOwner, notice, quoted } from '../parts.ts'
import { planCards } from './plan.ts'

/** The strategy in the editor. */
export interface Editing extends Source {
  /** The text in force, if there is one. */
  inForce?: string
  preview?: Plan
}

export const strategies = callerOf(strategyApi)

const save = ({ name, text }: Source) => tool('save_strategy', { name, content: text }, SavedDraft)

async function activate({ name, text }: Source, chains: Chain[], done: () => void): Promise<void> {
  const { activation, powers } = await review({ name, text }, chains, strategies)
  const fields = html`
    ${quoted('Agents will be told to follow this text', text)}
    ${powers.length > 0 ? html`<strong>Within the policy, the autopilot will:</strong>` : html`<p>The autopilot has nothing to do for it.</p>`}
    ${powers.map((power) => notice('info', power))}`
  async function run(close: () => void): Promise<void> {
    await save(activation)
    await act({ type: 'activate-strategy', strategy: activation })
    close()
    done()
    toast(`${name} is active.`)
  }
  openDialog(
    `Activate ${name}`,
    (close) => form({ fields, submit: 'Activate', cancel: close, run: () => run(close) }),
    { wide: true },
  )
}

export function editingCards(editing: Editing, chains: Chain[], close: () => void): unknown {
  const { name, text, inForce, preview } = editing
  const { problems } = checkStrategy(text, chains)
  const disabled = problems.length > 0
  const edit = (typed: string) => Object.assign(editing, { text: typed, preview: undefined })
  async function plan(): Promise<void> {
    const planned = await strategies('strategy/plan', { draft: { name, text } })
    if (editing.text === text) editing.preview = planned
  }
  const differs =
    inForce !== undefined &&
    inForce !== text &&
    notice(
      'warn',
      'This is not the text in force. It is a draft until you activate it.',
      button({ label: 'Show the text in force', look: 'small', run: () => edit(inForce) }),
    )
  return html`
    ${card(
      `${name}.md`,
      html`<div class="stack">${differs}${editor('Strategy as Markdown', { text, problems }, edit)}
      <div class="actions">
        ${button({ label: 'Back', run: close })}
        ${button({ label: 'Show plan', disabled, run: plan })}
        ${forOwner(button({ label: 'Save draft', run: () => save(editing).then(() => toast('The draft is saved.')) }))}
        ${forOwner(button({ label: 'Review and activate', look: 'primary', disabled, run: () => activate(editing, chains, close) }))}
      </div></div>`,
    )}
    ${preview && planCards(preview, 'Plan if it were active')}`
}
