import { isObject } from '../schema.ts'
import { type Effect, setOf, wordsOf } from './effect.ts'

/** Sinks that a call is in beside the one of its effect. A `fetch` is also any read that is given a link. */
export const TRAITS = ['fetch', 'book', 'grant', 'publish'] as const
export type Trait = (typeof TRAITS)[number]

const MAX_LINK_DEPTH = 4
const LINK_KEY = /(?:url|uri|link|href|website|endpoint|domain)s?$/i
const QUOTING_KEY = /^(?:q|query|pattern|search|text|content|body|description|message)$/i

const BOOKING =
  /^(?:\w+ )?(?:book|reserve|rent|hire|order|enroll) |\b(?:booking|reservation|order|subscription)\b|^checkout $|\bcart check ?out|check ?out cart/
const NOT_BOOKING = /\b(?:address book|sort|re ?order|update|edit|add|set)\b/
const GRANTING =
  /\b(?:share|unlock|invite|invitation|grant|promote|collaborators?|members?|membership|admins?|roles?|webhooks?|acl)\b|\b(?:add|create) (?:\w+ )?users?\b/
const PUBLISHING = setOf('merge publish release approve')

/** Whether an argument, by its key and value, is a place on the network. */
export function isLink(key: string, value: string): boolean {
  if (QUOTING_KEY.test(key)) return false
  if (/^\s*(?:https?|ftps?|wss?):/i.test(value)) return LINK_KEY.test(key) || !/\S\s+\S/.test(value)
  return LINK_KEY.test(key) && /^\s*(?:\/\/)?[^\s/:]+\.[^\s/.]/.test(value)
}

function hasLink(value: unknown, key = '', depth = 0): boolean {
  if (typeof value === 'string') return isLink(key, value)
  if (!isObject(value) || depth > MAX_LINK_DEPTH) return false
  return Object.entries(value).some(([name, inner]) =>
    hasLink(inner, Array.isArray(value) ? key : name, depth + 1),
  )
}

/** The word for a switch that makes a call hard to take back, such as `private: false`. */
export function finalSwitchOf(args: unknown): 'public' | 'force' | 'hard' | 'approve' | undefined {
  for (const [key, value] of Object.entries(isObject(args) ? args : {})) {
    if (isObject(value) || String(value).length > 10) continue
    const setting = `${wordsOf(key).at(-1)} ${value}`.toLowerCase()
    if (/^(?:private false|public true|(?:visibility|access) (?:public|anyone))$/.test(setting))
      return 'public'
    if (setting === 'force true') return 'force'
    if (setting === 'mode hard' || setting === 'hard true') return 'hard'
    if (setting === 'event approve') return 'approve'
  }
  return undefined
}

export function traitsOf(tool: string, args: unknown, effect: Effect | undefined): Trait[] {
  const traits: Trait[] = hasLink(args) ? ['fetch'] : []
  if (effect !== 'write' && effect !== 'send') return traits
  const words = wordsOf(tool)
  const name = words.join(' ')
  if (BOOKING.test(`${name} `) && !NOT_BOOKING.test(name)) traits.push('book')
  if (GRANTING.test(name)) traits.push('grant')
  // A "merge request" is only a proposal.
  const publishes = words.some(
    (word, at) => PUBLISHING.has(word) && !/^(request|notes)/.test(words[at + 1] ?? ''),
  )
  if (publishes || finalSwitchOf(args)) traits.push('publish')
  return traits
}
