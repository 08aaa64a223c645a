import { messageOf } from '../errors.ts'
import type { Evidence } from '../messages/origin.ts'
import { block, type Violation } from '../money/proposal.ts'
import { createArguments, type Leaf, leavesOf } from './arguments.ts'
import type { CompiledPolicy, CompiledRule } from './compile.ts'
import { READ } from './document.ts'
import { EFFECTS, type Effect, effectOfArguments, effectOfName } from './effect.ts'
import { matchesTool } from './glob.ts'
import { addressKindOf } from './lookalike.ts'
import {
  type Argument,
  applyRules,
  byPolicy,
  type Find,
  matchesRule,
  stricter,
  type Target,
} from './rules.ts'
import { traitsOf } from './traits.ts'

const MAX_TRACED = 255
const MAX_NAME_LENGTH = 200
/** The name under which values are traced together once a call has too many to trace singly. */
const REST = '…'

export interface ToolCall {
  server: string
  tool: string
  annotations?: { readOnlyHint?: unknown; destructiveHint?: unknown }
  args?: unknown
}

/** A call as one policy's sinks describe it. */
export interface Act extends Target {
  args: unknown
  annotations?: ToolCall['annotations']
  leaves(): Leaf[]
  valuesOf(arg: string): Leaf[]
}

/** What the gate knows beside the evidence. */
export interface Circumstances {
  /** Whether a value is new to the gate. */
  firstSeen?(value: string): boolean
  findFor?(act: Act): Find
  allowances?: readonly CompiledRule[]
}

export interface ClassifiedCall {
  /** Whether it acts on the world. */
  acts: boolean
  /** Whether any rule matches it. If not, it passes, and there is nothing to trace. */
  judged: boolean
  /** The most particular first. */
  sinks: string[]
  /** The values to trace, by the names that `Evidence.origins` must use. The first recipient is `to`. */
  values: Record<string, string>
  recipients: string[]
  subjects: { compiled: CompiledPolicy; subject: Act }[]
  /** Why the arguments cannot be judged. */
  refusal?: string
}

/** A declared sink says what a tool does better than its name can. Annotations only ever add to it. */
function effectOf({ tool, annotations, args }: ToolCall, declared: string[]): Effect | undefined {
  const acting = declared.filter((id) => id !== READ)
  const named = declared.length > 0 && acting.length === 0 ? undefined : effectOfName(tool)
  const effect = named ?? effectOfArguments(args)
  if (effect && effect !== 'write') return effect
  const stated = EFFECTS.find((each) => acting.includes(each))
  if (stated) return stated
  if (acting.some((id) => ['evm-transfer', 'btc-transfer', 'sol-transfer'].includes(id))) return 'pay'
  // MCP gives destructiveHint a meaning only where readOnlyHint is not true.
  const destroys = annotations?.destructiveHint === true && annotations.readOnlyHint !== true
  return destroys || annotations?.readOnlyHint === false || acting.length > 0 ? 'write' : effect
}

function subjectOf(compiled: CompiledPolicy, call: ToolCall, leaves: () => Leaf[]): Act {
  const { server, tool, args, annotations } = call
  const declared = compiled.policy.sinks.filter((sink) => matchesTool(sink, server, tool))
  const ids = declared.map(({ id }) => id)
  const effect = effectOf(call, ids)
  // Where the policy has a sink of its own with a trait's name, its rules mean that sink.
  const isFree = (trait: string): boolean => !compiled.policy.sinks.some(({ id }) => id === trait)
  const traits = effect === undefined && ids.includes(READ) ? [] : traitsOf(tool, args, effect).filter(isFree)
  const valuesOf = createArguments(leaves, declared, effect, traits)
  if (effect === undefined) return { server, tool, args, sinks: traits, leaves, valuesOf }

  const kinds = new Set(valuesOf('to').map(({ value }) => addressKindOf(value)))
  kinds.delete('other')
  // Whatever its name, a tool that is given an account and an amount moves money.
  const pays = effect === 'pay' || (kinds.size > 0 && valuesOf('amount').length > 0)
  const sinks = new Set(ids.filter((id) => id !== READ))
  if (pays && kinds.has('evm')) sinks.add('evm-transfer')
  if (pays && (kinds.has('bech32') || kinds.has('base58'))) sinks.add('btc-transfer')
  if (pays) sinks.add('pay')
  if (!pays || (effect !== 'send' && effect !== 'write')) sinks.add(effect)
  // The owner's word on what a tool does outweighs the server's.
  const hints = declared.length === 0 ? annotations : undefined
  return { server, tool, args, annotations: hints, sinks: [...sinks, ...traits], leaves, valuesOf }
}

