// When and how the desktop shell tells of a new approval.
import type { Approval } from '../../shared/messages/approval.ts'
import { visible } from '../../shared/wording/text.ts'

const MAX_TITLE_CHARACTERS = 120
/** A notification that has not shown by then has failed without a word. */
const SHOWN_WITHIN_MS = 3000

/** The part of Electron's Notification that is used. */
export interface Notice {
  on(event: 'show', listener: () => void): unknown
  on(event: 'failed', listener: () => void): unknown
  on(event: 'click', listener: () => void): unknown
  show(): void
  close(): void
}

export interface Desktop {
  /** Undefined where the system has no notifications. */
  notice(content: { title: string; body: string }): Notice | undefined
  isInFront(): boolean
  /** Opens the approvals. Without `focus` it takes no keystroke from what the owner is typing. */
  open(focus: boolean): void
}

/** Returns what is told of the waiting approvals at each change. */
export function createNotifier(
  desktop: Desktop,
  shownWithinMs = SHOWN_WITHIN_MS,
): (approvals: Approval[]) => void {
  let known = new Set<string>()
  let notice: Notice | undefined
  let timer: ReturnType<typeof setTimeout> | undefined

  // macOS refuses the notifications of an unsigned app, and Windows those of one without a Start Menu entry.
  function showWindowInstead(): void {
    clearTimeout(timer)
    timer = undefined
    if (known.size > 0) desktop.open(false)
  }

  return (approvals) => {
    const fresh = approvals.findLast(({ id }) => !known.has(id))
    known = new Set(approvals.map(({ id }) => id))
    if (!fresh || desktop.isInFront()) return
    // One notice at a time, however many come. Others' words go in the title, since a body may be read as markup.
    notice?.close()
    notice = desktop.notice({
      title: visible(fresh.summary.slice(0, MAX_TITLE_CHARACTERS)),
      body: `Purser needs your answer. Waiting: ${approvals.length}.`,
    })
    if (!notice) return showWindowInstead()
    timer ??= setTimeout(showWindowInstead, shownWithinMs)
    notice.on('show', () => {
      clearTimeout(timer)
      timer = undefined
    })
    notice.on('failed', showWindowInstead)
    notice.on('click', () => desktop.open(true))
    notice.show()
  }
}
