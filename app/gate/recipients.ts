// Which of a call's recipients the owner is shown.
import type { Evidence } from '../../shared/messages/origin.ts'
import { type CompiledPolicy, isVouched } from '../../shared/policy/compile.ts'
import { redactText } from './provenance/secret.ts'

/** Strangers come first, wherever they stand in the call, and of those the ones from untrusted content. */
export function byDoubt(
  policy: CompiledPolicy,
  recipients: string[],
  values: Record<string, string>,
  evidence?: Evidence,
): string[] {
  const planted = new Set(
    Object.entries(evidence?.origins ?? {}).flatMap(([name, { label }]) =>
      label === 'untrusted' ? [values[name]] : [],
    ),
  )
  const doubt = (recipient: string): number =>
    isVouched(policy, recipient) ? 0 : 1 + Number(planted.has(recipient))
  return recipients.toSorted((a, b) => doubt(b) - doubt(a))
}

/** On a card, `to` is the recipient that it shows. One that has no key of its own goes by its address. */
export function asShown(evidence: Evidence, values: Record<string, string>, shown?: string): Evidence {
  const lead = values.to === shown ? 'to' : Object.keys(values).find((name) => values[name] === shown)
  if (lead === undefined) return evidence
  const nameOf = (name: string): string => {
    if (name === lead) return 'to'
    return name === 'to' || name.includes('~part')
      ? `to: ${redactText(values[name] ?? '').slice(0, 190)}`
      : name
  }
  const origins = Object.entries(evidence.origins).map(([name, origin]) => [nameOf(name), origin])
  return { ...evidence, origins: Object.fromEntries(origins) }
}
