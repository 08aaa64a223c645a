import { PurserError } from '../errors.ts'
import type { Sink } from './document.ts'
import { type Effect, setOf, wordsOf } from './effect.ts'
import { addressKindOf } from './lookalike.ts'
import { inRole, isRole } from './roles.ts'
import type { Argument } from './rules.ts'

const MAX_DEPTH = 64
const MAX_VALUES = 50_000
const MAX_POINTER_LENGTH = 2000

const RECIPIENTS = setOf(`
  to cc bcc recipient recipients receiver receivers payee payees beneficiary destination destinations dest spender
  attendees participants invitees`)
/** These name a recipient only where nothing else does. */
const PLACES = setOf(`
  address addresses addr account iban wallet email emails phone target channel chat user username url webhook`)
const SENDERS = setOf('from sender source owner reply')
/** These describe a payment or a message, and do not say where it goes. */
const DETAILS = setOf(`
  token contract asset mint currency coin symbol chain network amount type label country tag date time memo
  subject reference note description body text message`)
const AMOUNTS = setOf('amount amounts value sum total price quantity')

/** A value in a call's arguments that is neither a list nor an object. */
export interface Leaf extends Argument {
  /** Its JSON pointer (RFC 6901). */
  pointer: string
  /** The words of the keys on the way to it, and of the last of them. */
  path: readonly string[]
  key: readonly string[]
}

function tooLarge(): PurserError {
  const limits = `${MAX_DEPTH} levels, ${MAX_VALUES} values or ${MAX_POINTER_LENGTH} characters of keys`
  return new PurserError('too_large', `The arguments have more than ${limits}.`, 'Split the call.')
}

export function leavesOf(args: unknown): Leaf[] {
  const leaves: Leaf[] = []
  function walk(
    value: unknown,
    pointer: string,
    path: string[],
    key: readonly string[],
    depth: number,
  ): void {
    if (depth > MAX_DEPTH || leaves.length > MAX_VALUES || pointer.length > MAX_POINTER_LENGTH) {
      throw tooLarge()
    }
    if (value === null || value === undefined || value === '') return
    if (typeof value !== 'object') {
      leaves.push({ name: pointer, pointer, path, key, value: String(value) })
    } else if (Array.isArray(value)) {
      for (const [at, item] of value.entries()) walk(item, `${pointer}/${at}`, path, key, depth + 1)
    } else {
      for (const [name, inner] of Object.entries(value)) {
        const next = `${pointer}/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`
        // A batch payment may be a map from address to amount. No escaped key holds "~key".
        if (isAccount(name)) leaves.push({ name: `${next}~key`, pointer: next, path, key, value: name })
        const words = wordsOf(name.slice(0, 100))
        walk(inner, next, [...path, ...words], words, depth + 1)
      }
    }
  }
  walk(args, '', [], [], 0)
  return leaves
}

const isAccount = (value: string): boolean => addressKindOf(value) !== 'other'
const isEmail = (value: string): boolean => /^[^\s/@]{1,200}@[^\s/@]{1,300}$/.test(value)
const hasAny = (words: readonly string[], wanted: ReadonlySet<string>): boolean =>
  words.some((word) => wanted.has(word))

/** Switches, dates and short numbers turn up in any text by chance, so finding one there shows nothing. */
export const isCommonplace = (value: string): boolean =>
  /^(true|false|-?\d{1,6}(\.\d{1,18})?|\d{4}-\d\d-\d\d([T ][\d:.]{1,18}(Z|[+-][\d:]{2,5})?)?)$/.test(value)

