import type { Label } from '../../../shared/messages/origin.ts'
import { textOf, walk } from './content.ts'
import { valuesIn } from './disguise.ts'
import type { Scan } from './scan.ts'
import { replaceSpans } from './secret.ts'
import { isFirstHand, NOWHERE, type Note, type Store } from './store.ts'
import { twinKeys } from './twin.ts'
import { isDestination, MIN_LENGTH } from './value.ts'

/** Something that the agent was given: a result, resource, error, tool description or prompt. */
export interface Reading {
  server: string
  tool: string
  /** The ledger entry of the call. */
  entry?: string
  at: number
  label: Label
  /** Text or any JSON. */
  content: unknown
  /** The arguments of the call: what the agent put into a tool is not that tool's word. */
  args?: unknown
  session?: string
}

/** Stands in for each character of a secret, so that everything else keeps its offset. */
export const MASK = '\ufff9'

const PASSAGE_LENGTH = 1600
const OVERLAP = 240
const LARGE_LENGTH = 32 * 1024
const HUGE_LENGTH = 256 * 1024
const VALUES_PER_STEP = 32
const MAX_ECHOES = 32
const REMEMBERED_PASSAGES = 100
const ADDRESS_START = /^(?:0x|bc1|[a-z]{2}\d\d)/

// No value has a space in its key, so text cannot be made to collide with this.
export const fragmentKey = (key: string): string => `fragment ${key.slice(0, MIN_LENGTH)}`

export const never = (): boolean => false

/** The first of the owner and a stranger to name a value decides its label. Either beats a tool. */
const rankOf = (label: Label): number => (isFirstHand(label) ? 2 : label === 'unknown' ? 1 : 0)

/** What the agent hands a trusted tool is not the tool's word when it comes back. */
function noteArguments(store: Store, args: unknown): void {
  const { text, secrets } = textOf(args)
  const masked = replaceSpans(text, secrets, () => ' ')
  const note: Note = { label: 'unknown', weight: weightOf(text), outranks: never }
  for (const { key } of valuesIn(masked)) store.note(key, note)
}

/** The agent's own words that a result merely repeats, such as the path of a file that it wrote. */
function echoesIn(text: string, args: unknown): string {
  let echoes = ''
  let tries = MAX_ECHOES
  walk(args, (leaf) => {
    if (leaf.length < MIN_LENGTH || echoes.length + leaf.length > PASSAGE_LENGTH) return
    if (tries-- > 0 && text.includes(leaf)) echoes += `${leaf}\n`
  })
  return echoes
}

function weightOf(text: string): number {
  return Math.min(15, 32 - Math.clz32(text.length >> 12))
}

/** Indexes a reading, and yields wherever other work may come between. */
export function* indexReading(
  store: Store,
  reading: Reading,
  { text, secrets, values }: Scan,
): Generator<void> {
  const { label, at } = reading
  if (label === 'trusted-tool' && reading.args !== undefined) noteArguments(store, reading.args)
  const masked = replaceSpans(text, secrets, (length) => MASK.repeat(length))
  const large = text.length > LARGE_LENGTH
  const weight = weightOf(text)
  const server = reading.server.slice(0, 200)
  const tool = reading.tool.slice(0, 200)
  const entry = reading.entry?.slice(0, 100)

  const positions: number[] = []
  const startOf = (passage: number) => Math.max(0, passage * PASSAGE_LENGTH - OVERLAP)
  const cut = (from: string, passage: number) =>
    from.slice(startOf(passage), (passage + 1) * PASSAGE_LENGTH + OVERLAP)
  function positionOf(passage: number): number {
    positions[passage] ??= store.shelve({ server, tool, entry, at, label, text: cut(masked, passage) }, large)
    return positions[passage]
  }

  const echoes = label === 'untrusted' && !large ? echoesIn(text, reading.args) : ''
  if (isFirstHand(label)) {
    // The oldest match counts, and this one leads to no passage.
    if (echoes !== '') store.remember(echoes, large, NOWHERE)
    const passages = Math.min(REMEMBERED_PASSAGES, Math.ceil(text.length / PASSAGE_LENGTH))
    for (let passage = 0; passage < passages; passage++)
      store.remember(cut(text, passage), large, positionOf(passage))
  }

  const outranks = (earlier: Label) => rankOf(label) > rankOf(earlier)
  const outranksTwin = (earlier: Label) => label === 'user' && earlier !== 'user'
  let count = 0
  for (const value of values) {
    if (++count % VALUES_PER_STEP === 0) yield
    const { kind, key, start, end, disguise } = value
    // Not even the hash of a secret is stored. A destination counts whatever it is called and whoever said it.
    const shown = masked.slice(start, end)
    if (!isDestination(kind) && (shown.includes(MASK) || echoes.includes(shown))) continue
    const passage = Math.floor(start / PASSAGE_LENGTH)
    const place = () => ({ large, position: positionOf(passage), offset: start - startOf(passage) })
    store.note(key, { label, disguise, weight, outranks, place })
    if (kind === 'address') {
      // A flood of addresses would fill every one of the wider keys.
      for (const twin of twinKeys(value).slice(0, text.length > HUGE_LENGTH ? 1 : undefined))
        store.note(twin, { label, weight, outranks: outranksTwin, place })
    } else if (ADDRESS_START.test(key) && key.length < 42) {
      store.note(fragmentKey(key), { label, weight, outranks: never })
    }
  }
}