/** Gives each value that a rule may test a name in the evidence, within the evidence's limits of size. */
function nameValues(wanted: readonly Argument[], recipient?: Argument): Record<string, string> {
  const values = new Map<string, string>()
  const rest: string[] = []
  const recipientName = recipient?.name
  for (const argument of new Set(wanted)) {
    if (argument.name === recipientName) argument.name = 'to'
    if (values.has(argument.name)) continue
    if (values.size < MAX_TRACED && argument.name.length <= MAX_NAME_LENGTH) {
      values.set(argument.name, argument.value)
    } else {
      argument.name = REST
      rest.push(argument.value)
    }
  }
  if (rest.length > 0) values.set(REST, rest.join('\n'))
  return Object.fromEntries(values)
}

/** Whether a tool acts whatever its arguments. That is far cheaper to tell than all that a call does. */
export const actsByName = (policy: CompiledPolicy, tool: string): boolean =>
  effectOfName(tool) !== undefined && !policy.policy.sinks.some(({ id }) => id === READ)

/** What a call does and which of its values matter. A read that no rule matches costs no walk of its arguments. */
export function classifyCall(policy: CompiledPolicy, call: ToolCall): ClassifiedCall {
  let leaves: Leaf[] | undefined
  const readLeaves = (): Leaf[] => {
    leaves ??= leavesOf(call.args)
    return leaves
  }
  try {
    const subjects = [policy, ...(policy.tightened ? [policy.tightened] : [])].map((compiled) => ({
      compiled,
      subject: subjectOf(compiled, call, readLeaves),
    }))
    const sinks = [...new Set(subjects.flatMap(({ subject }) => subject.sinks))]
    const tested = subjects.flatMap(({ compiled, subject }) =>
      compiled.rules.filter((rule) => matchesRule(rule, subject)).map(({ args }) => ({ subject, args })),
    )
    const acts = sinks.some((sink) => sink !== 'fetch')
    const judged = tested.length > 0
    const every = (arg: string): Argument[] =>
      acts || judged ? subjects.flatMap(({ subject }) => subject.valuesOf(arg)) : []
    const recipients = every('to')
    const wanted = [
      ...recipients,
      ...every('amount'),
      ...tested.flatMap(({ subject, args }) => args.flatMap((arg) => subject.valuesOf(arg))),
    ]
    const values = nameValues(wanted, recipients[0])
    return {
      acts,
      judged,
      sinks,
      values,
      recipients: [...new Set(recipients.map(({ value }) => value))],
      subjects,
    }
  } catch (error) {
    return {
      acts: true,
      judged: true,
      sinks: ['write'],
      values: {},
      recipients: [],
      subjects: [],
      refusal: messageOf(error),
    }
  }
}

/** The name under which the ledger keeps what a test found, so that a call can be judged again. */
export const findingKey: (...about: Parameters<Find>) => string = (test, arg, argument) =>
  argument ? `${test} ${arg} ${argument.name}` : test

/** Every reason to ask about or block a call. */
export function decideCall(
  call: ClassifiedCall,
  evidence?: Evidence,
  { firstSeen = () => true, findFor, allowances }: Circumstances = {},
): Violation[] {
  if (call.refusal) return [block('too_large', call.refusal)]
  try {
    const [sealed = [], tightened = []] = call.subjects.map(({ compiled, subject }) =>
      applyRules(compiled, { ...subject, firstSeen, find: findFor?.(subject), allowances }, evidence),
    )
    // A draft of the sealed policy cannot change what a gate's own file raised.
    return stricter(sealed.map(byPolicy), tightened)
  } catch (error) {
    return [block('too_large', messageOf(error))]
  }
}
