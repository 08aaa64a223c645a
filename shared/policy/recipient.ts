/** `bech32` and `base58` are Bitcoin's. `chain` is an address of any further chain, such as Tron or Solana. */
export type RecipientKind = 'evm' | 'bech32' | 'base58' | 'chain' | 'bank' | 'other'

/**
 * How many characters two addresses must share at their ends to be near copies: about 28 bits when that
 * includes the last four, and 32 otherwise. Two unrelated EVM addresses then match about once in 65 million.
 */
export interface SharedEnds {
  withTail: number
  anywhere: number
}

export interface Recipient {
  kind: RecipientKind
  /** The same for every spelling of one recipient. */
  key: string
  /** The part that a person compares by eye: without what all addresses of the kind start with. */
  body: string
  /** Only addresses of one format can be mistaken for each other. */
  format?: AddressFormat
  /** What tells apart the chains that share a format, such as `cosmos` and `osmo`. */
  prefix?: string
}

export interface AddressFormat {
  kind: RecipientKind
  /** Its groups are `body` and, where there is one, `prefix`. */
  pattern: RegExp
  sharedEnds: SharedEnds
  /** Whether another case makes another address. */
  keepsCase?: true
  /** Where one account has several addresses, how much of the body they have in common. */
  accountLength?: number
}

const BECH32 = '[02-9ac-hj-np-z]'
const BASE58 = '[1-9A-HJ-NP-Za-km-z]'
const FIVE_BITS = { withTail: 6, anywhere: 7 }
const SIX_BITS = { withTail: 5, anywhere: 6 }

const FORMATS: AddressFormat[] = [
  { kind: 'evm', pattern: /^(?:0x)?(?<body>[0-9a-f]{40})$/i, sharedEnds: { withTail: 7, anywhere: 8 } },
  {
    kind: 'bech32',
    pattern: new RegExp(`^(?:bc|tb|bcrt)1${BECH32}(?<body>${BECH32}{30,80})$`, 'i'),
    sharedEnds: FIVE_BITS,
  },
  {
    kind: 'base58',
    pattern: new RegExp(`^[123mn](?<body>${BASE58}{25,34})$`),
    sharedEnds: SIX_BITS,
    keepsCase: true,
  },
  {
    // Litecoin, Cosmos, Cardano and others. Lightning's LNURLs and offers spell out a host, which many share.
    kind: 'chain',
    pattern: new RegExp(`^(?!ln|[0-9a-f]*$)(?<prefix>[a-z]{1,12})1${BECH32}(?<body>${BECH32}{37,110})$`, 'i'),
    sharedEnds: FIVE_BITS,
  },
  // Bitcoin Cash.
  { kind: 'chain', pattern: new RegExp(`^[qp](?<body>${BECH32}{41})$`), sharedEnds: FIVE_BITS },
  // Stellar and Algorand.
  { kind: 'chain', pattern: /^(?:G|[A-Z2-7]{3})(?<body>[A-Z2-7]{55})$/, sharedEnds: FIVE_BITS },
  {
    // TON. An account's bounceable and unbounceable addresses differ in their start and their checksum.
    kind: 'chain',
    pattern: /^[EUk0]Q(?<body>[A-D][\w-]{45})$/,
    sharedEnds: { withTail: 5, anywhere: 7 },
    keepsCase: true,
    accountLength: 43,
  },
  {
    // By length: Tron, Litecoin, Dogecoin, Dash, XRP and Zcash; Solana; Polkadot; Monero. The first character
    // is fixed or nearly so, and so one more must be shared.
    kind: 'chain',
    pattern: new RegExp(
      `^(?=.*[a-z])(?=.*[A-Z])(?=[TLMDXrt].{32,34}$|.{42,44}$|.{47,48}$|[48].{94}$)(?<body>${BASE58}+)$`,
    ),
    sharedEnds: { withTail: 6, anywhere: 6 },
    keepsCase: true,
  },
]
const ADDRESS_LENGTH = { min: 26, max: 130 }

// The shape of an IBAN. The count of digits keeps out a phrase such as "FY24 budget payment".
const BANK = /^(?=(?:\D{0,12}\d){10})[a-z]{2}\d{2}(?:[ -]?[a-z0-9]){11,30}$/i

// Unicode's own mapping would turn the Kelvin sign into k, and so a forged address into a listed one.
const lowerAscii = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())

function readAddress(text: string): Recipient | undefined {
  if (text.length < ADDRESS_LENGTH.min || text.length > ADDRESS_LENGTH.max) return undefined
  for (const format of FORMATS) {
    const found = format.pattern.exec(text)?.groups
    if (!found?.body) continue
    const { kind, keepsCase } = format
    if (keepsCase) return { kind, format, key: text, body: found.body }
    const body = found.body.toLowerCase()
    const key = kind === 'evm' ? `0x${body}` : text.toLowerCase()
    return { kind, format, key, body, prefix: found.prefix?.toLowerCase() }
  }
  return undefined
}

function readRecipient(value: string): Recipient {
  const text = value.trim()
  const address = readAddress(text)
  if (address) return address
  const key = lowerAscii(text)
  if (!BANK.test(text)) return { kind: 'other', key, body: key }
  const account = key.replace(/[ -]/g, '')
  return { kind: 'bank', key: account, body: account }
}

let last = { value: '', recipient: readRecipient('') }

/** Tells the kind of a value by its shape alone. Checksums are not verified. */
export function recipientOf(value: string): Readonly<Recipient> {
  // One decision asks about the same recipient a dozen times.
  if (last.value !== value) last = { value, recipient: readRecipient(value) }
  return last.recipient
}

export const recipientKey = (value: string): string => recipientOf(value).key

/** An address as it stands in a text. Only TON's hold "-" and "_". */
const CANDIDATE = /(?<![\w-])[EUk0]Q[\w-]{46}(?![\w-])|(?<![A-Za-z0-9])[A-Za-z0-9]{26,130}(?![A-Za-z0-9])/g

/** The addresses that stand in a text, each with its position. */
export function addressesInText(text: string): { address: string; kind: RecipientKind; start: number }[] {
  return [...text.matchAll(CANDIDATE)].flatMap(({ 0: address, index: start }) => {
    const kind = readAddress(address)?.kind
    return kind ? { address, kind, start } : []
  })
}

/**
 * The addresses in a prefixed form or a payment URI: `eth:0x…`, `ethereum:0x…@1`, `bitcoin:…?amount=1`.
 * They are for comparing only. A URI's other parts can send the money elsewhere, so it is never taken for
 * the address that it holds.
 */
export function addressesInUri(value: string): string[] {
  const text = value.trim()
  if (!/^(?!https?:)[\w+-]{1,70}[:@]\S+$/i.test(text) || /^[^:]*@.*\./.test(text)) return []
  return addressesInText(text).map(({ address }) => address)
}
