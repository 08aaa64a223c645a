import { PurserError } from '../errors.ts'
import type { Evidence, Near, Origin } from '../messages/origin.ts'
import { parseAmount } from '../money/amount.ts'
import { canonicalSymbol } from '../money/assets.ts'
import type { Violation } from '../money/proposal.ts'
import { quote } from '../wording/text.ts'
import { type CompiledPolicy, type CompiledRule, findContact, isListed, lookalikesOf } from './compile.ts'
import type { Condition } from './document.ts'
import { matchesGlob, matchesTool } from './glob.ts'
import { recipientKey } from './recipient.ts'
import { hostOf, isUnder } from './roles.ts'

const MAX_COMBINATIONS = 100_000

/** One value of an argument. `name` is its key in `Evidence.origins`. */
export interface Argument {
  name: string
  value: string
}

export interface Target {
  server: string
  tool: string
  sinks: readonly string[]
}

/** The tests that need the session's prompts and readings, which only the gate has. */
export type SessionTest = 'prompt' | 'chosen_by' | 'carries' | 'file'

/** Gives the words for which a test holds, or nothing if that is not known. `prompt` has no argument. */
export type Find = (test: SessionTest, arg?: string, argument?: Argument) => readonly string[] | undefined

/** What rules judge: one of the wallet's actions, or a call to another server's tool. */
export interface Subject extends Target {
  /** The values of an argument, as a rule names it. A list of recipients has several. */
  valuesOf(arg: string): readonly Argument[]
  firstSeen(value: string): boolean
  find?: Find
  /** The `allow` rules that the owner gave for this session. */
  allowances?: readonly CompiledRule[]
}

interface Trial {
  compiled: CompiledPolicy
  subject: Subject
  evidence?: Evidence
  rule: CompiledRule
  /** The one value of each argument that the condition is being tried on. */
  bound: Map<string, Argument>
  near?: Near
}

export function matchesRule({ match }: CompiledRule, { server, tool, sinks }: Target): boolean {
  if (match.sink && !match.sink.some((sink) => sinks.includes(sink))) return false
  return matchesTool(match, server, tool)
}

function amountOf(text: string): bigint | undefined {
  return /^\s*(?=\.?\d)\d{0,30}(\.\d{0,18})?\s*$/.test(text) ? parseAmount(text) : undefined
}

function equal(a: string, b: string): boolean {
  const amount = amountOf(a)
  return amount === undefined ? recipientKey(a) === recipientKey(b) : amount === amountOf(b)
}

/** A symbol may be given by another of its names, and a recipient by its name on a list. */
function equalAs(arg: string, wanted: string, value: string, compiled: CompiledPolicy): boolean {
  if (equal(wanted, value)) return true
  if (arg === 'symbol' || arg === 'toSymbol') return canonicalSymbol(wanted) === canonicalSymbol(value)
  const contact = arg === 'to' ? findContact(compiled, wanted) : undefined
  return contact !== undefined && equal(contact.address, value)
}

/** Without a session, a prompt chooses nothing: that is how it never vouches for the wallet's recipients. */
const chooserOf = (origin?: Origin): string => (origin?.label === 'untrusted' ? 'content' : 'agent')

function passesSessionTests(tests: Condition, arg: string, argument: Argument, trial: Trial): boolean {
  const { chosen_by, carries, file } = tests
  const has = (test: SessionTest, wanted?: readonly string[], otherwise: string[] = []): boolean =>
    !wanted || (trial.subject.find?.(test, arg, argument) ?? otherwise).some((word) => wanted.includes(word))
  const chooser = chooserOf(trial.evidence?.origins[argument.name])
  return has('file', file) && has('chosen_by', chosen_by, [chooser]) && has('carries', carries)
}

