import { ifDefined } from 'lit/directives/if-defined.js'
import { keyed } from 'lit/directives/keyed.js'
import { ref } from 'lit/directives/ref.js'
import { holdDialog, openDialog } from './dialog.ts'
import { withLabels } from './errors.ts'
import { html } from './html.ts'
import { problem, toastFailure } from './parts.ts'
import { redraw } from './redraw.ts'
import { untilFinished } from './unfinished.ts'
import { task, view } from './view.ts'

/** What was typed, by each field's name. */
export type Values = Record<string, string | undefined>

export interface Form {
  fields: unknown
  /** The label of the button. */
  submit: string
  danger?: boolean
  cancel?(): void
  cancelLabel?: string
  /** `run` only reads, or `cancel` really stops it. Any other form cannot be left while it runs. */
  abortable?: boolean
  /** What it throws is shown under the fields. */
  run(values: Values, element: HTMLFormElement): unknown
}

/** A form that is all there is to do takes the focus. Where it has no field, its safe button does. */
function takeFocus(element?: Element): void {
  queueMicrotask(() => {
    if (!element?.closest('dialog, aside, .plain-page')) return
    element.querySelector<HTMLElement>('input, select, textarea, button')?.focus({ preventScroll: true })
    element.closest('dialog')?.scrollTo(0, 0)
  })
}

const formView = view<[Form]>(() => {
  const sending = task()
  const placed = (element?: Element): void => takeFocus(element)
  return ({ fields, submit, danger, cancel, cancelLabel = 'Cancel', abortable, run }) => {
    async function onSubmit(event: SubmitEvent): Promise<void> {
      event.preventDefault()
      const element = event.target
      if (!(element instanceof HTMLFormElement) || sending.busy) return
      const values = Object.fromEntries(
        [...new FormData(element)].map(([name, value]) => [name, String(value)]),
      )
      const work = sending.run(() => run(values, element))
      await (abortable ? work : untilFinished(holdDialog(element, work)))
      if (!sending.error) return
      sending.error = withLabels(sending.error, element)
      if (!element.isConnected && !abortable) toastFailure(sending.error)
      redraw()
      queueMicrotask(() => element.querySelector('[role=alert]')?.scrollIntoView({ block: 'nearest' }))
    }
    return html`
      <form class="stack" autocomplete="off" ${ref(placed)} @submit=${onSubmit}>
        ${fields} ${problem(sending.error)}
        <div class="actions">
          ${cancel && html`<button type="button" ?disabled=${sending.busy && !abortable} @click=${cancel}>${cancelLabel}</button>`}
          <button class=${danger ? 'danger' : 'primary'} aria-busy=${sending.busy}>${submit}</button>
        </div>
      </form>`
  }
})

/** Forms that take turns in one place are told apart by their buttons. */
export const form = (options: Form) => keyed(options.submit, html`${formView(options)}`)

/** Asks before something is done, in a dialog that closes once it is. */
export function askFirst(title: string, question: Omit<Form, 'cancel'>): void {
  openDialog(title, (close) =>
    form({
      ...question,
      cancel: close,
      async run(values, element) {
        await question.run(values, element)
        close()
      },
    }),
  )
}

export interface FieldOptions {
  value?: string
  placeholder?: string
  hint?: string
  optional?: boolean
  /** For an amount, which stays text so that nothing rounds it. */
  decimal?: boolean
  /** The id of a <datalist>. */
  list?: string
}

/** A control under its label, with a hint that is no part of its name. */
export const labelled = (label: string, control: unknown, hint?: string) => html`
  <div class="field">
    <label><span>${label}</span>${control}</label>
    ${hint && html`<small>${hint}</small>`}
  </div>`

export function field(label: string, name: string, options: FieldOptions = {}) {
  const { value = '', placeholder, hint, optional, decimal, list } = options
  const input = html`<input name=${name} .defaultValue=${value} placeholder=${ifDefined(placeholder)}
    list=${ifDefined(list)} inputmode=${decimal ? 'decimal' : 'text'} spellcheck="false" ?required=${!optional} />`
  return labelled(label, input, hint)
}

export const secretField = (label: string, name: string, hint?: string, { optional = false } = {}) =>
  labelled(
    label,
    html`<input type="password" name=${name} autocomplete="off" ?required=${!optional} />`,
    hint,
  )

/** A statement that the owner must tick before the form is sent. */
export const checkbox = (statement: string) =>
  html`<label class="check"><input type="checkbox" required /><span>${statement}</span></label>`

/** An option is its own label, or a value with a label. */
export function selectField(
  label: string,
  name: string,
  options: readonly (string | readonly [value: string, label: string])[],
  { value, onChange }: { value?: string; onChange?(value: string): void } = {},
) {
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option] : option))
  return labelled(
    label,
    html`<select name=${name} aria-label=${label} @change=${(event: Event) => onChange?.(typedIn(event))}>
      ${pairs.map(([key, text]) => html`<option .value=${key} .selected=${key === value}>${text}</option>`)}
    </select>`,
  )
}

/** The value of the control that an event came from. */
export function typedIn({ target }: Event): string {
  return target && 'value' in target ? String(target.value) : ''
}
