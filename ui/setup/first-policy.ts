import { parseConfig, type WalletSettings, walletSettingsOf } from '../../shared/config/config.ts'
import { describeChanges } from '../../shared/policy/diff.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { app } from '../calls.ts'
import { form } from '../form.ts'
import { html } from '../html.ts'
import { code, notice, problem, show } from '../parts.ts'
import { view } from '../view.ts'

type Option = [title: string, summary: string, text: string]

const OPTIONS: Option[] = [
  [
    'Everyday',
    'Up to 100 USDT or USDC a payment and 250 a day. You are asked above 50, and about new recipients.',
    TEMPLATES.everyday,
  ],
  [
    'Strict',
    'Up to 25 USDT or USDC a payment and 50 a day. You are asked about every payment and each risky tool call.',
    TEMPLATES.strict,
  ],
]

/** A config.json that is there already gets sealed too, and anyone may have written it. */
function ownSettings(settings: WalletSettings): unknown {
  const usual = walletSettingsOf(parseConfig({}))
  const text = TEMPLATES.everyday
  const policy = parsePolicy(text, usual.chains)
  const changes = describeChanges({ text, policy, settings: usual }, { text, policy, settings })
  if (changes.length === 0) return undefined
  return html`${notice('warn', 'A config.json that is already here changes the usual settings, and is sealed too.')}
    <details><summary>What it changes</summary>${code(changes.map((change) => change.text).join('\n'))}</details>`
}

/** `choice` is the caller's, so that it is still there when the owner comes back to this step. */
export const firstPolicy = view<[choice: { text: string }, back: () => void, next: () => void]>(
  (scope, choice, back, next) => {
    const drafts = scope.load(() => app('ui/drafts', {}))

    const option = ([title, summary, text]: Option) => html`<label class="choice">
    <input type="radio" name="policy" .checked=${text === choice.text} @change=${() => (choice.text = text)} />
    <span><strong>${title}</strong><small>${summary}</small></span>
  </label>`

    return () =>
      show(drafts, ({ text, settings, problem: fault }) => {
        const own = OPTIONS.some((each) => each[2] === text) ? undefined : text
        return form({
          submit: 'Continue',
          cancel: back,
          cancelLabel: 'Back',
          fields: html`<p class="muted">The policy says what agents may spend. You can change it at any time.</p>
          ${OPTIONS.map(option)}
          ${own && option(['The policy.yaml that is already here', 'Read it first, unless you wrote it.', own])}
          ${own === choice.text && code(own)} ${settings ? ownSettings(settings) : problem(fault)}`,
          run: next,
        })
      })
  },
)