/** `helps` is the outcome of this test that makes the rule fire: it is false under a `not`. */
function passesTests(tests: Condition, arg: string, trial: Trial, helps: boolean): boolean {
  const { provenance, near, in_list, equals, glob, first_seen, amount_gt, present, host, under } = tests
  const argument = trial.bound.get(arg)
  if (!argument) {
    if (present !== undefined) return !present
    // With no recipient, neither a test on it nor that test's opposite fires a rule.
    return arg === 'to' && !helps
  }
  const { name, value } = argument
  const origin = trial.evidence?.origins[name]
  if (present === false) return false
  if (provenance && !provenance.label.includes(origin?.label ?? 'unknown')) return false
  if (in_list !== undefined && !isListed(trial.compiled, in_list, value)) return false
  if (equals !== undefined && !equalAs(arg, equals, value, trial.compiled)) return false
  if (glob !== undefined && !matchesGlob(glob, value)) return false
  if (host !== undefined && !matchesGlob(host.replace(/^www\./i, ''), hostOf(value) ?? '')) return false
  if (under !== undefined && !isUnder(under, value)) return false
  if (!passesSessionTests(tests, arg, argument, trial)) return false
  if (first_seen !== undefined && trial.subject.firstSeen(value) !== first_seen) return false
  if (near) {
    const found = lookalikesOf(trial.compiled, value, origin?.near).find(({ kind }) => near.includes(kind))
    if (!found) return false
    if (helps) trial.near = found
  }
  if (amount_gt === undefined) return true
  const amount = amountOf(value)
  // An amount that cannot be read, such as 1e9, goes whichever way is stricter.
  if (amount === undefined) return helps === (trial.rule.action !== 'allow')
  return amount > parseAmount(amount_gt)
}

function holds(condition: Condition, trial: Trial, helps: boolean): boolean {
  const { arg, all, any, not, session_tainted, prompt } = condition
  if (prompt && !prompt.some((fit) => (trial.subject.find?.('prompt') ?? ['unknown']).includes(fit)))
    return false
  if (session_tainted !== undefined && session_tainted !== (trial.evidence?.sessionTainted ?? false))
    return false
  if (arg !== undefined && !passesTests(condition, arg, trial, helps)) return false
  if (all && !all.every((each) => holds(each, trial, helps))) return false
  if (any && !any.some((each) => holds(each, trial, helps))) return false
  return !not || !holds(not, trial, !helps)
}

/** One bad value fires an `ask` or a `block`; an `allow` needs every value to be good. */
function fires(trial: Trial, at = 0, combinations = 1): boolean {
  const { rule, subject, bound } = trial
  const arg = rule.args[at]
  if (arg === undefined) {
    trial.near = undefined
    return !rule.when || holds(rule.when, trial, true)
  }
  const values = subject.valuesOf(arg)
  if (values.length === 0) return fires(trial, at + 1, combinations)
  if (combinations * values.length > MAX_COMBINATIONS) {
    const message = `The call has too many values for the rule ${quote(rule.id)} to judge.`
    throw new PurserError('too_large', message, 'Split it into smaller calls.')
  }
  const firesWith = (value: Argument): boolean => {
    bound.set(arg, value)
    return fires(trial, at + 1, combinations * values.length)
  }
  return rule.action === 'allow' ? values.every(firesWith) : values.some(firesWith)
}

/** The violations of the rules that fire. Without evidence every value's origin is `unknown`. */
export function applyRules(compiled: CompiledPolicy, subject: Subject, evidence?: Evidence): Violation[] {
  const fired: Trial[] = []
  for (const rule of subject.allowances ? [...compiled.rules, ...subject.allowances] : compiled.rules) {
    if (!matchesRule(rule, subject)) continue
    const trial: Trial = { compiled, subject, evidence, rule, bound: new Map(), near: undefined }
    if (fires(trial)) fired.push(trial)
  }
  const allowed = fired.some(({ rule }) => rule.action === 'allow')
  return fired.flatMap(({ rule: { id, action, reason, description, unless_allowed }, near }) => {
    if (action === 'allow' || (allowed && unless_allowed)) return []
    const message = reason ?? description ?? `The rule ${quote(id)} applies.`
    return { rule: id, message, decision: action, ...(near && { near }) }
  })
}

export const byPolicy = (violation: Violation): Violation => ({ ...violation, byPolicy: true })

/** The violations of both judgements, each once. */
export function stricter(first: Violation[], second: Violation[]): Violation[] {
  const isNew = ({ rule, decision }: Violation): boolean =>
    !first.some((each) => each.rule === rule && each.decision === decision)
  return [...first, ...second.filter(isNew)]
}
