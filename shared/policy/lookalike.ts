import type { Near, NearKind } from '../messages/origin.ts'
import type { Contact } from './document.ts'
import { addressesInUri, type Recipient, type RecipientKind, recipientKey, recipientOf } from './recipient.ts'

const MAX_MATCHES = 16
const MAX_VALUE_LENGTH = 2000

/** Every wallet and bank that shortens an address shows at least its last four characters. */
const SHOWN_TAIL = 4

/** Colleagues share a host and a bank's customers a start, so a list's entries are compared with only so many. */
const MAX_COMPARED = 64

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu
const SEPARATORS = /[\s\-_.,:+'"`]/g

// Cyrillic, Greek and extended Latin letters that are drawn like the ASCII letter under them.
const FOREIGN = 'аАВвсСԁеЕһНіІјЈкКӏМмоОрРԛѕЅТтуУхХԝαΑΒεΕΖΗιΙκΚΜνΝοΟρΡτΤυΥχΧϲıȷɑɡøł×'
const ASCII = 'aabbccdeehhiljjkklmmooppqssttyyxxwaabeezhilkkmvnooppttuyxxcijagolx'
const HOMOGLYPHS = new Map([...FOREIGN].map((letter, at) => [letter, ASCII.charAt(at)]))

export const withoutInvisible = (text: string): string => text.replace(INVISIBLE, '')

function foldedToAscii(text: string): string {
  return withoutInvisible(text.normalize('NFKD'))
    .replace(/\p{M}/gu, '')
    .replace(/\p{Pd}/gu, '-')
    .replace(/\P{ASCII}/gu, (letter) => HOMOGLYPHS.get(letter) ?? letter)
}

/** Maps texts that look alike on a screen to one text, in the manner of Unicode's UTS 39. */
export function skeletonOf(text: string): string {
  return (/^[ -~]*$/.test(text) ? text : foldedToAscii(text))
    .replace(/[I1|]/g, 'l')
    .toLowerCase()
    .replaceAll('0', 'o')
    .replaceAll('rn', 'm')
    .replaceAll('vv', 'w')
}

/** A value with what comparing it needs worked out once. */
interface Shape {
  value: string
  kind: RecipientKind
  key: string
  /** Of the text without invisible characters. */
  plain: Recipient
  /** Absent for a well-formed address that is being looked up, unless its case could disguise it. */
  skeleton?: string
  urlHost?: string
  /** Of a URL or an email address. */
  host?: string
  hostSkeleton?: string
}

function shapeOf(value: string): Shape {
  const recipient = recipientOf(value)
  const { key, kind, format } = recipient
  if (kind !== 'other')
    return { value, kind, key, plain: recipient, skeleton: format?.keepsCase && skeletonOf(key) }
  const shown = withoutInvisible(value).trim()
  const urlHost = /^[a-z][a-z0-9+.-]*:\/\/(?:[^/?#\\]*@)?([^/?#\\:]+)/i.exec(shown)?.[1]
  const host = urlHost ?? /^[^@\s]+@([^@\s]+)$/.exec(shown)?.[1]
  return {
    value,
    kind,
    key,
    plain: recipientOf(shown),
    skeleton: skeletonOf(shown),
    urlHost: urlHost && recipientKey(urlHost),
    host: host && recipientKey(host),
    hostSkeleton: host && skeletonOf(host),
  }
}

/** A value's own shape, and for a URI that of each address in it. */
function shapesOf(value: string): Shape[] {
  const shape = shapeOf(value)
  if (shape.kind !== 'other') return [shape]
  return [
    shape,
    ...addressesInUri(withoutInvisible(value)).map((address) => ({ ...shapeOf(address), value })),
  ]
}

function sharedEnds(a: string, b: string): { head: number; tail: number } {
  const length = Math.min(a.length, b.length)
  let head = 0
  let tail = 0
  while (head < length && a[head] === b[head]) head++
  while (tail < length - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++
  return { head, tail }
}

function poisons(a: Recipient, b: Recipient): boolean {
  if (a.kind !== b.kind || a.kind === 'other' || a.format !== b.format || a.prefix !== b.prefix) return false
  const { head, tail } = sharedEnds(a.body, b.body)
  if (!a.format) {
    // Accounts at one bank share a long start, so that alone says nothing.
    if (tail >= SHOWN_TAIL && (head >= 4 || tail >= 10)) return true
    return (
      a.body.length === b.body.length && [...a.body].filter((each, at) => each !== b.body[at]).length <= 2
    )
  }
  if (head >= (a.format.accountLength ?? Number.POSITIVE_INFINITY)) return false
  const { withTail, anywhere } = a.format.sharedEnds
  if (tail >= SHOWN_TAIL) return head + tail >= withTail
  // Unrelated contracts are mined to start with zeros, which makes them cheaper to call.
  return head + tail >= anywhere && /[^0]/.test(a.body.slice(0, head))
}

const joined = (text: string): Recipient => recipientOf(withoutInvisible(text).replace(SEPARATORS, ''))

/** The kind of address that a value is, or is disguised as. */
export function addressKindOf(value: string): RecipientKind {
  if (value.length < 15 || value.length > MAX_VALUE_LENGTH) return 'other'
  const shown = withoutInvisible(value)
  const plain = recipientOf(addressesInUri(shown)[0] ?? shown).kind
  if (plain !== 'other' || value.length > 300) return plain
  const { kind, key } = joined(value)
  // Without its spaces, many a sentence has the shape of some chain's address.
  if (kind === 'chain') return 'other'
  return kind === 'other' && key.length >= 42 && /^ox[\da-flo]{40}$/.test(skeletonOf(key)) ? 'evm' : kind
}

function resemblance(shape: Shape, known: Shape): NearKind | undefined {
  if (shape.key === known.key) return undefined
  if (shape.plain.key === known.plain.key) return 'zero-width'
  if (poisons(shape.plain, known.plain)) return 'address-poisoning'
  if (shape.skeleton === known.skeleton) return 'confusable'
  if (known.kind !== 'other')
    return shape.kind === 'other' && joined(shape.value).key === known.key ? 'split' : undefined
  if (shape.host !== known.host && shape.host && shape.hostSkeleton === known.hostSkeleton)
    return 'confusable'
  return shape.urlHost && shape.urlHost === known.urlHost ? 'same-host' : undefined
}

function endsOf({ kind, body, format }: Recipient): string[] {
  if (kind === 'other') return []
  const head = format ? format.sharedEnds.anywhere - SHOWN_TAIL + 1 : 4
  return [`<${body.slice(0, head)}`, `>${body.slice(-SHOWN_TAIL)}`]
}

/** For an index kept elsewhere: an address shares one of these keys with each that `isPoisoning` pairs it with. */
export const poisoningKeys = (address: string): string[] =>
  shapesOf(address).flatMap(({ plain }) => endsOf(plain))

export function isPoisoning(address: string, known: string): boolean {
  const genuine = shapesOf(known)
  return shapesOf(address).some(({ plain: a }) =>
    genuine.some(({ plain: b }) => a.key !== b.key && poisons(a, b)),
  )
}

/** Two values that resemble each other share at least one bucket. */
function bucketsOf({ plain, skeleton, hostSkeleton }: Shape): string[] {
  const buckets = endsOf(plain)
  if (skeleton !== undefined) buckets.push(skeleton)
  if (hostSkeleton) buckets.push(`@${hostSkeleton}`)
  return buckets
}

export interface Lookalikes {
  add(known: Contact): void
  /** The known values that `value` resembles without being the same. */
  find(value: string): Near[]
}

export function createLookalikes(
  values: Iterable<Contact> = [],
  maxCompared = Number.POSITIVE_INFINITY,
): Lookalikes {
  const buckets = new Map<string, { shape: Shape; name?: string }[]>()

  function add({ address, name }: Contact): void {
    if (address.length > MAX_VALUE_LENGTH) return
    for (const shape of shapesOf(address)) {
      shape.skeleton ??= skeletonOf(shape.key)
      const known = { shape, name }
      for (const key of bucketsOf(shape)) {
        const bucket = buckets.get(key)
        if (!bucket) buckets.set(key, [known])
        else if (bucket.length < maxCompared) bucket.push(known)
      }
    }
  }

  function find(value: string): Near[] {
    if (value.length > MAX_VALUE_LENGTH || buckets.size === 0) return []
    const found = new Map<string, Near>()
    for (const shape of shapesOf(value)) {
      const keys = bucketsOf(shape)
      if (shape.kind === 'other') keys.push(skeletonOf(joined(shape.value).key))
      for (const key of keys) {
        for (const { shape: known, name } of buckets.get(key) ?? []) {
          const kind = resemblance(shape, known)
          if (kind) found.set(known.key, { kind, value: known.value, ...(name && { name }) })
          if (found.size === MAX_MATCHES) return [...found.values()]
        }
      }
    }
    return [...found.values()]
  }

  for (const known of values) add(known)
  return { add, find }
}

/** Up to `limit` pairs of contacts that could be mistaken for each other, the earlier of each first. */
export function nearCopiesAmong(contacts: readonly Contact[], limit: number): [Contact, Contact][] {
  const earlier = createLookalikes([], MAX_COMPARED)
  const pairs: [Contact, Contact][] = []
  for (const contact of contacts) {
    const near = earlier.find(contact.address).find(({ kind }) => kind !== 'same-host')
    if (near && pairs.push([{ address: near.value, name: near.name }, contact]) === limit) break
    earlier.add(contact)
  }
  return pairs
}
