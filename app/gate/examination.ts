// Finds out all that a decision on a call needs. It records nothing.
import * as v from 'valibot'
import type { Lasting, Scope } from '../../shared/messages/approval.ts'
import { hintsOf, type ToolCall } from '../../shared/messages/gate-api.ts'
import type { Evidence } from '../../shared/messages/origin.ts'
import type { Violation } from '../../shared/money/proposal.ts'
import { allowanceFor } from '../../shared/policy/allowance.ts'
import { type Act, type ClassifiedCall, classifyCall, decideCall } from '../../shared/policy/call.ts'
import { compileRule } from '../../shared/policy/compile.ts'
import { type Payment, paymentOf } from '../../shared/policy/payment.ts'
import { recipientKey } from '../../shared/policy/recipient.ts'
import { hostOf, isUnder } from '../../shared/policy/roles.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Store } from '../../shared/store/store.ts'
import type { KnownRecipients } from './known-recipients.ts'
import type { Payments } from './payments.ts'
import type { Pins } from './pins.ts'
import type { Provenance } from './provenance/provenance.ts'
import { redactText } from './provenance/secret.ts'
import { createFindings, withSessionLabels } from './session/findings.ts'
import type { Session } from './session/sessions.ts'
import type { Settings } from './settings.ts'

const MAX_EXCERPTS = 16
const MAX_SEEN = 100_000
const MAX_SCOPE_LENGTH = 500

/** Who makes a call, and under what settings. */
export interface Caller {
  settings: Settings
  session: Session
  folders: readonly string[]
}

/** A call and all that was found out about it. */
export interface Finding {
  call: ToolCall
  annotations?: object
  recipients: string[]
  /** By their names in the evidence. */
  values: Record<string, string>
  evidence?: Evidence
  /** What the rules asked about the session. */
  findings: Record<string, readonly string[]>
  /** The values that a rule asked about and the gate had not let through before. */
  firstSeen: string[]
  payment?: Payment
  violations: Violation[]
  /** Whether it pays, or touches credentials. Only the owner's key answers for such a call, and only once. */
  isGrave: boolean
  /** The answers beside "once" that would let it through, and what they would cover. */
  offer(): { lasting?: Lasting[]; scope?: Scope }
}

export interface Examiner {
  examine(caller: Caller, call: ToolCall): Finding
  /** Whether the policy leaves a call alone, whatever the agent has read. */
  isPlainRead(settings: Settings, call: ToolCall): boolean
  /** Takes note that a call has been let through. */
  passed(id: string, finding: Finding): void
}

interface Parts {
  store: Store
  home: string
  provenance: Provenance
  pins: Pins
  payments: Payments
  known: KnownRecipients
}

/** A call may have hundreds of values. All keep their labels, and the first of them their excerpts. */
function abridged(evidence: Evidence): Evidence {
  const sourced = Object.values(evidence.origins).flatMap(({ source }) => source ?? [])
  for (const source of sourced.slice(MAX_EXCERPTS)) source.excerpt = ''
  return evidence
}

/** The narrowest thing that all of a call's targets share. Gives null where they share none. */
function scopeOf({ valuesOf }: Act): Scope | null | undefined {
  const folderOf = (path: string): string | undefined => {
    const folder = path.replace(/[\\/][^\\/]*[\\/]?$/, '')
    return folder !== path && folder !== '' && isUnder(folder, path) ? folder : path
  }
  const kinds = [
    ['$url', 'host', hostOf],
    ['$command', 'equals', String],
    ['$recipient', 'equals', String],
    ['$path', 'under', folderOf],
    ['$owner', 'equals', String],
  ] as const
  for (const [arg, test, shared] of kinds) {
    const [value, ...others] = new Set(valuesOf(arg).map((leaf) => shared(leaf.value)))
    if (valuesOf(arg).length === 0) continue
    const isPlain = value && value.length <= MAX_SCOPE_LENGTH && redactText(value) === value
    return isPlain && others.length === 0 && !(test === 'host' && /[*?]/.test(value))
      ? { arg, test, value }
      : null
  }
  return undefined
}

