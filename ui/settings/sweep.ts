import { PurserError } from '../../shared/errors.ts'
import type { Result } from '../../shared/messages/api.ts'
import type { safekeepingApi } from '../../shared/messages/safekeeping-api.ts'
import { app } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { field, form } from '../form.ts'
import { capital } from '../format.ts'
import { html } from '../html.ts'
import { badge, button, notice } from '../parts.ts'
import { view } from '../view.ts'

type Plan = Result<typeof safekeepingApi, 'ui/sweepPlan'>
type Results = Result<typeof safekeepingApi, 'ui/sweep'>['results']

const isDone = ({ status }: Results[number]): boolean => status === 'confirmed' || status === 'submitted'

const leftOut = ({ unread }: Plan) => unread.map((problem) => notice('warn', `Left out: ${problem}`))

const resultRow = (result: Results[number]) => html`
  <li>
    <div class="grow">${result.summary}<small>${result.problem ?? result.txHash}</small></div>
    ${badge(capital(result.status), isDone(result) ? 'good' : 'bad')}
  </li>`

const sweep = view<[close: () => void]>((_scope, close) => {
  let to: { evm?: string; bitcoin?: string } = {}
  let plan: Plan | undefined
  let results: Results | undefined

  const ending = (body: unknown) =>
    html`<div class="stack">${body}<div class="actions">${button({ label: 'Done', look: 'primary', run: close })}</div></div>`

  const destinations = () =>
    form({
      submit: 'Show the plan',
      abortable: true,
      cancel: close,
      fields: html`<p class="muted">Withdraws from lending, then sends every asset, gas coins last. Nothing moves until you agree to the plan.</p>
        ${field('EVM address', 'evm', { optional: true, value: to.evm, placeholder: '0x…' })}
        ${field('Bitcoin address', 'bitcoin', { optional: true, value: to.bitcoin, hint: 'Leave one empty to keep what is there.' })}`,
      async run({ evm, bitcoin }) {
        to = { evm: evm?.trim() || undefined, bitcoin: bitcoin?.trim() || undefined }
        if (!to.evm && !to.bitcoin)
          throw new PurserError('usage', 'There is nowhere to sweep to.', 'Give an address.')
        plan = await app('ui/sweepPlan', to)
      },
    })

  const review = (shown: Plan) =>
    form({
      submit: 'Sweep everything',
      danger: true,
      cancel: () => (plan = undefined),
      cancelLabel: 'Back',
      fields: html`<ol class="rows">${shown.steps.map(({ summary }, at) => html`<li>${badge(`${at + 1}`)}<span class="grow">${summary}</span></li>`)}</ol>
        ${leftOut(shown)}
        <label class="check"><input type="checkbox" required /><span>I can receive on each of these chains at that address. This cannot be undone.</span></label>
        <small>Each step waits for its confirmation, which can take minutes. Activity shows the progress.</small>`,
      async run() {
        results = (await app('ui/sweep', { steps: shown.steps })).results
      },
    })

  return () => {
    if (!plan) return destinations()
    if (plan.steps.length === 0) return ending(html`<p>There is nothing to sweep.</p>${leftOut(plan)}`)
    if (!results) return review(plan)
    const whole = results.every(isDone) && plan.unread.length === 0
    return ending(html`${whole ? notice('good', 'Swept.') : notice('bad', 'Something is left. Put that right, and sweep again.')}
      <ul class="rows">${results.map(resultRow)}</ul>${leftOut(plan)}`)
  }
})

export function openSweep(): void {
  openDialog('Sweep the wallet', (close) => sweep(close), { wide: true })
}
