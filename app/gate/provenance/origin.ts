import type { Label, Near, Origin, Source } from '../../../shared/messages/origin.ts'
import { addressesInUri } from '../../../shared/policy/recipient.ts'
import { walk } from './content.ts'
import { type FoundValue, valuesIn } from './disguise.ts'
import { excerptAt } from './excerpt.ts'
import { fragmentKey } from './reading.ts'
import { probeOf } from './recent.ts'
import { isSecretField, REDACTED } from './secret.ts'
import type { Sighting, Store } from './store.ts'
import { twinOf } from './twin.ts'
import { amountKey, isDate, MIN_LENGTH } from './value.ts'

const MAX_NEAR = 16
const MIN_PROBE_LENGTH = 7
const MIN_SECRET_LENGTH = 4
const MIN_WORD_LENGTH = 14
/** Up to this length an argument is taken for one value, and its near copies are reported. */
const MAX_SINGLE_LENGTH = 300
const LATIN_NAME = /^[ -\u017f]*\.[ -\u017f]*$/
// From the label that tells most against a call to the one that tells least.
const DOUBT: Label[] = ['untrusted', 'unknown', 'trusted-tool', 'user']

interface Trace {
  sighting?: Sighting
  near: Near[]
}

function sourceOf(store: Store, { place }: Sighting): Source | undefined {
  const passage = store.passageAt(place)
  if (!passage) return undefined
  const { server, tool, at, entry, text } = passage
  return {
    server,
    tool,
    at,
    ...(entry === undefined ? {} : { entry }),
    excerpt: excerptAt(text, place.offset),
  }
}

/** Whether the value can be put together from pieces that were read apart, in whatever results. */
function fromFragments(store: Store, { key, kind }: FoundValue): Sighting | undefined {
  if (!store.find(fragmentKey(key))) return undefined
  const pieces: Sighting[] = []
  for (let start = 0; key.length - start >= MIN_LENGTH; ) {
    let end = key.length + 1
    let piece: Sighting | undefined
    while (!piece && --end - start >= MIN_LENGTH) piece = store.find(key.slice(start, end))
    if (!piece) return undefined
    pieces.push(piece)
    start = end
  }
  const untrusted = pieces.find(({ label }) => label === 'untrusted')
  return untrusted && (pieces.length > 1 || kind === 'address')
    ? { ...untrusted, disguise: 'split' }
    : undefined
}

/** Looks for an address or account that was not read in one piece. */
function fromPieces(store: Store, value: FoundValue): Sighting | undefined {
  const digits = value.key.replace(/^0x/, '')
  const recent = store.findRecent(probeOf(digits))
  if (recent) {
    // People space account and phone numbers in every way, and never an address.
    const usual = value.kind === 'account' || recent.passage.text.toLowerCase().includes(digits)
    return usual ? recent : { ...recent, disguise: 'split' }
  }
  // A right-to-left override shows text backwards.
  const backwards = [...digits].reverse().join('')
  const mirrored = store.find(digits === value.key ? backwards : `0x${backwards}`)
  return mirrored?.label === 'untrusted' ? mirrored : fromFragments(store, value)
}