export async function openExaminer({
  store,
  home,
  provenance,
  pins,
  payments,
  known,
}: Parts): Promise<Examiner> {
  const seen = new Set((await store.scan({ prefix: 'seen/' }, v.number())).map(([key]) => key))
  const seenKey = (value: string): string => digestOf(recipientKey(value)).slice(0, 32)

  function evidenceFor({ values, recipients }: ClassifiedCall, session: Session): Evidence {
    const evidence = withSessionLabels(abridged(provenance.trace(values)), values, session)
    const isRecipient = new Set(recipients)
    for (const [name, origin] of Object.entries(evidence.origins)) {
      const value = values[name] ?? ''
      if (isRecipient.has(value)) origin.near = known.nearOf(value, origin)
    }
    return evidence
  }

  function classify(settings: Settings, { server, tool, args, wallet }: ToolCall) {
    const annotations = hintsOf(pins.definitionOf(server, tool))
    const policy = wallet ? settings.walletPolicy : settings.policy
    return { annotations, policy, classified: classifyCall(policy, { server, tool, annotations, args }) }
  }

  function examine({ settings, session, folders }: Caller, call: ToolCall): Finding {
    const { server, tool } = call
    const { annotations, policy, classified } = classify(settings, call)
    const { recipients, values, sinks, subjects } = classified
    const evidence = classified.judged ? evidenceFor(classified, session) : undefined
    const fresh = new Set<string>()

    function decide(within: Session) {
      const { findFor, recorded } = createFindings({
        session: within,
        policy,
        provenance,
        evidence,
        folders,
        home,
      })
      const firstSeen = (value: string): boolean => !seen.has(seenKey(value)) && !!fresh.add(value)
      const violations = decideCall(classified, evidence, {
        firstSeen,
        findFor,
        allowances: within.allowances,
      })
      return { violations, recorded }
    }

    const { violations, recorded } = decide(session)
    // The wallet applies the limits to its own money itself.
    const paying = call.wallet ? undefined : subjects.find(({ subject }) => subject.sinks.includes('pay'))
    const payment = paying && paymentOf(paying.subject)
    if (payment) violations.push(...payments.check(policy, payment, call.agent))
    for (const violation of violations) violation.message = redactText(violation.message)
    const touchesKeys = Object.values(recorded).some(
      (words) => words.includes('secret') || words.includes('protected'),
    )
    const isGrave =
      call.wallet === true || touchesKeys || sinks.includes('pay') || sinks.includes('credentials')

    function offer(): ReturnType<Finding['offer']> {
      const scope = subjects[0] && scopeOf(subjects[0].subject)
      // A rule reads "*" and "?" in a name as a pattern.
      if (isGrave || scope === null || /[*?]/.test(server + tool)) return {}
      const allowed = { ...session, allowances: [compileRule(allowanceFor({ server, tool, scope }))] }
      if (decide({ ...allowed, recipients: new Set() }).violations.length === 0)
        return { lasting: ['session', 'always'], scope }
      const trusting = { ...allowed, recipients: new Set(scope ? [recipientKey(scope.value)] : []) }
      return decide(trusting).violations.length === 0 ? { lasting: ['session'], scope } : {}
    }

    return {
      call,
      annotations,
      recipients,
      values,
      evidence,
      findings: recorded,
      firstSeen: [...fresh],
      payment,
      violations,
      isGrave,
      offer,
    }
  }

  return {
    examine,
    isPlainRead(settings, call) {
      const { acts, judged } = classify(settings, call).classified
      return !acts && !judged
    },
    passed(id, { call, firstSeen, payment }) {
      if (payment) payments.add(id, payment, call.agent)
      for (const key of firstSeen.slice(0, MAX_SEEN - seen.size).map(seenKey)) {
        seen.add(key)
        store.put(`seen/${key}`, Date.now())
      }
    },
  }
}
