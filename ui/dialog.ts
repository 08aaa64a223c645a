import { ref } from 'lit/directives/ref.js'
import { repeat } from 'lit/directives/repeat.js'
import { html } from './html.ts'
import { icon } from './icons.ts'
import { redraw } from './redraw.ts'

const TOAST_MS = 6000
const GOOD_TOASTS_SHOWN = 3

interface Dialog {
  title: string
  draw(): unknown
  element?: HTMLDialogElement
  /** A form in it has started something that closing would not stop. */
  working: boolean
  /** The owner closed it while it was working. It comes back with the outcome. */
  hidden: boolean
}

const dialogs = new Set<Dialog>()
const toasts = new Set<{ text: string; tone: string }>()

function reveal(dialog: Dialog): void {
  dialog.hidden = false
  dialog.element?.showModal()
}

function askToDiscard(discard: () => void): void {
  openDialog(
    'Discard what you wrote?',
    (close) => html`<div class="actions">
      <button @click=${close}>Keep writing</button>
      <button class="danger" @click=${() => [close(), discard()]}>Discard</button>
    </div>`,
  )
}

/** Shows a modal dialog, and returns when it is closed. `content` is drawn anew with the page. */
export function openDialog(
  title: string,
  content: (close: () => void) => unknown,
  { wide = false } = {},
): Promise<void> {
  return new Promise((resolve) => {
    const dialog: Dialog = { title, draw, working: false, hidden: false }

    function close(): void {
      if (dialog.hidden && toasts.size === 0) toast(`${title}: done.`)
      // Closing the element returns the focus to where it was.
      dialog.element?.close()
      dialogs.delete(dialog)
      redraw()
      resolve()
    }

    /** Escape and the cross, which say nothing of what should become of the dialog's work. */
    function dismiss(event: Event): void {
      event.preventDefault()
      const areas = [...(dialog.element?.querySelectorAll('textarea') ?? [])]
      const isWritten = areas.some(({ value, defaultValue }) => value !== defaultValue)
      if (dialog.working) {
        dialog.hidden = true
        dialog.element?.close()
        redraw()
      } else if (isWritten && event.cancelable) askToDiscard(close)
      else close()
    }

    function show(placed?: Element): void {
      if (!(placed instanceof HTMLDialogElement)) return
      dialog.element = placed
      queueMicrotask(() => {
        placed.showModal()
        // The first control may be at the foot of a long dialog, and warnings stand at its head.
        placed.scrollTop = 0
      })
    }

    // A file field has a cancel event too, which bubbles.
    const onCancel = (event: Event) => event.target === dialog.element && dismiss(event)
    // The browser closes it unasked on a second Escape.
    const onClose = (event: Event) =>
      dialogs.has(dialog) && !dialog.hidden && !dialog.element?.open && dismiss(event)

    function draw(): unknown {
      return html`
        <dialog tabindex="-1" class=${wide ? 'wide' : ''} aria-label=${title} ${ref(show)} @cancel=${onCancel} @close=${onClose}>
          <h2>${title}</h2>
          ${content(close)}
          <button class="ghost square dismiss" aria-label="Close" @click=${dismiss}>${icon('x')}</button>
        </dialog>`
    }

    dialogs.add(dialog)
    redraw()
  })
}

/** Keeps the dialog around `inside`, if there is one, until the owner has seen how `work` ended. */
export async function holdDialog(inside: Element, work: Promise<void>): Promise<void> {
  const dialog = [...dialogs].find(({ element }) => element?.contains(inside))
  if (!dialog) return work
  dialog.working = true
  await work
  dialog.working = false
  if (dialog.hidden && dialogs.has(dialog)) reveal(dialog)
  redraw()
}

/** A passing word on something that the owner did. */
export function toast(text: string, tone: 'good' | 'bad' = 'good'): void {
  const shown = { text, tone }
  toasts.add(shown)
  redraw()
  // Only a popover that was opened later is drawn above a modal dialog.
  const layer = document.querySelector<HTMLElement>('.toasts')
  layer?.togglePopover(false)
  layer?.togglePopover(true)
  setTimeout(() => toasts.delete(shown) && redraw(), tone === 'bad' ? 2 * TOAST_MS : TOAST_MS)
}

const toastLine = ({ text, tone }: { text: string; tone: string }) =>
  html`<p class="toast ${tone}">${icon(tone === 'good' ? 'check' : 'alert')}${text}</p>`

const underWay = (dialog: Dialog) => html`<p class="toast info">
  ${icon('clock')}<span><strong>${dialog.title}</strong> is still under way. Closing did not stop it.</span>
  <button class="small" @click=${() => reveal(dialog)}>Show</button>
</p>`

/** Good news gives way to later news, and a failure never does. */
export const overlays = () => html`
  ${repeat(
    dialogs,
    (dialog) => dialog,
    ({ draw }) => draw(),
  )}
  <div class="toasts" role="status" popover="manual">
    ${[...dialogs].filter(({ hidden }) => hidden).map(underWay)}
    ${[...toasts].filter(({ tone }, at) => tone === 'bad' || at >= toasts.size - GOOD_TOASTS_SHOWN).map(toastLine)}
  </div>`
