import type { ErrorBody } from '../shared/errors.ts'
import { toast } from './dialog.ts'
import { forApp } from './errors.ts'
import { moment, relative } from './format.ts'
import { html, lines } from './html.ts'
import { type IconName, icon } from './icons.ts'
import { live } from './live.ts'
import { type Resource, task, view } from './view.ts'

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'info'

const TONE_ICONS: Record<Tone, IconName> = {
  plain: 'info',
  info: 'info',
  good: 'check',
  warn: 'alert',
  bad: 'alert',
}

export const badge = (text: string, tone: Tone = 'plain') => html`<span class="badge ${tone}">${text}</span>`

export const tile = (name: IconName, tone: Tone = 'plain') =>
  html`<span class="tile ${tone}">${icon(name)}</span>`

export const card = (title: string, body: unknown, actions?: unknown) => html`
  <section class="card" aria-label=${title}>
    <div class="card-head"><h2>${title}</h2>${actions}</div>
    ${body}
  </section>`

export const notice = (tone: Tone, body: unknown, actions?: unknown) => html`
  <div class="notice ${tone}">${icon(TONE_ICONS[tone])}<div class="grow">${body}</div>${actions}</div>`

export function problem(error?: ErrorBody): unknown {
  if (!error) return undefined
  const { message, hint } = forApp(error)
  return html`<div role="alert">${notice('bad', html`<strong>${message}</strong> ${hint}`)}</div>`
}

export function toastFailure(error: ErrorBody): void {
  const { message, hint } = forApp(error)
  toast(`${message} ${hint}`, 'bad')
}

export const empty = (name: IconName, title: string, text: string, action?: unknown) => html`
  <div class="empty">${tile(name)}<strong>${title}</strong><p class="muted">${text}</p>${action}</div>`

/** Stands where something would be claimed that only the daemon knows. */
export const unknown = (title: string) => empty('server', title, 'It shows once Purser answers again.')

/** Labelled values. Those that are undefined are left out. */
export const facts = (pairs: [label: string, value: unknown][]) => html`
  <dl class="facts">
    ${pairs.map(([label, value]) => (value === undefined ? value : html`<dt>${label}</dt><dd>${value}</dd>`))}
  </dl>`

/** Someone else's words, set apart so that they cannot pass for Purser's. */
export const quoted = (source: unknown, text: string) => html`
  <figure class="quote"><figcaption>${source}</figcaption><blockquote tabindex="0">${lines(text)}</blockquote></figure>`

export const code = (text: string) => html`<pre class="code" tabindex="0">${lines(text)}</pre>`

export const raw = (value: unknown) =>
  html`<details><summary>Raw data</summary>${code(JSON.stringify(value, null, 2))}</details>`

export const time = (at: number) => html`<time title=${moment(at)}>${relative(at)}</time>`

/** A bar that is `part` full, from 0 to 1. The text beside it gives the figures. */
export const bar = (part: number, tone: Tone = 'plain') =>
  html`<div class="bar ${tone}"><i .style=${`width:${Math.min(100, part * 100)}%`}></i></div>`

export const skeleton = html`<div class="skeleton" role="progressbar" aria-label="Loading"></div>`

/** Draws a resource once it is there, and until then its error or a placeholder. */
export function show<T>({ value, error }: Resource<T>, draw: (value: T) => unknown): unknown {
  if (error?.code === 'locked') return empty('lock', 'The wallet is locked', 'Unlock it to see this.')
  if (value !== undefined) return html`${live.status && problem(error)}${draw(value)}`
  if (error && !live.status) return unknown('Unknown')
  return problem(error) ?? skeleton
}

export interface Button {
  label: string
  icon?: IconName
  /** Any of "primary", "danger", "ghost" and "small". With "square" only the icon shows. */
  look?: string
  disabled?: boolean
  /** While it runs the button is busy, and what it throws is shown. */
  run(): unknown
}

export const button = view<[Button]>(() => {
  const pressing = task()
  return ({ label, icon: name, look = '', disabled, run }) => {
    async function press(): Promise<void> {
      if (pressing.busy) return
      await pressing.run(run)
      if (pressing.error) toastFailure(pressing.error)
    }
    return html`<button type="button" class=${look} ?disabled=${disabled} aria-busy=${pressing.busy} @click=${press}>
      ${name && icon(name)}<span class=${look.includes('square') ? 'unseen' : ''}>${label}</span>
    </button>`
  }
})

/** What only the owner can use, which the dashboard leaves out. */
export const forOwner = (content: unknown): unknown => (live.dashboard ? undefined : content)

export const copyButton = view<[text: string, label: string]>(() => {
  let copied: string | undefined
  return (text, label) =>
    button({
      label: copied === text ? 'Copied' : label,
      icon: copied === text ? 'check' : 'copy',
      async run() {
        await navigator.clipboard.writeText(text)
        copied = text
      },
    })
})

/** One choice of a few, shown side by side. */
export function segments<T extends string>(
  label: string,
  options: readonly T[],
  chosen: T,
  choose: (option: T) => void,
) {
  return html`<div class="segments" role="group" aria-label=${label}>
    ${options.map(
      (option) =>
        html`<button type="button" aria-pressed=${option === chosen} @click=${() => choose(option)}>${option}</button>`,
    )}
  </div>`
}
