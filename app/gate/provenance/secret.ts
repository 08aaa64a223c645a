import { wordlist } from '@scure/bip39/wordlists/english.js'
import { isEvmAddress } from '../../../shared/families/evm/address.ts'

export interface Span {
  start: number
  end: number
}

export const REDACTED = '[redacted]'
const MAX_DEPTH = 100
const LONGEST_NAME = 24
const PHRASE_WORDS = 12

const NAMES =
  'pass(?:word|wd|phrase|code)s?(?:[_-]?(?:\\d|confirm(?:ation)?))?|secrets?|credentials?|mnemonic|cookies?|' +
  '(?:api|priv(?:ate)?|secret|access|signing|encryption)[_ -]?keys?|(?:seed|recovery)[_ -]?(?:phrase|words)|' +
  '(?:access|refresh|auth|api|bearer|session)[_ -]?token|authorization|' +
  '(?:security|verification|one[_ -]?time|login|2fa)[_ -]?codes?|' +
  '(?:card|passport|social[_ -]?security)[_ -]?number'
const SECRET_NAME = new RegExp(`(?:${NAMES}|(?:^|[_-])(?:pwd|pass|pin|otp|cvv|cvc|ssn))$`, 'i')
// "token" also names a coin and "key" an entry of a map, so these count only with a long random value.
const DOUBTFUL_NAME = /(?:token|seed|^key|[_-]key)$/i
const RANDOM = /^(?=.{0,99}\d)(?=.{0,99}[a-z])[\w.~+/=-]{20}[\w.~+/=-]*$/i

/** A name, then `:`, `=` or a few words such as "is" or "of the user to". */
const NAMED = new RegExp(
  `(?:(${NAMES}|\\bpwd|\\bpin)|token|seed|\\bkey)` +
    `(?:\\\\?["']?[ \\t]{0,8}[:=][ \\t]{0,8}|( (?:[\\w@.-]{1,40} ){0,4}?(?:is|to):? )|(?<=--[\\w-]{1,40}) )`,
  'gi',
)
const NAMED_VALUE =
  /\\"(.{1,2000}?)\\"|"((?:[^"\\\n]|\\.){1,2000})"|'([^'\n]{1,2000})'|`([^`\n]{1,2000})`|(?:(?:bearer|basic|token) )?(\d{4}(?: \d{4,6}){2,3}\b|[^\s"'`]{1,4000})/iy

