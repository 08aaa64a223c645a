// What a search can find an entry by.
import type { LedgerFilter } from '../../../shared/messages/gate-api.ts'
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'

/** The index holds each word's beginnings of these lengths. */
const PREFIX_LENGTHS = [1, 2, 3, 4, 5, 6, 8, 12, 20]
/** From this length on, digits also find the address or hash that has them after its "0x". */
const MIN_BARE_HEX = 6
const MAX_FIELD_LENGTH = 2000

/** Letters with a stroke, and ligatures, which Unicode does not take apart. */
const PLAIN: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ð: 'd', ı: 'i', ß: 'ss', æ: 'ae', œ: 'oe' }

/** In lower case and without accents. A script that has no spaces counts each character as a word. */
function wordsIn(text: string): string[] {
  if (!/[^ -~]/.test(text)) return text.toLowerCase().match(/[a-z\d]+/g) ?? []
  const plain = text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, '')
    .replace(/[øłđðıßæœ]/g, (letter) => PLAIN[letter] ?? letter)
    .replace(/[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]/gu, ' $& ')
  return plain.match(/[\p{L}\p{N}]+/gu) ?? []
}

function wordsOf({ id, summary, proposal, data = {} }: LedgerEntry): string[] {
  const fields = [
    id,
    summary,
    ...Object.values(data),
    proposal?.agent,
    proposal?.action.to,
    proposal?.action.details?.url,
    proposal?.txHash,
    proposal?.reason,
    proposal?.reference,
    (proposal?.approval ?? data.approved) && 'approved',
  ]
  return wordsIn(
    fields.filter((field) => typeof field === 'string' && field.length <= MAX_FIELD_LENGTH).join(' '),
  )
}

/** What is matched whole. No word has a colon, so text cannot pass for one of these. */
function labelsOf({ id, type, proposal, data }: LedgerEntry): string[] {
  const agent = String(proposal?.agent ?? data?.agent ?? '').toLowerCase()
  const ofProposal = proposal ? [idTerm(id), `action:${proposal.action.type}`] : []
  return [`type:${type}`, `type:${type.split('.')[0]}`, `agent:${agent}`, ...ofProposal]
}

export const idTerm = (id: string): string => `id:${id}`

function prefixesOf(word: string): string[] {
  const bare = word.replace(/^0x/, '')
  return PREFIX_LENGTHS.filter((length) => length <= bare.length).map((length) => bare.slice(0, length))
}

export function termsOf(entries: LedgerEntry[]): Set<string> {
  const words = new Set(entries.flatMap(wordsOf))
  return new Set([...entries.flatMap(labelsOf), ...[...words].flatMap(prefixesOf)])
}

export interface Matcher {
  /** Terms that each matching entry has. */
  terms: string[]
  since: number
  until: number
  matches(entry: LedgerEntry): boolean
}

export function matcherOf(filter: LedgerFilter): Matcher {
  const { text = '', type, agent, action, since = 0, until = Number.POSITIVE_INFINITY } = filter
  const labels = Object.entries({ type, agent: agent?.toLowerCase(), action }).flatMap(([name, value]) =>
    value ? `${name}:${value}` : [],
  )
  const starts = wordsIn(text)
  const begins = (word: string, start: string): boolean =>
    word.startsWith(start) ||
    (start.length >= MIN_BARE_HEX && !start.startsWith('0x') && word.startsWith(`0x${start}`))
  return {
    since,
    until,
    // "0" also begins "0x…", which the index holds without those two characters.
    terms: [...labels, ...starts.filter((start) => start !== '0').flatMap(prefixesOf)],
    matches(entry) {
      if (entry.at < since || entry.at >= until) return false
      const own = labelsOf(entry)
      if (!labels.every((label) => own.includes(label))) return false
      const words = starts.length > 0 ? wordsOf(entry) : []
      return starts.every((start) => words.some((word) => begins(word, start)))
    },
  }
}
