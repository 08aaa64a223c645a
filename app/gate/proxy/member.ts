import { PurserError } from '../../../shared/errors.ts'
import type { Id, Message } from '../../../shared/messages/link.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { type Connect, errorFrame, type Frame, field, frameOf, type Peer } from './peer.ts'

// Under the minute after which clients give up, so that one silent server does not take the others with it.
const ANSWER_MS = 45_000
const MAX_PAGES = 1000

/** One of several servers behind a gate, to which the gate also puts requests of its own. */
export interface Member extends Peer {
  id: string
  ended: boolean
  /** Its answer to `initialize`. */
  greeting?: unknown
  greet(params: unknown): Promise<unknown>
  request(method: string, params?: unknown): Promise<unknown>
  /** The items under `key`, from all pages. */
  list(method: string, key: string): Promise<unknown[]>
}

export function openMember(
  id: string,
  connect: Connect,
  receive: (member: Member, frame: Frame) => void,
  onEnd: (error?: Error) => void,
): Member {
  const waiting = new Map<Id, (answer: Message) => void>()
  const failed = (what: string): PurserError =>
    new PurserError(
      'upstream_failed',
      `The server ${quote(id)} ${what}`,
      'Restart the gate once it works alone.',
    )
  let lastId = 0

  const peer = connect({
    receive(frame) {
      const { id: answered, method } = frame.message
      if (method !== undefined || answered == null || !waiting.has(answered)) return receive(member, frame)
      waiting.get(answered)?.(frame.message)
      waiting.delete(answered)
    },
    ended(error) {
      member.ended = true
      onEnd(error)
    },
  })

  const member: Member = {
    id,
    ended: false,
    close: peer.close,
    send(frame) {
      const { id: request, method } = frame.message
      if (!member.ended) peer.send(frame)
      else if (method !== undefined && request != null)
        receive(member, errorFrame(request, failed('has ended.')))
    },
    async greet(params) {
      member.greeting = await member.request('initialize', params)
      return member.greeting
    },
    async request(method, params) {
      if (member.ended) throw failed('has ended.')
      const own = `purser-router-${++lastId}`
      const answered = new Promise<Message>((resolve) => waiting.set(own, resolve))
      peer.send(frameOf({ id: own, method, params }))
      const answer = await within(ANSWER_MS, answered)
      if (!answer) throw failed(`did not answer ${method}.`)
      if (answer.error?.code === -32601 && method.endsWith('/list')) return {}
      if (answer.error) throw failed(`failed at ${method}: ${quote(answer.error.message, 300)}`)
      return answer.result
    },
    async list(method, key) {
      const pages: unknown[] = []
      let cursor: unknown
      do {
        if (pages.length === MAX_PAGES) throw failed(`has more than ${MAX_PAGES} pages of ${key}.`)
        const page = await member.request(method, cursor ? { cursor } : {})
        pages.push(field(page, key) ?? [])
        cursor = field(page, 'nextCursor')
      } while (cursor)
      return pages.flat()
    },
  }
  return member
}
