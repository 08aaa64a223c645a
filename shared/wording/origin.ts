// Where a value came from and what it resembles, as approvals and explanations say it.
import type { Label, Near, NearKind } from '../messages/origin.ts'

const LABELS: Record<Label, string> = {
  user: 'came from you',
  'trusted-tool': 'came from a trusted tool',
  untrusted: 'came from content that anyone could have written',
  unknown: 'was not seen in anything that the agent read through the gate',
}

const LIKENESSES: Record<NearKind, string> = {
  'address-poisoning': 'Made to look like',
  confusable: 'Spelled to look like',
  'zero-width': 'Hidden characters set it apart from',
  split: 'Pieced together from',
  'same-host': 'On the same host as',
}

const VALUES = new Map([
  ['to', 'the recipient'],
  ['amount', 'the amount'],
])

/** Such as "The recipient and the amount came from you." */
export function describeOrigin(names: string[], label: Label): string {
  const values = names.map((name) => VALUES.get(name) ?? `the "${name}" field`)
  return `T${new Intl.ListFormat('en').format(values).slice(1)} ${LABELS[label]}.`
}

export const describeLikeness = ({ kind, value, name }: Near): string =>
  `${LIKENESSES[kind]} ${name ?? value}`
