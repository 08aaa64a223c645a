import type { Approval } from '../../shared/messages/approval.ts'
import type { ClientCall, ToolCall, Verdict } from '../../shared/messages/gate-api.ts'
import { block, type Decision, decisionOf } from '../../shared/money/proposal.ts'
import { allowanceFor, describeAllowed } from '../../shared/policy/allowance.ts'
import { askExpiry, compileRule } from '../../shared/policy/compile.ts'
import { recipientKey } from '../../shared/policy/recipient.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { quote, visible } from '../../shared/wording/text.ts'
import type { CallLog } from './call-log.ts'
import { asFetch, shellViolations } from './client-calls.ts'
import type { Caller, Examiner, Finding } from './examination.ts'
import type { KnownRecipients } from './known-recipients.ts'
import type { Pins } from './pins.ts'
import { redact, redactText } from './provenance/secret.ts'
import type { Question, Questions } from './questions.ts'
import { asShown, byDoubt } from './recipients.ts'
import type { Gate } from './roster.ts'

const LOGGED_CHARACTERS = 8 * 1024
const SHOWN_CHARACTERS = 64 * 1024
const ELICITED_CHARACTERS = 1600
const MAX_UNANSWERED = 1000

const OUTCOMES: Record<Decision, [type: string, done: string, wouldBe: string]> = {
  allow: ['call.allowed', 'Allowed', 'Allowed'],
  ask: ['call.asked', 'Paused', 'Would ask about'],
  block: ['call.blocked', 'Blocked', 'Would block'],
}

/** Arguments as they may be kept: without secrets, and with a mark wherever they are cut to fit. */
function kept(args: unknown, maxCharacters: number): unknown {
  const redacted = redact(args)
  if ((JSON.stringify(redacted) ?? '').length <= maxCharacters) return redacted
  const cut = (text: string, length: number): string =>
    text.length > length ? `${text.slice(0, length)}… [${text.length - length} more characters]` : text
  const json = JSON.stringify(redacted, (_key, value) =>
    typeof value === 'string' ? cut(value, maxCharacters / 8) : value,
  )
  return json.length <= maxCharacters ? JSON.parse(json) : cut(json, maxCharacters)
}

function describe({ call, recipients: [first, ...others] }: Finding): string {
  const to = first === undefined ? '' : ` to ${redactText(first).slice(0, 100)}`
  return `${call.tool} on ${call.server}${to}${others.length > 0 ? ` and ${others.length} more` : ''}`
}

/** A question for the client's own window, which has room only for short arguments. */
function questionOf({ summary, violations, call }: Approval): Verdict['question'] {
  const args = JSON.stringify(kept(call?.args, ELICITED_CHARACTERS))
  const lines = [`Purser paused this: ${summary}`, ...violations.map(({ message }) => message), args]
  return { text: lines.map(visible).join('\n'), session: call?.lasting && visible(describeAllowed(call)) }
}

/** A gate, in the session that its client is in. */
export type GateCaller = Gate & Caller

export interface Court {
  log: CallLog
  examiner: Examiner
  pins: Pins
  questions: Questions
  known: KnownRecipients
}

export interface Judge {
  /** Decides on a call of another server's tool, and records it. */
  call(gate: GateCaller, call: ToolCall): Verdict
  /** Gives the reason for which a client should ask about a call of its own tool. */
  check(caller: Caller, call: ClientCall): string | undefined
}