const DOUBTFUL_VALUE = /\\?["'`]?([\w.~+/-]{20,4000}=?=?)/y

/** Credentials that their shape gives away. */
const SHAPED = new RegExp(
  [
    '-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\\w\\s+/=:,\\\\]{0,16000}(?:-(?!-)[\\w\\s+/=:,\\\\]{0,16000}){0,8}',
    '\\b(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_(?=[^_]{30})|hf_(?=[^_]{30})|AIza)[\\w-]{16,400}',
    '\\bA[KS]IA[A-Z0-9]{16}\\b',
    '\\beyJ[\\w-]{8,400}\\.[\\w-]{8,8000}\\.[\\w-]{0,2000}',
    '\\b[xyztuv]prv[1-9A-HJ-NP-Za-km-z]{100,112}',
    '\\b[5KL9c][1-9A-HJ-NP-Za-km-z]{50,51}\\b',
    '\\b[Bb]earer (?=[a-z]{0,40}[A-Z\\d_.-])[\\w.~+/=-]{8,4000}',
    '://[^\\s/:@]{0,100}:[^\\s/@]{1,200}@',
    '\\b(?:0x)?[0-9a-fA-F]{64}\\b',
  ].join('|'),
  'g',
)
const BYTES_32 = /^(?:0x)?[0-9a-f]{64}$/i
const HASH_WORDS =
  /tx|transaction|hash|digest|sha-?\d|checksum|block|topic|receipt|commit|nonce|salt|root|(?:\b|_)id\b/i
const KEY_WORDS = /key|secret|priv|seed|wallet|signer/i
const HASH_CONTEXT = 48

/**
 * A private key and a transaction hash are both 32 random bytes, so only the words before them can tell
 * them apart. With no such words the bytes count as a key: a lost hash costs less than a stored key.
 */
function isHash(bytes: string, before: string): boolean {
  if (/^(?:0x)?0{16}/.test(bytes)) return true
  const words = before.replace(/([a-z])([A-Z])/g, '$1 $2').split(KEY_WORDS)
  return HASH_WORDS.test(words.at(-1) ?? '')
}

function shapedSecrets(text: string, name: string, spans: Span[]): void {
  let lastHashEnd = Number.NEGATIVE_INFINITY
  for (const { 0: found, index: start } of text.matchAll(SHAPED)) {
    const end = start + found.length
    if (found.startsWith('://')) {
      spans.push({ start: start + found.indexOf(':', 1) + 1, end: end - 1 })
    } else if (BYTES_32.test(found)) {
      const before = text.slice(Math.max(0, start - HASH_CONTEXT), start)
      const continuesList = start - lastHashEnd < 16 && !/[a-z]/i.test(text.slice(lastHashEnd, start))
      if (continuesList || isHash(found, start < HASH_CONTEXT ? `${name} ${before}` : before))
        lastHashEnd = end
      else spans.push({ start, end })
    } else spans.push({ start, end })
  }
}

function namedSecrets(text: string, spans: Span[]): void {
  NAMED.lastIndex = 0
  for (let name = NAMED.exec(text); name; name = NAMED.exec(text)) {
    const [, certain, inProse] = name
    const pattern = certain ? NAMED_VALUE : DOUBTFUL_VALUE
    pattern.lastIndex = NAMED.lastIndex
    const match = pattern.exec(text)
    if (!match) continue
    const bare = match[5]
    const value = bare ?? match.slice(1).find(Boolean) ?? ''
    const start = match.index + match[0].lastIndexOf(value)

    // "The password is wrong" gives none away, unlike "the password is hunter2".
    const isWord = bare && inProse && /^[a-z]+[.,!?]?$/i.test(bare)
    if (!certain) NAMED.lastIndex = Math.max(start, pattern.lastIndex - LONGEST_NAME)
    if (isWord || isEvmAddress(value) || !(certain || RANDOM.test(value))) continue
    // A cookie header and a phrase run to the end of their line.
    const rest = bare && !inProse && /cookie|phrase|mnemonic|words/i.test(certain ?? '')
    const end = start + (rest ? text.slice(start, start + 4000).search(/[\n"]|$/) : value.length)
    spans.push({ start, end })
    NAMED.lastIndex = end
  }
}

const withLetter = (hash: number, letter: number): number => (Math.imul(hash, 131) + letter) & 0x3fffffff
// Hashes, so that ordinary prose is checked without making a string of each word.
const PHRASE_HASHES = new Set(
  wordlist.map((word) => [...word].reduce((hash, letter) => withLetter(hash, letter.charCodeAt(0)), 0)),
)

const isDigit = (text: string, at: number): boolean => text.charCodeAt(at) >= 48 && text.charCodeAt(at) <= 57

/** Twelve or more BIP-39 words in a row, whatever numbers and punctuation stand between them. */
function phrases(text: string, spans: Span[]): void {
  let count = 0
  let start = 0
  let end = 0
  for (let at = 0; at < text.length; at++) {
    const from = at
    let hash = 0
    for (; at < text.length; at++) {
      const letter = text.charCodeAt(at) | 32
      if (letter < 97 || letter > 122) break
      hash = withLetter(hash, letter)
    }
    if (at === from) {
      // The letter of an escape such as \n in JSON text separates words too.
      if (text.charCodeAt(at) === 92) at++
    } else if (PHRASE_HASHES.has(hash) && !isDigit(text, from - 1) && !isDigit(text, at)) {
      if (count++ === 0) start = from
      end = at
      at--
    } else {
      if (count >= PHRASE_WORDS) spans.push({ start, end })
      count = 0
      at--
    }
  }
  if (count >= PHRASE_WORDS) spans.push({ start, end })
}

/** Where the secrets of a text are, in order and without overlaps. `name` is the field that holds it. */
export function secretsIn(text: string, name = '', known: Span[] = []): Span[] {
  const spans = [...known]
  shapedSecrets(text, name, spans)
  namedSecrets(text, spans)
  phrases(text, spans)
  const merged: Span[] = []
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1)
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end)
    else merged.push(span)
  }
  return merged
}

export function replaceSpans(text: string, spans: Span[], replacement: (length: number) => string): string {
  let result = ''
  let at = 0
  for (const { start, end } of spans) {
    result += text.slice(at, start) + replacement(end - start)
    at = end
  }
  return result + text.slice(at)
}

export function redactText(text: string, name = ''): string {
  return replaceSpans(text, secretsIn(text, name), () => REDACTED)
}

/** Whether a field's name says that its value is a secret. */
export function isSecretField(name: string, value: unknown): boolean {
  if (value === null || typeof value === 'boolean') return false
  if (typeof value !== 'string') return SECRET_NAME.test(name)
  return (SECRET_NAME.test(name) || (DOUBTFUL_NAME.test(name) && RANDOM.test(value))) && !isEvmAddress(value)
}

function isPhrase(items: unknown[]): boolean {
  if (items.length < PHRASE_WORDS || !items.every((item) => typeof item === 'string' && item.length < 16)) {
    return false
  }
  const spans: Span[] = []
  phrases(items.join(' '), spans)
  return spans.length > 0
}

function redactField(name: string, value: unknown, depth: number): unknown {
  if (isSecretField(name, value) || depth > MAX_DEPTH) return REDACTED
  if (typeof value === 'string') return redactText(value, name)
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) {
    return isPhrase(value) ? REDACTED : value.map((item) => redactField(name, item, depth + 1))
  }
  // Headers and variables often come as { name, value }.
  const label = 'name' in value ? value.name : 'key' in value ? value.key : undefined
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key.length < 20 ? key : redactText(key),
      redactField(key === 'value' && typeof label === 'string' ? label : key, item, depth + 1),
    ]),
  )
}

/** A copy of a JSON value without its credentials, private keys and recovery phrases. */
export function redact(value: unknown): unknown {
  return redactField('', value, 0)
}
