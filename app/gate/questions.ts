import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { Approval } from '../../shared/messages/approval.ts'
import { type Owners, speaksForOwner } from '../../shared/messages/devices.ts'
import { OwnerAction } from '../../shared/messages/owner-action.ts'
import { createOwnerCheck } from '../../shared/messages/owner-proof.ts'
import type { GateAnswer } from '../../shared/phone/api.ts'
import { parse } from '../../shared/schema.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DAY, MINUTE } from '../../shared/time.ts'
import { quote } from '../../shared/wording/text.ts'
import type { ApprovalDesk, Host } from '../daemon/feature.ts'
import type { CallLog } from './call-log.ts'

const APPROVED_LIFE_MS = 15 * MINUTE
const DENIED_LIFE_MS = DAY

// For calls and for changed tools, each.
const MAX_OPEN = 100
const MAX_OPEN_PER_SERVER = 25

// An approval is never stored: a file in the home must not be able to stand for the owner's word.
const Stored = v.object({
  /** The digest of exactly what is asked about. */
  key: v.string(),
  approval: Approval,
  state: v.picklist(['open', 'denied']),
  until: v.optional(v.number()),
})

export interface Question extends Omit<v.InferOutput<typeof Stored>, 'state'> {
  state: 'open' | 'approved' | 'denied'
  /** The owner approved it for the session in which it then runs. */
  forSession?: boolean
}

/** The gate's questions for the owner: paused calls and changed tools. */
export interface Questions {
  desk: ApprovalDesk
  find(key: string): Question | undefined
  all(): Question[]
  hasRoom(about: 'call' | 'change', server: string): boolean
  /** Whether there is a question, answered or not, about any call of this tool. */
  concerns(server: string, tool: string): boolean
  raise(key: string, approval: Approval): Question
  deny(question: Question): void
  /** Takes what the isolate heard from a phone, if that very question still waits. */
  takeAnswer(answer: GateAnswer): void
  /** Asks again about a changed tool that was denied. */
  reopen(id: string): void
  /** Forgets a question, which uses up its approval. */
  remove(question: Question): void
  /** Resolves with whether it has been answered within the time. */
  wait(id: string, ms: number): Promise<boolean>
}

