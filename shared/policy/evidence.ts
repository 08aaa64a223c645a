// Whether the wallet's decision on a payment can depend on what the agent has read.
import { type CompiledPolicy, conditionsIn, findContact, isListed, isVouched } from './compile.ts'
import type { Condition, Rule } from './document.ts'
import { EFFECTS } from './effect.ts'
import { TRAITS } from './traits.ts'

const GATES_SINKS: readonly string[] = [...EFFECTS, ...TRAITS]

const testsEvidence = ({ provenance, near, chosen_by, session_tainted }: Condition): boolean =>
  [provenance, near, chosen_by, session_tainted].some((test) => test !== undefined)

/** It errs on the side of yes: it knows only rules that exempt a list of recipients, as the templates' do. */
export function needsEvidence(compiled: CompiledPolicy, to: string): boolean {
  const address = findContact(compiled, to)?.address
  if (address === undefined || !isVouched(compiled, address)) return true
  const exempts = ({ not: { arg, in_list, ...other } = {} }: Condition): boolean =>
    arg === 'to' &&
    in_list !== undefined &&
    Object.keys(other).length === 0 &&
    isListed(compiled, in_list, address)
  const isIndifferent = ({ match, when }: Rule): boolean =>
    match.sink?.every((sink) => GATES_SINKS.includes(sink)) ||
    !conditionsIn(when).some(testsEvidence) ||
    (when?.all ?? []).some(exempts)
  return !compiled.rules.every(isIndifferent)
}
