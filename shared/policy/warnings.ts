import type { Draft } from '../config/sealed.ts'
import { describeContact } from '../wording/policy.ts'
import { visible } from '../wording/text.ts'
import { findIneffective } from './ineffective.ts'
import { nearCopiesAmong } from './lookalike.ts'
import { recipientListsIn } from './references.ts'

const MAX_WARNINGS = 20

/**
 * What the owner should know before sealing a valid policy: recipients that are near copies of each other,
 * and mistakes that pass only because the sealed policy has them too.
 */
export function warningsOf({ policy, settings }: Omit<Draft, 'text'>, agents?: readonly string[]): string[] {
  const recipients = [...recipientListsIn(policy)].flatMap((list) => policy.lists[list] ?? [])
  const warnings = nearCopiesAmong(recipients, MAX_WARNINGS).map(
    ([first, second]) =>
      `${describeContact(second)} is a near copy of ${describeContact(first)}, as in address poisoning. ` +
      'A listed address is never refused as a lookalike, so check both with their owners.',
  )
  findIneffective(policy, { chains: settings.chains, agents }, (_path, message) => warnings.push(message))
  return [...new Set(warnings)].slice(0, 2 * MAX_WARNINGS).map(visible)
}