export async function openQuestions(
  host: Host,
  log: CallLog,
  onApproved: (question: Question) => void,
): Promise<Questions> {
  const stored = await log.store.scan({ prefix: 'question/' }, Stored)
  const byKey = new Map<string, Question>(stored.map(([key, question]) => [key, question]))
  const waiters = new Map<string, Set<() => void>>()
  let owners: Owners = { devices: [] }
  const owner = createOwnerCheck(
    (key) => speaksForOwner(owners, key),
    () => performance.now(),
  )

  function save(question: Question): void {
    byKey.set(question.key, question)
    log.store.put(`question/${question.key}`, question.state === 'approved' ? undefined : question)
  }

  function announceEnd({ approval: { id, summary } }: Question, answer: string): void {
    host.events.emit({ type: 'approval.answered', summary: `${summary}: ${answer}`, data: { id, answer } })
    // The latest to wait goes first: an earlier copy of the call belongs to a client that has given up.
    for (const wake of [...(waiters.get(id) ?? [])].reverse()) wake()
  }

  function remove(question: Question): void {
    byKey.delete(question.key)
    log.store.put(`question/${question.key}`, undefined)
    if (question.state === 'open') announceEnd(question, 'no longer asked')
  }

  function unexpired(question: Question | undefined): Question | undefined {
    if (question?.until === undefined || question.until > Date.now()) return question
    remove(question)
    return undefined
  }

  const all = (): Question[] => [...byKey.values()].filter(unexpired)
  const open = (): Question[] => all().filter(({ state }) => state === 'open')

  function openQuestion(id: string): Question {
    const question = open().find(({ approval }) => approval.id === id)
    if (question) return question
    const message = `Nothing waits for an answer under ${quote(id)}. It may have been answered, or have expired.`
    throw new PurserError('not_found', message, 'Run `purser approvals`.')
  }

  function answer(question: Question, state: 'approved' | 'denied', phone?: string): object {
    const { id, kind, summary } = question.approval
    const life = state === 'approved' ? APPROVED_LIFE_MS : DENIED_LIFE_MS
    const type = `${kind === 'call' ? 'call' : 'tool'}.${state}`
    const where = phone === undefined ? '' : ` on the phone ${quote(phone)}`
    log.append({ id, type, summary: `${state === 'approved' ? 'Approved' : 'Denied'}${where}: ${summary}` })
    save(Object.assign(question, { state, until: kind === 'call' ? Date.now() + life : undefined }))
    if (state === 'approved') onApproved(question)
    announceEnd(question, state)
    return {}
  }

  return {
    all,
    remove,
    deny: (question) => void answer(question, 'denied'),
    find: (key) => unexpired(byKey.get(key)),
    concerns: (server, tool) =>
      [...byKey.values()].some(({ approval: { call } }) => call?.server === server && call.tool === tool),
    hasRoom(about, server) {
      const subjects = open().flatMap(({ approval }) => approval[about] ?? [])
      const own = subjects.filter((subject) => subject.server === server)
      return subjects.length < MAX_OPEN && own.length < MAX_OPEN_PER_SERVER
    },
    raise(key, approval) {
      // Parsed, so that its digest is that of the copy which the owner's client parses and shows.
      const question: Question = {
        key,
        approval: parse(Approval, approval),
        state: 'open',
        until: approval.expiresAt,
      }
      save(question)
      const { id, kind, summary } = approval
      host.events.emit({ type: 'approval.requested', summary, data: { id, kind } })
      return question
    },
    takeAnswer({ id, shown, approved, by }) {
      const question = open().find(({ approval }) => approval.id === id && digestOf(approval) === shown)
      if (question) answer(question, approved ? 'approved' : 'denied', by)
    },
    reopen(id) {
      const question = all().find(({ approval }) => approval.id === id && approval.change)
      if (!question) {
        const hint = 'See `purser approvals`.'
        throw new PurserError('not_found', `No changed tool is held under ${quote(id)}.`, hint)
      }
      if (question.state === 'open') return
      const { kind, summary } = question.approval
      log.append({ id, type: 'tool.reopened', summary: `Asked again: ${summary}` })
      save(Object.assign(question, { state: 'open' }))
      host.events.emit({ type: 'approval.requested', summary, data: { id, kind } })
    },
    wait: (id, ms) =>
      new Promise((resolve) => {
        if (!open().some(({ approval }) => approval.id === id)) return resolve(true)
        const waiting = waiters.get(id) ?? new Set()
        const timer = setTimeout(end, ms, false).unref()
        const wake = (): void => end(true)
        function end(answered: boolean): void {
          clearTimeout(timer)
          if (waiting.delete(wake) && waiting.size === 0) waiters.delete(id)
          resolve(answered)
        }
        waiters.set(id, waiting.add(wake))
      }),
    desk: {
      holds: (id) => all().some(({ approval }) => approval.id === id),
      list: async () => open().map(({ approval }) => approval),
      challenge: async () => owner.challenge(),
      deny: async (id) => answer(openQuestion(id), 'denied'),
      async approve(signed) {
        owners = await host.wallet('devices', {})
        if (!owners.owner)
          throw new PurserError(
            'not_initialized',
            'This home has no owner yet.',
            'Run `purser init --no-wallet`.',
          )
        const action = parse(OwnerAction, owner.verify(signed))
        if (action.type !== 'approve') {
          throw new PurserError(
            'invalid_request',
            'The signed action is not an approval.',
            'Sign an approval.',
          )
        }
        const question = openQuestion(action.id)
        if (action.shown !== digestOf(question.approval)) {
          throw new PurserError(
            'not_as_shown',
            'The request is not the one that you were shown.',
            'Look at it again.',
          )
        }
        if (action.session && !question.approval.call?.lasting) {
          throw new PurserError(
            'invalid_request',
            `${action.id} can be approved only once.`,
            'Approve it once.',
          )
        }
        question.forSession = action.session
        return answer(question, 'approved')
      },
    },
  }
}