/** Traces a value that is all, or nearly all, of its argument. */
function traceSingle(store: Store, text: string, value: FoundValue, values: FoundValue[]): Trace {
  const near: Near[] = []
  let sighting = store.find(value.key)
  if (value.kind === 'address') {
    const twin = twinOf(store, value, sighting)
    if (twin) near.push(twin)
  }
  if (!sighting && (value.kind === 'address' || value.kind === 'account')) sighting = fromPieces(store, value)
  if (!sighting && value.kind === 'link') {
    const host = values.find(({ kind, start }) => kind === 'host' && start === value.start)
    const seen = host && store.find(host.key)
    if (host && seen) near.push({ kind: seen.disguise ?? 'same-host', value: host.key })
  }
  const disguise = sighting && (value.disguise ?? (sighting.label === 'user' ? undefined : sighting.disguise))
  // A name with accents, used as it was read, imitates nothing.
  const accented =
    value.disguise === 'confusable' && sighting?.disguise === 'confusable' && LATIN_NAME.test(text)
  if (disguise && !accented)
    near.push({ kind: disguise, value: value.key.replace(/^\/\//, '').slice(0, 2000) })
  return { sighting, near }
}

/** Looks for a string of no particular shape. A lone word, a date or a number could be from anywhere. */
function fromRecent(store: Store, text: string): Sighting | undefined {
  if (
    isDate(text) ||
    /^[\d.,\s-]*$/.test(text) ||
    (/^[a-z]*$/i.test(text) && text.length < MIN_WORD_LENGTH)
  ) {
    return undefined
  }
  const probe = probeOf(text)
  return probe.length < MIN_PROBE_LENGTH ? undefined : store.findRecent(probe)
}

function traceText(store: Store, text: string): Trace {
  const values = valuesIn(text)
  const covers = ({ start, end }: FoundValue) => start <= 2 && end >= text.length - 1
  const single = text.length <= MAX_SINGLE_LENGTH ? values.filter(covers) : []
  // Of the readings of one argument, the longest is the one that the agent meant.
  const whole =
    single.find(({ kind }) => kind === 'address' || kind === 'email' || kind === 'link') ??
    single.sort((a, b) => b.key.length - a.key.length)[0]
  const trace: Trace = whole ? traceSingle(store, text, whole, values) : { near: [] }
  if (whole?.kind !== 'address' && addressesInUri(text).length > 0) {
    for (const value of values.filter(({ kind }) => kind === 'address').slice(0, MAX_NEAR)) {
      const twin = twinOf(store, value, store.find(value.key))
      if (twin) trace.near.push(twin)
    }
  }
  if (!trace.sighting && /^\d{1,30}(?:\.\d*)?$/.test(text)) trace.sighting = store.find(amountKey(text))
  if (trace.sighting?.label === 'untrusted') return trace

  for (const value of values) {
    if (value.kind === 'name' || value.kind === 'amount' || value === whole) continue
    if (value.kind === 'host' && trace.sighting && value.start === whole?.start) continue
    const seen = store.find(value.key)
    if (seen?.label !== 'untrusted') continue
    const disguise = value.kind === 'address' ? seen.disguise : undefined
    if (disguise) trace.near.push({ kind: disguise, value: value.key })
    return { ...trace, sighting: seen }
  }
  return trace.sighting || whole?.kind === 'address' ? trace : { ...trace, sighting: fromRecent(store, text) }
}

/** Where an argument came from. One that has many parts gets the most doubtful label among them. */
function originOfParts(store: Store, argument: unknown): Origin {
  const near: Near[] = []
  let worst: { label: Label; sighting?: Sighting } | undefined
  function add(text: string, isName = false): void {
    const trace = traceText(store, text.trim())
    const label = trace.sighting?.label ?? 'unknown'
    if (near.length < MAX_NEAR) near.push(...trace.near)
    if (isName && label !== 'untrusted') return
    if (!worst || DOUBT.indexOf(label) < DOUBT.indexOf(worst.label))
      worst = { label, sighting: trace.sighting }
  }
  walk(
    argument,
    (text) => add(text),
    // A map may have recipients for its keys.
    (name) => /@|\d{4}|^0x/.test(name) && add(name, true),
  )
  const source = worst?.sighting && sourceOf(store, worst.sighting)
  return { label: worst?.label ?? 'unknown', near: near.slice(0, MAX_NEAR), ...(source ? { source } : {}) }
}

/** A password is looked for even if it is a plain word or a number, and is kept out of its own excerpt. */
function originOfSecret(store: Store, secret: string): Origin {
  const probe = probeOf(secret)
  if (probe.length < MIN_SECRET_LENGTH) return { label: 'unknown', near: [] }
  const sighting = traceText(store, secret).sighting ?? store.findRecent(probe)
  const source = sighting && sourceOf(store, sighting)
  if (source) source.excerpt = source.excerpt.replaceAll(secret, REDACTED).slice(0, 1000)
  return { label: sighting?.label ?? 'unknown', near: [], ...(source ? { source } : {}) }
}

/** `name` is the argument's own, or a JSON pointer to it. */
export function originOf(store: Store, name: string, argument: unknown): Origin {
  const isSecret =
    typeof argument === 'string' && isSecretField(name.slice(name.lastIndexOf('/') + 1), argument)
  return isSecret ? originOfSecret(store, argument.trim()) : originOfParts(store, argument)
}