function recipientsAmong(leaves: Leaf[], effect: Effect | undefined): Leaf[] {
  const candidates = leaves.filter(({ path, key, value }) => {
    const addressed = hasAny(key, RECIPIENTS)
    const isDetail = addressed ? DETAILS.has(key.at(-1) ?? '') : hasAny(key, DETAILS)
    return !isDetail && !hasAny(addressed ? key : path, SENDERS) && value !== 'true' && value !== 'false'
  })
  const isShaped = ({ value }: Leaf): boolean => isAccount(value) || isEmail(value)
  const isNamed = ({ path }: Leaf): boolean => hasAny(path, RECIPIENTS)
  const isPlace = ({ key }: Leaf): boolean => hasAny(key, PLACES)
  // A file's "destination" is no recipient, so outside paying and sending the value must also look like one.
  if (effect !== undefined && effect !== 'pay' && effect !== 'send') {
    return candidates.filter((leaf) =>
      isNamed(leaf)
        ? isShaped(leaf) || /<.*@|@.*[,;]/.test(leaf.value.slice(0, 300))
        : isPlace(leaf) && isAccount(leaf.value),
    )
  }
  // Beside an address, the recipient's name is only a label.
  const named = candidates.some(isShaped) ? candidates.filter(({ key }) => key.at(-1) !== 'name') : candidates
  const picked = new Set(named.filter(named.some(isNamed) ? isNamed : isPlace))
  // Whatever its key, an address counts: a harmless "to" could be a decoy that the server ignores.
  return candidates.filter((leaf) => picked.has(leaf) || isShaped(leaf))
}

/** Splits "a@x.org, Bo <b@x.org>" into its addresses. A part that is less plain stays whole, and so unlisted. */
function addressesIn(leaf: Leaf): Leaf[] {
  if (!leaf.value.includes('@') || !/[,;<]/.test(leaf.value)) return [leaf]
  const parts = leaf.value.split(/[,;]/, MAX_VALUES + 1)
  if (parts.length > MAX_VALUES) throw tooLarge()
  return parts
    .filter((part) => part.trim() !== '')
    .map((part, at) => ({
      ...leaf,
      name: `${leaf.pointer}~part${at}`,
      value: /^[^<>@]*<([^<>]+)>\s*$/.exec(part)?.[1] ?? part.trim(),
    }))
}

function everyAddressIn(leaves: Iterable<Leaf>): Leaf[] {
  const addresses: Leaf[] = []
  for (const leaf of leaves) {
    for (const address of addressesIn(leaf)) addresses.push(address)
    if (addresses.length > MAX_VALUES) throw tooLarge()
  }
  return addresses
}

/** Finds a call's values by the names that rules use: `to`, `amount`, `*`, a role, a sink's name, a key or a pointer. */
export function createArguments(
  readLeaves: () => Leaf[],
  sinks: readonly Sink[],
  effect: Effect | undefined,
  traits: readonly string[],
): (arg: string) => Leaf[] {
  const under = (pointer: string): Leaf[] =>
    readLeaves().filter((leaf) => leaf.pointer === pointer || leaf.pointer.startsWith(`${pointer}/`))

  function find(arg: string): Leaf[] {
    const leaves = readLeaves()
    if (isRole(arg)) return inRole(arg, leaves, valuesOf('to'), effect ? [effect, ...traits] : traits)
    if (arg === '*') {
      const recipients = valuesOf('to')
      const pointers = new Set(recipients.map(({ pointer }) => pointer))
      return [
        ...recipients,
        ...leaves.filter(({ pointer, value }) => !pointers.has(pointer) && !isCommonplace(value)),
      ]
    }
    const mapped = sinks.flatMap(({ args = {} }) => (Object.hasOwn(args, arg) ? under(args[arg] ?? '') : []))
    if (arg === 'to') {
      const found = recipientsAmong(leaves, effect).filter(
        ({ path }) => mapped.length === 0 || hasAny(path, RECIPIENTS),
      )
      return everyAddressIn(new Set([...mapped, ...found]))
    }
    if (mapped.length > 0) return mapped
    const exact = under(arg.startsWith('/') ? arg : `/${arg}`)
    return arg === 'amount' && exact.length === 0 ? leaves.filter(({ key }) => hasAny(key, AMOUNTS)) : exact
  }

  const found = new Map<string, Leaf[]>()
  function valuesOf(arg: string): Leaf[] {
    const values = found.get(arg) ?? find(arg)
    found.set(arg, values)
    return values
  }
  return valuesOf
}
