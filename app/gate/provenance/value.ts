import { addressesInText } from '../../../shared/policy/recipient.ts'
import type { Span } from './secret.ts'

/**
 * - address, account, email, link: where money or data can be sent.
 * - host: the host of a link.
 * - code: an identifier or absolute path that chance does not repeat.
 * - name, amount: too common to mean anything inside a longer text.
 */
export type Kind = 'address' | 'account' | 'email' | 'link' | 'host' | 'code' | 'name' | 'amount'

/** A value in a text. `key` is the same for all of its spellings. */
export interface Value extends Span {
  kind: Kind
  key: string
  /** Of an address that is not an EVM's, whose case may matter. */
  spelling?: string
}

export const isDestination = (kind: Kind): boolean => kind !== 'code' && kind !== 'name' && kind !== 'amount'

export const MIN_LENGTH = 6
const MAX_LENGTH = 2000

const IN_WORD = new Uint8Array(128).map((_, code) =>
  Number(/[\w@.:/%+=~#?&-]/.test(String.fromCharCode(code))),
)
const NOT_PROSE = /[\d@_]|[./][a-zA-Z]/g
const DATE = /^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d)(?:t?[\d:.+-]*z?)$/i
const NUMBER = /^\d+(?:\.\d+)?$/
const GROUPED_NUMBER = /\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d{1,3}(?:\.\d{3})*,\d\d?(?![\d,])/y
const CURRENCY_BEFORE = /(?:[$€£¥₿]|\b[A-Z]{3,5}|(?:[Aa]mount|[Tt]otal|[Pp]rice)"?:) ?"?$/
const CURRENCY_AFTER = /^ ?(?:[$€£¥₿]|[A-Z]{3,5}0?\b|dollars|euros|pounds|usd|eth\b|btc\b|sats\b)/
// V8 runs out of stack on a word of megabytes with {6,}, but not with *.
const PIECE = /[a-z0-9]{6}[a-z0-9]*/g
const HEX_RUN = /[0-9a-f]{40}[0-9a-f]*/g
const BITCOIN = /^(?:(?:bc|tb|bcrt)1[02-9ac-hj-np-z]{11,87}|[13mn2][1-9a-z]{25,34})$/
const ACCOUNT = /^(?:[a-z]{2}\d\d(?=(?:[a-z]*\d){4})[a-z0-9]{8,30}|\d{8,34})$/
const EMAIL = /(?<![\w.+%-])[\w.+%-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8}/g
const LINK = /:\/\/(?:[^/@?#]{0,300}@)?(?:www\.)?([a-z0-9.-]{1,253})(?::\d+)?((?:\/[^?#]*)?)/g
const BARE_LINK = /^(www\.)?((?:[a-z0-9-]{1,63}\.){1,8}([a-z]{2,24}))(?::\d+)?(\/[^?#]*)?(?:[?#].*)?$/
// Without a scheme, only its ending tells a host from a file name or a property.
const HOST_ENDING =
  /^(?:com|net|org|io|co|xyz|app|dev|ai|eth|gov|edu|biz|ru|cn|uk|de|fr|top|site|online|example)$/
const GROUPED_ACCOUNT =
  /\b(?:[A-Za-z]{2}\d\d(?:[ \u00a0\u2009\u202f.-][A-Za-z0-9]{4}){2,7}(?:[ \u00a0\u2009\u202f.-][A-Za-z0-9]{1,3})?|(?:[A-Z]{2})?\d{2,12}(?:[ \u00a0-]\d{2,12}){1,8})\b/g

export const isDate = (text: string): boolean => DATE.test(text)

/** The key of a number, however it is padded. */
export function amountKey(number: string): string {
  const [whole = '', fraction = ''] = number.split('.')
  return `$${whole.replace(/^0+/, '')}.${fraction.slice(0, 30).replace(/0+$/, '')}`
}

function addAmount(text: string, number: string, start: number, end: number, values: Value[]): void {
  if (number.length > 40) return
  const key = amountKey(number)
  if (key === '$.') return
  const distinctive =
    /[1-9].*[\d].*[1-9]/.test(key) ||
    CURRENCY_AFTER.test(text.slice(end, end + 9)) ||
    CURRENCY_BEFORE.test(text.slice(Math.max(0, start - 12), start))
  if (distinctive) values.push({ kind: 'amount', key, start, end })
}

function addAddresses(piece: string, start: number, values: Value[]): void {
  for (const { 0: run, index } of piece.matchAll(HEX_RUN)) {
    const add = (at: number) => {
      const digits = run.slice(at, at + 40)
      if (digits.startsWith('0000000000000000')) return
      values.push({
        kind: 'address',
        key: `0x${digits}`,
        start: start + index + at,
        end: start + index + at + 40,
      })
    }
    if (run.length < 64) {
      // Other hex digits may be stuck to either end.
      add(0)
      if (run.length > 40) add(run.length - 40)
    }
    // ABI encoding pads an address to a word of 32 bytes; a selector may come before the words.
    for (let word = run.length % 64; word < run.length; word += 64) {
      if (run.startsWith('000000000000000000000000', word)) add(word + 24)
    }
  }
}

function addPieces(word: string, start: number, values: Value[]): void {
  PIECE.lastIndex = 0
  for (let match = PIECE.exec(word); match; match = PIECE.exec(word)) {
    const key = match[0]
    const from = start + match.index
    if (/^(?:0x)?[0-9a-f]{40}$/.test(key)) {
      values.push({ kind: 'address', key: `0x${key.slice(-40)}`, start: from, end: from + key.length })
      continue
    }
    if (key.length > 40) addAddresses(key, from, values)
    if (key.length > 200 || !/\d/.test(key)) continue
    let kind: Kind = key.length >= 10 ? 'code' : 'name'
    if (ACCOUNT.test(key)) kind = 'account'
    else if (BITCOIN.test(key) && /[g-z]/.test(key)) kind = 'address'
    values.push({ kind, key, start: from, end: from + key.length })
  }
}

function addLink(host: string, path: string, span: Span, values: Value[]): void {
  const page = path.endsWith('/') ? path.slice(0, -1) : path
  values.push({ kind: 'link', key: `//${host}${page}`, ...span }, { kind: 'host', key: host, ...span })
}

function addWord(word: string, start: number, values: Value[]): void {
  const end = start + word.length
  const before = values.length
  if (word.includes('://')) {
    // A link may carry another in its query.
    for (const { 1: host = '', 2: path = '', index } of word.matchAll(LINK)) {
      addLink(host, path, { start: index < 12 ? start : start + index, end }, values)
    }
  } else if (word.includes('.') && word.length <= MAX_LENGTH) {
    const [, www, host = '', ending = '', path = ''] = BARE_LINK.exec(word) ?? []
    if (www || HOST_ENDING.test(ending)) addLink(host, path, { start, end }, values)
  }
  if (word.includes('@')) {
    for (const { 0: key, index } of word.matchAll(EMAIL)) {
      values.push({ kind: 'email', key, start: start + index, end: start + index + key.length })
    }
  }
  if (values.length === before && word.length <= MAX_LENGTH && /[^a-z0-9]/.test(word)) {
    const isCode = word.length >= 10 && /^~?\/.+\/|^(?=.*\d.*\d.*\d)[\w-]+$/.test(word.slice(0, 100))
    values.push({ kind: isCode ? 'code' : 'name', key: word, start, end })
  }
  addPieces(word, start, values)
}

function addGroupedAccounts(text: string, values: Value[]): void {
  GROUPED_ACCOUNT.lastIndex = 0
  for (let match = GROUPED_ACCOUNT.exec(text); match; match = GROUPED_ACCOUNT.exec(text)) {
    if (/^\d{4}-\d\d-\d\d\b|^\d\d-\d\d-\d{4}\b/.test(match[0])) continue
    const groups = match[0].toLowerCase().split(/[^a-z0-9]/)
    const end = match.index + match[0].length
    // A short word or a number after the account looks like one more group.
    for (let dropped = 0; groups.length > 1 && dropped < 4; dropped++) {
      const key = groups.join('')
      if (ACCOUNT.test(key)) values.push({ kind: 'account', key, start: match.index, end })
      const last = groups.pop() ?? ''
      if (/\d/.test(last) && (dropped > 0 || /^\d/.test(key))) break
    }
  }
}

/** These are told by their case, and may hold no digit, so the search for words would not find them. */
function otherChainsAddresses(text: string): Value[] {
  return addressesInText(text)
    .filter(({ kind }) => kind === 'chain')
    .map(({ address, start }) => ({
      kind: 'address',
      key: address.toLowerCase(),
      start,
      end: start + address.length,
    }))
}

const inWord = (text: string, at: number): boolean => IN_WORD[text.charCodeAt(at)] === 1

/** The values that stand plainly in a text. Words of prose, dates and round numbers are not values. */
export function plainValues(text: string): Value[] {
  const values = otherChainsAddresses(text)
  let done = 0
  NOT_PROSE.lastIndex = 0
  while (NOT_PROSE.test(text)) {
    let end = NOT_PROSE.lastIndex
    let start = end - 1
    while (start > done && inWord(text, start - 1)) start--
    while (end < text.length && inWord(text, end)) end++
    GROUPED_NUMBER.lastIndex = start
    const grouped = text[end] === ',' ? GROUPED_NUMBER.exec(text)?.[0] : undefined
    done = grouped ? Math.max(end, start + grouped.length) : end
    NOT_PROSE.lastIndex = done
    if (grouped) {
      const number = /,\d\d?$/.test(grouped) ? grouped.replaceAll('.', '').replace(',', '.') : grouped
      addAmount(text, number.replaceAll(',', ''), start, done, values)
      continue
    }
    while (end > start && '.:?-=#&'.includes(text.charAt(end - 1))) end--
    while (start < end && ':?-=#&+'.includes(text.charAt(start))) start++
    const word = text.slice(start, end).toLowerCase()
    const isNumber = NUMBER.test(word)
    if (isNumber) addAmount(text, word, start, end, values)
    if (word.length >= MIN_LENGTH && !(isNumber && word.includes('.')) && !isDate(word))
      addWord(word, start, values)
  }
  addGroupedAccounts(text, values)
  for (const value of values) {
    if (value.kind === 'address' && !value.key.startsWith('0x'))
      value.spelling = text.slice(value.start, value.end)
  }
  return values
}
