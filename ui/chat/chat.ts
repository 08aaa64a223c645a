import { companionApi } from '../../shared/messages/companion-api.ts'
import { callerOf } from '../calls.ts'
import { html } from '../html.ts'
import { icon } from '../icons.ts'
import { lazy } from '../lazy.ts'
import { view } from '../view.ts'

const conversation = lazy(() => import('./conversation.ts'))

let open = false
let countUnread = (): void => {}

function toggle(): void {
  open = !open
  if (open) return
  countUnread()
  document.getElementById('chat-toggle')?.focus()
}

export const chatToggle = view((scope) => {
  // While the chat is open, each reply is seen as it comes.
  const counted = scope.load(
    async () => (open ? 0 : (await callerOf(companionApi)('companion/unread', {})).unread),
    /^companion\.reply/,
  )
  countUnread = counted.reload
  return () => {
    if (open) counted.value = 0
    const unread = counted.value ?? 0
    return html`<button id="chat-toggle" aria-expanded=${open} @click=${toggle}>
      ${icon('chat')}Chat${unread > 0 && html`<span class="count">${unread > 99 ? '99+' : unread}<span class="unseen">unread</span></span>`}
    </button>`
  }
})

export const chatPanel = () =>
  open &&
  html`<aside class="chat" aria-label="Chat" @keydown=${({ key }: KeyboardEvent) => key === 'Escape' && document.getElementById('chat-toggle')?.click()}>
    <div class="row chat-head">
      <h2 class="grow">Chat with your agent</h2>
      <button class="ghost square" aria-label="Close the chat" @click=${toggle}>${icon('x')}</button>
    </div>
    ${conversation()}
  </aside>`
