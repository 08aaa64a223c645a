import { render } from 'lit'

let root: (() => unknown) | undefined
let due = false

/** Draws the whole page again. Lit touches only what changed. */
export function redraw(): void {
  if (due) return
  due = true
  queueMicrotask(() => {
    due = false
    const focused = document.activeElement
    render(root?.(), document.body)
    // When the focused control goes, the keyboard carries on from the top of what is shown.
    if (focused?.isConnected === false && document.activeElement === document.body)
      [...document.querySelectorAll<HTMLElement>('h1, dialog')].at(-1)?.focus({ preventScroll: true })
  })
}

/** The second click of a double click, like a key held down, would press whatever button came next. */
function ignoreRepeats(event: MouseEvent | KeyboardEvent): void {
  const isRepeat = event instanceof KeyboardEvent ? event.repeat && event.key === 'Enter' : event.detail > 1
  if (!isRepeat || !(event.target instanceof Element) || !event.target.closest('button')) return
  event.preventDefault()
  event.stopPropagation()
}

export function mount(draw: () => unknown): void {
  root = draw
  addEventListener('click', ignoreRepeats, { capture: true })
  addEventListener('keydown', ignoreRepeats, { capture: true })
  for (const type of ['click', 'input', 'change', 'submit', 'hashchange']) addEventListener(type, redraw)
  redraw()
}
