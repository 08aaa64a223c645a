import { join } from 'node:path'
import type { Mode } from '../../shared/config/gate.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import { type GateApi, type GateState, gateApi, type Reading } from '../../shared/messages/gate-api.ts'
import type { GateAnswer } from '../../shared/phone/api.ts'
import { needsEvidence } from '../../shared/policy/evidence.ts'
import type { ApprovalDesk, Connection, Host } from '../daemon/feature.ts'
import { type CallLog, openCallLog } from './call-log.ts'
import { openExaminer } from './examination.ts'
import type { Inbox } from './inbox.ts'
import { createJudge } from './judge.ts'
import { openKnownRecipients } from './known-recipients.ts'
import { openPayments } from './payments.ts'
import { openPins } from './pins.ts'
import type { Provenance } from './provenance/provenance.ts'
import { redactText } from './provenance/secret.ts'
import { openQuestions } from './questions.ts'
import { type Gate, openRoster } from './roster.ts'
import { isInjected } from './session/injected.ts'
import { addSecrets, addSource, openSessions, type Session } from './session/sessions.ts'

/** What a server says about itself. It is a source, but every session begins with it, so it taints none. */
const SELF_DESCRIPTION =
  /^(initialize|server\/discover|[\w/]+\/list|logging\/setLevel|resources\/(un)?subscribe)$/

const NONE_HELD = { pinned: [], added: [] }

export interface Service {
  log: CallLog
  desk: ApprovalDesk
  takeAnswer(answer: GateAnswer): void
  /** Whether the wallet's decision on paying this recipient can depend on what the agent has read. */
  needsEvidence(to: string): boolean
  handle(method: string, params: unknown, connection: Connection): unknown
  close(): Promise<void>
}

interface Parts {
  dir: string
  host: Host
  inbox: Inbox
  provenance: Provenance
  modeAtStart: Mode
}

/** Serves the running gates: indexes what they pass to the agent, and judges what the agent asks of them. */
export async function openService({ dir, host, inbox, provenance, modeAtStart }: Parts): Promise<Service> {
  const log = await openCallLog(dir, host)
  const pins = await openPins(log)
  const questions = await openQuestions(host, log, (question) => {
    const { change } = question.approval
    if (!change) return
    pins.accept(question)
    questions.remove(question)
    roster.announce(change.server)
  })
  const { store } = log
  const [payments, known] = await Promise.all([openPayments(host, log), openKnownRecipients(host, store)])
  const examiner = await openExaminer({ store, home: host.home.dir, provenance, pins, payments, known })
  const judge = createJudge({ log, examiner, pins, questions, known })
  const sessions = openSessions(join(host.home.dir, 'provenance', 'prompts.json'))
  const sessionOf = ({ greeting: { client, pid } }: Gate): Session =>
    sessions.of({ client: client ?? `${pid}` })
  const heldTools = (): GateState['held'] => pins.heldBy(questions.all())
  const roster = await openRoster(host, log, modeAtStart, heldTools)

  function entryFor({ server, tool, args, user }: Reading): string {
    const what = typeof args === 'string' ? ` (${redactText(args).slice(0, 200)})` : ''
    const summary = user ? `The user wrote a prompt in ${server}` : `Read from ${tool} on ${server}${what}`
    return log.append(
      { type: user ? 'prompt.written' : 'content.read', summary, data: { server, tool } },
      'read',
    ).id
  }

  async function read(gate: Gate | undefined, reading: Reading): Promise<object> {
    const { server, tool, content, ref = -1, user } = reading
    const call = gate?.calls.get(ref)
    gate?.calls.delete(ref)
    const aside = !call && (SELF_DESCRIPTION.test(tool) || tool.startsWith('notifications/'))
    const args = call?.args ?? reading.args
    const text = await provenance.recordInSlices({
      server,
      tool,
      content,
      at: Date.now(),
      label: user ? 'user' : host.config().trustedServers.includes(server) ? 'trusted-tool' : 'untrusted',
      args,
      entry: aside ? undefined : (call?.entry ?? entryFor(reading)),
      // Gates cannot tell which of them serve the same model, so all of a home's count as one session.
      session: aside ? undefined : 'agent',
    })
    const session = reading.session ? sessions.of(reading.session) : gate && sessionOf(gate)
    if (!session || aside) return {}
    addSecrets(session, text)
    if (user) sessions.addPrompt(session, String(content))
    // All that a client's own tools return is someone's prose.
    else addSource(session, { tool, args, content: gate ? content : undefined }, text)
    return {}
  }

  const handle = dispatcher<GateApi, Connection>(gateApi, {
    'gate/open': roster.join,
    async 'gate/call'(call, connection) {
      const gate = roster.gateOf(connection)
      // A call that has run already must stay ahead of its result.
      if (!call.passed) await Promise.all([known.refresh(), payments.refresh()])
      const mayOvertake = () => !call.passed && examiner.isPlainRead(gate.settings, call)
      const verdict = await inbox.inTurn({ sentAt: call.sentAt, mayOvertake }, () =>
        judge.call({ ...gate, session: sessionOf(gate), folders: gate.greeting.folders ?? [] }, call),
      )
      return payments.synced(verdict.id)?.then(() => verdict) ?? verdict
    },
    'gate/read'(reading, connection) {
      const gate = roster.find(connection)
      const injected = reading.user && isInjected(String(reading.content))
      const labelled = injected ? { ...reading, tool: 'injected message', user: false } : reading
      return inbox.inTurn(reading, () => read(gate, labelled))
    },
    'gate/check': (call) =>
      inbox.inTurn({}, () => {
        const caller = { settings: roster.homeSettings(), session: sessions.of(call.session), folders: [] }
        return { reason: judge.check(caller, call) }
      }),
    async 'gate/tools'({ server, tools, page, instructions }, connection) {
      const { settings } = roster.gateOf(connection)
      const before = JSON.stringify(heldTools())
      const held =
        instructions === undefined
          ? pins.checkTools(server, tools, page, questions)
          : { ...NONE_HELD, instructions: pins.checkInstructions(server, instructions, questions) }
      if (JSON.stringify(heldTools()) !== before) roster.announce()
      if (tools.length > 0)
        await inbox.index(tools, () => read(undefined, { server, tool: 'tools/list', content: tools }))
      return settings.mode === 'enforce' ? held : NONE_HELD
    },
    'gate/wait': async ({ id, seconds }) => ({ answered: await questions.wait(id, seconds * 1000) }),
    'gate/reopen'({ id }) {
      questions.reopen(id)
      return {}
    },
    'gate/sync': () => inbox.inTurn({}, () => ({})),
    'gate/status': () => ({ gates: roster.list(), heldTools: heldTools() }),
  })

  return {
    log,
    handle,
    desk: questions.desk,
    takeAnswer: questions.takeAnswer,
    needsEvidence: (to) => needsEvidence(roster.homeSettings().policy, to),
    close() {
      roster.close()
      payments.close()
      return log.close()
    },
  }
}
