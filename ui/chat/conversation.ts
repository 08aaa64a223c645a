import { repeat } from 'lit/directives/repeat.js'
import * as v from 'valibot'
import { type ChatMessage, companionApi, MAX_CHAT_CHARACTERS } from '../../shared/messages/companion-api.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import { withoutGaps } from '../../shared/wording/text.ts'
import { app, callerOf, wallet } from '../calls.ts'
import { form, selectField, typedIn } from '../form.ts'
import { html, lines } from '../html.ts'
import { empty, show, time } from '../parts.ts'
import { kept } from '../unfinished.ts'
import { view } from '../view.ts'

const companion = callerOf(companionApi)

const PAGE = 50
const MAX_SHOWN = 1000

const stored = kept('message', v.string())

/** What is typed outlasts closing the panel, and a reload. */
let unsent = stored.restored ?? ''
let addressee = DEFAULT_AGENT

function setUnsent(text: string): void {
  unsent = text
  stored.keep(text || undefined)
}

function authorOf({ from, agent, name, read }: ChatMessage): string {
  if (from === 'owner')
    return `You${agent === DEFAULT_AGENT ? '' : ` to ${agent}`} · ${read ? 'read' : 'not read yet'}`
  if (from === 'unverified') return 'In your name, but not signed by you'
  return `${agent === DEFAULT_AGENT ? 'Your agent' : `Agent "${agent}"`}${name && name !== agent ? `, calling itself "${name}"` : ''}`
}

const bubble = (message: ChatMessage) => html`
  <li class="from-${message.from}">
    <p>${lines(withoutGaps(message.text))}</p><small>${authorOf(message)} · ${time(message.at)}</small>
  </li>`

function sendOnEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
  event.preventDefault()
  if (event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit()
}

export default view((scope) => {
  let limit = PAGE
  let isShown = true
  scope.onClose(() => (isShown = false))
  const history = scope.load(async () => {
    const read = await companion('companion/history', { limit })
    const [newest] = read.messages
    if (newest && isShown) await companion('companion/seen', { id: newest.id })
    return read
  }, /^companion\./)

  const named = scope.load(() => wallet('agents', {}), /^agent\./)

  /** Each agent reads only its own inbox. */
  function addresseeField(): unknown {
    const active = named.value?.agents.filter(({ revokedAt }) => !revokedAt).map(({ name }) => name) ?? []
    const onChange = (name: string) => (addressee = name)
    return (
      active.length > 0 &&
      selectField('To', 'agent', [DEFAULT_AGENT, ...active], { value: addressee, onChange })
    )
  }

  function more(): void {
    limit = Math.min(MAX_SHOWN, limit * 2)
    history.reload()
  }

  const messages = (all: ChatMessage[]) =>
    all.length === 0
      ? empty(
          'chat',
          'No messages yet',
          'Ask your agent for something. A message grants nothing: your policy still decides.',
        )
      : html`<ol class="messages">${repeat(all.toReversed(), ({ id }) => id, bubble)}</ol>
          ${all.length === limit && limit < MAX_SHOWN && html`<button class="ghost small" @click=${more}>Earlier messages</button>`}`

  return () => html`
    <div class="chat-log" role="log" aria-label="Messages" tabindex="0">${show(history, (read) => messages(read.messages))}</div>
    ${form({
      submit: 'Send',
      fields: html`${addresseeField()}<textarea name="text" rows="2" aria-label="Message" placeholder="Write to your agent" required
        maxlength=${MAX_CHAT_CHARACTERS} .value=${unsent}
        @input=${(event: Event) => setUnsent(typedIn(event))} @keydown=${sendOnEnter}></textarea>`,
      async run({ text = '', agent }) {
        await app('ui/say', { text, agent })
        if (unsent === text) setUnsent('')
      },
    })}`
})
