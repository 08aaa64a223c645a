import * as v from 'valibot'
import { hintsOf, type ToolCall, type Verdict } from '../../shared/messages/gate-api.ts'
import type { Evidence } from '../../shared/messages/origin.ts'
import { block, type Decision, decisionOf, type Violation } from '../../shared/money/proposal.ts'
import { classifyCall, decideCall } from '../../shared/policy/call.ts'
import { recipientKey } from '../../shared/policy/recipient.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { quote } from '../../shared/wording/text.ts'
import type { CallLog } from './call-log.ts'
import type { Pins } from './pins.ts'
import type { Provenance } from './provenance/provenance.ts'
import { redact, redactText } from './provenance/secret.ts'
import { ASK_LIFE_MS, type Question, type Questions } from './questions.ts'
import { asShown, byDoubt } from './recipients.ts'
import type { Gate } from './roster.ts'

const LOGGED_CHARACTERS = 8 * 1024
const SHOWN_CHARACTERS = 64 * 1024
const MAX_EXCERPTS = 16
const MAX_SEEN = 100_000
const MAX_UNANSWERED = 1000

const OUTCOMES: Record<Decision, [type: string, done: string, wouldBe: string]> = {
  allow: ['call.allowed', 'Allowed', 'Allowed'],
  ask: ['call.asked', 'Paused', 'Would ask about'],
  block: ['call.blocked', 'Blocked', 'Would block'],
}

/** A call and all that was found out about it. */
interface Finding {
  call: ToolCall
  annotations?: object
  recipients: string[]
  /** By their names in the evidence. */
  values: Record<string, string>
  evidence?: Evidence
  /** The values that a rule asked about and the gate had not let through before. */
  firstSeen: string[]
  violations: Violation[]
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

/** A call may have hundreds of values. All keep their labels, and the first of them their excerpts. */
function abridged(evidence: Evidence): Evidence {
  const sourced = Object.values(evidence.origins).flatMap(({ source }) => source ?? [])
  for (const source of sourced.slice(MAX_EXCERPTS)) source.excerpt = ''
  return evidence
}

function describe({ call, recipients: [first, ...others] }: Finding): string {
  const to = first === undefined ? '' : ` to ${redactText(first).slice(0, 100)}`
  return `${call.tool} on ${call.server}${to}${others.length > 0 ? ` and ${others.length} more` : ''}`
}

export interface Court {
  log: CallLog
  provenance: Provenance
  pins: Pins
  questions: Questions
}

/** Returns the function that decides on a call of another server's tool, and records it. */
export async function openJudge({ log, provenance, pins, questions }: Court) {
  const seen = new Set((await log.store.scan({ prefix: 'seen/' }, v.number())).map(([key]) => key))
  const seenKey = (value: string): string => digestOf(recipientKey(value)).slice(0, 32)

  function examine({ settings }: Gate, call: ToolCall): Finding {
    const { server, tool, args } = call
    const hints = hintsOf(pins.definitionOf(server, tool))
    const policy = call.wallet ? settings.walletPolicy : settings.policy
    const classified = classifyCall(policy, { server, tool, annotations: hints, args })
    const evidence = classified.judged ? abridged(provenance.trace(classified.values)) : undefined
    const fresh = new Set<string>()
    const violations = decideCall(
      classified,
      evidence,
      (value) => !seen.has(seenKey(value)) && !!fresh.add(value),
    )
    for (const violation of violations) violation.message = redactText(violation.message)
    return {
      call,
      annotations: hints,
      recipients: classified.recipients,
      values: classified.values,
      evidence,
      firstSeen: [...fresh],
      violations,
    }
  }

  function record({ settings: { mode } }: Gate, finding: Finding): Verdict {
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
      decision: action,
      violations,
    }
    const summary = `${unheeded ? wouldBe : done} ${describe(finding)}`
    const data = { agent: call.agent, mode: unheeded ? 'observe' : mode, call: recorded }
    recorded.id = log.append({ type: unheeded ? 'call.observed' : type, summary, data }, 'call').id
    return { id: recorded.id, action, violations }
  }

  function letThrough({ calls }: Gate, { call, firstSeen }: Finding, id: string): Verdict {
    if (!call.wallet) calls.set(call.ref, { entry: id, args: call.args })
    // A cancelled call never gets its result.
    if (calls.size > MAX_UNANSWERED) calls.delete(calls.keys().next().value ?? 0)
    for (const key of firstSeen.slice(0, MAX_SEEN - seen.size).map(seenKey)) {
      seen.add(key)
      log.store.put(`seen/${key}`, Date.now())
    }
    return { id, action: 'allow', violations: [] }
  }

  const refuse = (gate: Gate, finding: Finding, rule: string, message: string): Verdict =>
    record(gate, { ...finding, violations: [...finding.violations, block(rule, message)] })

  function raise(gate: Gate, finding: Finding, key: string): Verdict {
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
    questions.raise(key, {
      id: verdict.id,
      kind: 'call',
      summary: `Call ${describe({ ...finding, recipients })}`,
      agent: call.agent,
      createdAt,
      expiresAt: createdAt + ASK_LIFE_MS,
      violations,
      evidence: evidence && asShown(evidence, values, recipient),
      recipient: recipient && recipient.length <= 2000 ? redactText(recipient) : undefined,
      call: { server: call.server, tool: call.tool, args: kept(call.args, SHOWN_CHARACTERS) },
    })
    return verdict
  }

  function follow(gate: Gate, finding: Finding, question: Question): Verdict {
    const { id, violations } = question.approval
    if (question.state === 'open') return { id, action: 'ask', violations }
    if (question.state === 'denied') {
      const denied = [...violations, block('denied', 'The owner has denied this.')]
      if (finding.call.approval === id) return { id, action: 'block', violations: denied }
      return record(gate, { ...finding, violations: denied })
    }
    log.append({ id, type: 'call.released', summary: `Ran ${describe(finding)}, as approved` })
    questions.remove(question)
    return letThrough(gate, finding, id)
  }

  return (gate: Gate, call: ToolCall): Verdict => {
    const finding = examine(gate, call)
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
      return refuse(gate, finding, 'tool-changed', `${quote(call.tool)} has changed since it was pinned.`)
    const asks = finding.violations.length > 0
    const key =
      asks || questions.concerns(call.server, call.tool) ? digestOf([call.server, call.tool, call.args]) : ''
    const question = questions.find(key)
    // Where the owner has since vouched for the recipient, the card that still waits has no more use.
    if (question?.state === 'open' && !asks) questions.remove(question)
    else if (question) return follow(gate, finding, question)
    if (asks || (call.approval?.startsWith('call-') && !question)) return raise(gate, finding, key)
    return letThrough(gate, finding, record(gate, finding).id)
  }
}