export function createJudge({ log, examiner, pins, questions, known }: Court): Judge {
  function record({ settings: { mode } }: Caller, finding: Finding): Verdict {
    const { call, annotations, evidence, violations } = finding
    const action = decisionOf(violations)
    const [type, done, wouldBe] = OUTCOMES[action]
    const unheeded = call.passed === true && action !== 'allow'
    const recorded = {
      id: '',
      server: call.server,
      tool: call.tool,
      annotations,
      args: kept(call.args, LOGGED_CHARACTERS),
      evidence,
      firstSeen: finding.firstSeen.slice(0, 20).map((value) => redactText(value).slice(0, 200)),
      findings: finding.findings,
      decision: action,
      violations,
    }
    const summary = `${unheeded ? wouldBe : done} ${describe(finding)}`
    const data = { agent: call.agent, mode: unheeded ? 'observe' : mode, call: recorded }
    recorded.id = log.append({ type: unheeded ? 'call.observed' : type, summary, data }, 'call').id
    return { id: recorded.id, action, violations }
  }

  function letThrough({ calls }: Gate, finding: Finding, id: string): Verdict {
    const { call } = finding
    if (!call.wallet) calls.set(call.ref, { entry: id, args: call.args })
    // A cancelled call never gets its result.
    if (calls.size > MAX_UNANSWERED) calls.delete(calls.keys().next().value ?? 0)
    examiner.passed(id, finding)
    return { id, action: 'allow', violations: [] }
  }

  const refuse = (gate: GateCaller, finding: Finding, rule: string, message: string): Verdict =>
    record(gate, { ...finding, violations: [...finding.violations, block(rule, message)] })

  function raise(gate: GateCaller, finding: Finding, key: string): Verdict {
    const { call, values, evidence, violations } = finding
    if (call.approval?.startsWith('call-')) {
      return refuse(
        gate,
        finding,
        'approval-used',
        'The approval went to another copy of this call, or has lapsed.',
      )
    }
    if (!questions.hasRoom('call', call.server)) {
      return refuse(gate, finding, 'too-many-approvals', 'Too many calls wait for the owner already.')
    }
    const verdict = record(gate, finding)
    const createdAt = Date.now()
    const recipients = byDoubt(gate.settings.policy, finding.recipients, values, evidence)
    const [recipient] = recipients
    const { approval } = questions.raise(key, {
      id: verdict.id,
      kind: 'call',
      summary: `Call ${describe({ ...finding, recipients })}`,
      agent: call.agent,
      createdAt,
      expiresAt: askExpiry(gate.settings.policy, createdAt),
      violations,
      evidence: evidence && asShown(evidence, values, recipient),
      recipient: recipient && recipient.length <= 2000 ? redactText(recipient) : undefined,
      call: {
        server: call.server,
        tool: call.tool,
        args: kept(call.args, SHOWN_CHARACTERS),
        ...finding.offer(),
      },
    })
    return { ...verdict, question: finding.isGrave ? undefined : questionOf(approval) }
  }

  function extend({ session }: Caller, { id, call }: Approval): void {
    if (!call?.lasting) return
    session.allowances.push(compileRule(allowanceFor(call)))
    if (call.scope) session.recipients.add(recipientKey(call.scope.value))
    log.append({
      id,
      type: 'call.allowed-for-session',
      summary: `For this session: ${describeAllowed(call)}`,
    })
  }

  function follow(gate: GateCaller, finding: Finding, question: Question): Verdict {
    const { approval } = question
    const { id, violations, summary } = approval
    const mayElicit = approval.kind === 'call' && !finding.isGrave
    const answer =
      question.state === 'open' && mayElicit && finding.call.approval === id ? finding.call.answer : undefined
    if (answer === 'deny') questions.deny(question)
    else if (answer)
      log.append({ id, type: 'call.approved', summary: `Approved in ${finding.call.agent}: ${summary}` })
    else if (question.state === 'open')
      return { id, action: 'ask', violations, question: mayElicit ? questionOf(approval) : undefined }
    if (question.state === 'denied') {
      const denied = [...violations, block('denied', 'The owner has denied this.')]
      if (finding.call.approval === id) return { id, action: 'block', violations: denied }
      return record(gate, { ...finding, violations: denied })
    }
    if (question.forSession || answer === 'session') extend(gate, approval)
    for (const recipient of finding.recipients) if (redactText(recipient) === recipient) known.add(recipient)
    log.append({ id, type: 'call.released', summary: `Ran ${describe(finding)}, as approved` })
    questions.remove(question)
    return letThrough(gate, finding, id)
  }

  function check(caller: Caller, clientCall: ClientCall): string | undefined {
    const { server, tool, url, command } = clientCall
    const call = {
      ref: 0,
      server,
      tool: 'fetch',
      agent: server.slice(0, 64),
      args: asFetch(clientCall) ?? {},
    }
    const finding = examiner.examine(caller, call)
    const violations = [...finding.violations, ...shellViolations(clientCall)]
    if (violations.length === 0) return undefined
    const passed = caller.settings.mode === 'observe'
    // It is recorded as text, so that `policy replay` does not judge it as a server's tool.
    record(caller, { ...finding, violations, call: { ...call, tool, args: url ?? command, passed } })
    return passed ? undefined : violations.map(({ message }) => message).join(' ')
  }

  function judge(gate: GateCaller, call: ToolCall): Verdict {
    const finding = examiner.examine(gate, call)
    const holdKey = pins.holdOn(call.server, call.tool)
    const change = holdKey === undefined ? undefined : questions.find(holdKey)
    if (call.passed || gate.settings.mode === 'observe') {
      const violations = [...finding.violations, ...(change?.approval.violations ?? [])]
      return letThrough(
        gate,
        finding,
        record(gate, { ...finding, call: { ...call, passed: true }, violations }).id,
      )
    }
    // An approval answers an ask. It never lifts a block.
    if (decisionOf(finding.violations) === 'block') return record(gate, finding)
    if (change) return follow(gate, finding, change)
    if (holdKey)
      return refuse(
        gate,
        finding,
        'tool-changed',
        `${quote(call.tool)} is not as the server's tools were pinned.`,
      )
    const asks = finding.violations.length > 0
    const key =
      asks || questions.concerns(call.server, call.tool) ? digestOf([call.server, call.tool, call.args]) : ''
    const question = questions.find(key)
    // Where the owner has since vouched for the recipient, the card that still waits has no more use.
    if (question?.state === 'open' && !asks && !call.answer) questions.remove(question)
    else if (question) return follow(gate, finding, question)
    if (asks || (call.approval?.startsWith('call-') && !question)) return raise(gate, finding, key)
    return letThrough(gate, finding, record(gate, finding).id)
  }

  return { call: judge, check }
}
