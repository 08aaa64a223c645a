import { PurserError } from '../../shared/errors.ts'
import {
  type Destinations,
  isSwept,
  remarksOn,
  type SweepOutcome,
  type SweepPlan,
  type SweepResult,
  type SweepStep,
  verdictOn,
} from '../../shared/money/sweep.ts'
import { STATUSES } from '../../shared/wording/proposal.ts'
import { app } from '../calls.ts'
import { warningFields } from '../consent.ts'
import { feeOf, section } from '../decision.ts'
import { openDialog } from '../dialog.ts'
import { checkbox, field, form } from '../form.ts'
import { html } from '../html.ts'
import { badge, button, notice } from '../parts.ts'
import { view } from '../view.ts'

const RESULTS = {
  ...STATUSES,
  skipped: { label: 'Skipped', tone: 'warn' },
  unknown: { label: 'Unknown', tone: 'warn' },
} as const

const remarks = (plan: SweepPlan) => remarksOn(plan).map((text) => notice('warn', text))

const stepRow = ({ summary, to, fee, problem }: SweepStep, at: number) => html`<li>
  ${badge(`${at + 1}`)}
  <div class="grow">
    ${summary} ${to && !summary.includes(to) && html`<small class="mono literal">${to}</small>`}
    ${fee && html`<small>Network fee at most ${feeOf(fee)}</small>`}
    ${problem && html`<small class="toned bad">${problem}</small>`}
  </div>
</li>`

function resultRow({ summary, status, problem, txHash }: SweepResult): unknown {
  const { label, tone } = RESULTS[status]
  return html`<li><div class="grow">${summary}<small>${problem ?? txHash}</small></div>${badge(label, tone)}</li>`
}

const outcomeSheet = (outcome: SweepOutcome) => html`
  ${notice(isSwept(outcome) ? 'good' : 'bad', verdictOn(outcome))}
  ${outcome.left.length > 0 && section('Still in the wallet', html`<ul class="rows">${outcome.left.map(({ summary }) => html`<li>${summary}</li>`)}</ul>`)}
  ${section('Steps', html`<ul class="rows">${outcome.results.map(resultRow)}</ul>`)}`

const sweep = view<[close: () => void]>((_scope, close) => {
  let to: Destinations = {}
  let plan: SweepPlan | undefined
  let outcome: SweepOutcome | undefined

  const ending = (body: unknown) =>
    html`<div class="stack">${body}<div class="actions">${button({ label: 'Done', look: 'primary', run: close })}</div></div>`

  const destinations = () =>
    form({
      submit: 'Show the plan',
      abortable: true,
      cancel: close,
      fields: html`<p class="muted">Withdraws from lending, then sends every asset, gas coins last. Nothing moves until you agree to the plan.</p>
        ${field('EVM address', 'evm', { optional: true, value: to.evm, placeholder: '0x…' })}
        ${field('Solana address', 'solana', { optional: true, value: to.solana })}
        ${field('Bitcoin address', 'bitcoin', { optional: true, value: to.bitcoin, hint: 'Leave one empty to keep what is there.' })}`,
      async run({ evm, bitcoin, solana }) {
        to = {
          evm: evm?.trim() || undefined,
          bitcoin: bitcoin?.trim() || undefined,
          solana: solana?.trim() || undefined,
        }
        if (!to.evm && !to.bitcoin && !to.solana)
          throw new PurserError('usage', 'There is nowhere to sweep to.', 'Give an address.')
        plan = await app('ui/sweepPlan', to)
      },
    })

  const review = (shown: SweepPlan) =>
    form({
      submit: 'Sweep everything',
      danger: true,
      cancel: () => (plan = undefined),
      cancelLabel: 'Back',
      fields: html`${remarks(shown)}<ol class="rows">${shown.steps.map(stepRow)}</ol>
        ${warningFields(shown.warnings, shown.steps.find((step) => step.to)?.to)}
        ${checkbox('I can receive on each of these chains at that address. This cannot be undone.')}
        <small>Tokens that arrive on these chains meanwhile are sent too. Should fees rise, a step pays up to twice its fee.
          Each waits for its confirmation, which can take minutes. Activity shows the progress.</small>`,
      async run() {
        outcome = await app('ui/sweep', { plan: shown })
      },
    })

  return () => {
    if (!plan) return destinations()
    if (plan.steps.length === 0) return ending(html`<p>There is nothing to sweep now.</p>${remarks(plan)}`)
    return outcome ? ending(outcomeSheet(outcome)) : review(plan)
  }
})

export function openSweep(): void {
  openDialog('Sweep the wallet', (close) => sweep(close), { wide: true })
}
