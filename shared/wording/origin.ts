// Where a value came from and what it resembles, as approvals and explanations say it.

import type { Evidence, Label, Near, NearKind, Origin, Source } from '../messages/origin.ts'
import type { Action } from '../money/proposal.ts'
import { OWNER } from '../money/proposal.ts'

const LABELS: Record<Label, string> = {
  user: 'came from you',
  'trusted-tool': 'came from a trusted tool',
  untrusted: 'came from content that anyone could have written',
  // The agent may still have read it: in a picture, in an encoding, or from a server outside the gate.
  unknown: 'could not be traced to anything that the agent read through the gate',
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

/** Two stretches of text that share less than this are taken for different places. */
const MIN_OVERLAP = 16
const GAP = '…'

export const describeLikeness = ({ kind, value, name }: Near): string =>
  `${LIKENESSES[kind]} ${name ?? value}`

/** One stretch that holds both, if `second` begins inside `first`. */
function joined(first: string, second: string): string | undefined {
  if (first.includes(second)) return first
  const start = second.slice(0, MIN_OVERLAP)
  for (let at = first.indexOf(start); at >= 0; at = first.indexOf(start, at + 1)) {
    if (second.startsWith(first.slice(at))) return first.slice(0, at) + second
  }
  return undefined
}

/** Excerpts of one result as a single one, in which what they share stands once. */
function mergeExcerpts(excerpts: string[]): string {
  if (new Set(excerpts).size === 1) return excerpts[0] ?? ''
  const stretches: string[] = []
  for (const piece of excerpts.flatMap((excerpt) => excerpt.split(GAP))) {
    let stretch = piece.trim()
    let place = stretches.length
    for (let at = place - 1; at >= 0 && stretch; at--) {
      const other = stretches[at] ?? ''
      const both = joined(other, stretch) ?? joined(stretch, other)
      if (both === undefined) continue
      stretches.splice(at, 1)
      stretch = both
      place = at
    }
    if (stretch) stretches.splice(place, 0, stretch)
  }
  const before = excerpts.every((excerpt) => excerpt.startsWith(GAP)) ? GAP : ''
  const after = excerpts.every((excerpt) => excerpt.endsWith(GAP)) ? GAP : ''
  return before + stretches.join(` ${GAP} `) + after
}

/** The values of a call that were read in one place. */
export interface Finding {
  /** Such as "The recipient and the amount came from you." */
  sentence: string
  label: Label
  source?: Source
  origins: [name: string, origin: Origin][]
}

function sentenceOf(names: string[], label: Label, toName?: string): string {
  // A name is not looked for, so an agent that pays by name may well have read it.
  if (label === 'unknown' && toName !== undefined && names[0] === 'to')
    return `The recipient is ${toName}, whose address is on your own list.`
  const values = names.map((name) => VALUES.get(name) ?? `the "${name}" field`)
  return `T${new Intl.ListFormat('en').format(values).slice(1)} ${LABELS[label]}.`
}

/** What is worth saying about a decision's values. */
export function findingsOf({ evidence, action }: { evidence?: Evidence; action?: Action }): Finding[] {
  const groups = new Map<string, Omit<Finding, 'sentence'>>()
  for (const [name, origin] of Object.entries(evidence?.origins ?? {})) {
    const { label, near, source } = origin
    if (name !== 'to' && label === 'unknown' && near.length === 0) continue
    const key = JSON.stringify([label, source ? { ...source, excerpt: '' } : name])
    const group = groups.get(key) ?? { label, source, origins: [] }
    group.origins.push([name, origin])
    groups.set(key, group)
  }
  return [...groups.values()].map(({ label, source, origins }) => {
    const names = origins.map(([name]) => name)
    const excerpt = mergeExcerpts(origins.map(([, origin]) => origin.source?.excerpt ?? ''))
    const sentence = sentenceOf(names, label, action?.toName)
    return { sentence, label, origins, source: source && { ...source, excerpt } }
  })
}

/** Whose words a proposal's `reason` is. For a deal, the wallet fills it with the listing's title. */
export function describeReason({ action, agent }: { action?: Action; agent?: string }): string {
  if (action?.type === 'deal') return 'The listing, as its creator named it'
  return agent === OWNER ? 'Your own reason' : "The agent's own words, which nothing has checked"
}
