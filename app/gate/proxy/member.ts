import { PurserError } from '../../../shared/errors.ts'
import { errorFrame, type Frame, trackRequests } from '../../../shared/messages/link.ts'
import { field } from '../../../shared/schema.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { exact } from './exact.ts'
import type { Connect, Peer } from './peer.ts'

const OWN_ID = 'purser-router-'

// Under the minute after which clients give up, so that one silent server does not take the others with it.
const ANSWER_MS = 45_000
const MAX_PAGES = 1000

/** One of several servers behind a gate, to which the gate also puts requests of its own. */
export interface Member extends Peer {
  id: string
  ended: boolean
  /** Its answer to `initialize` or `server/discover`. */
  greeting?: unknown
  greet(method: string, params: unknown): Promise<unknown>
  /** The result is as `exact` gives it. */
  request(method: string, params?: unknown): Promise<unknown>
  /** The items under `key`, from all pages. */
  list(method: string, key: string, params: object): Promise<unknown[]>
}

export function openMember(
  id: string,
  connect: Connect,
  receive: (member: Member, frame: Frame) => void,
  onEnd: (error?: Error) => void,
): Member {
  const requests = trackRequests(OWN_ID)
  const failed = (what: string): PurserError =>
    new PurserError(
      'upstream_failed',
      `The server ${quote(id)} ${what}`,
      'Restart the gate once it works alone.',
    )

  const peer = connect({
    receive(frame) {
      const isOwn = String(frame.message.id).startsWith(OWN_ID)
      if (!isOwn || !requests.settle(exact(frame))) receive(member, frame)
    },
    ended(error) {
      member.ended = true
      onEnd(error)
      requests.failAll(error ?? failed('has ended.'))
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
    async greet(method, params) {
      member.greeting = await member.request(method, params)
      return member.greeting
    },
    async request(method, params) {
      if (member.ended) throw failed('has ended.')
      const { frame, response } = requests.open(method, params)
      peer.send(frame)
      const answer = await within(ANSWER_MS, response)
      if (!answer) throw failed(`did not answer ${method}.`)
      if (answer.error?.code === -32601 && method.endsWith('/list')) return {}
      if (answer.error) throw failed(`failed at ${method}: ${quote(answer.error.message, 300)}`)
      return answer.result
    },
    async list(method, key, params) {
      const pages: unknown[] = []
      let cursor: unknown
      do {
        if (pages.length === MAX_PAGES) throw failed(`has more than ${MAX_PAGES} pages of ${key}.`)
        const page = await member.request(method, cursor ? { ...params, cursor } : params)
        pages.push(field(page, key) ?? [])
        cursor = field(page, 'nextCursor')
      } while (cursor)
      return pages.flat()
    },
  }
  return member
}
