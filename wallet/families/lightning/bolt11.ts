// Decodes a Lightning invoice and checks its signature, as BOLT 11 asks of a reader.
import { secp256k1 } from '@noble/curves/secp256k1.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { bech32, hex } from '@scure/base'
import { PurserError } from '../../../shared/errors.ts'
import type { BitcoinNetwork } from '../../../shared/families/bitcoin/network.ts'
import { MILLISATOSHIS } from '../../../shared/families/lightning/chain.ts'
import { formatAmount, fromBaseUnits, larger } from '../../../shared/money/amount.ts'

export interface Bolt11 {
  /** In lower case, without "lightning:". */
  text: string
  /** Absent where the payer chooses. */
  millisatoshis?: bigint
  hash: string
  /** The public key of the node that is paid. */
  payee: string
  expiresAt: number
  /** The last hops by which the payee asks to be reached. */
  routes: Hop[][]
}

/** A hop's fee: millisatoshis, and millionths of what it passes on. */
interface Hop {
  base: bigint
  millionths: bigint
}

const MAX_LENGTH = 2000
const NETWORKS: Record<string, string> = { bc: 'mainnet', tb: 'testnet', tbs: 'signet', bcrt: 'regtest' }
/** In tenths of a millisatoshi. */
const MULTIPLIERS: Record<string, bigint> = { '': 10n ** 12n, m: 10n ** 9n, u: 10n ** 6n, n: 1000n, p: 1n }
const ALL_BITCOIN = 21_000_000n * 10n ** 11n
const FIELD = { hash: 1, features: 5, expiry: 6, payee: 19 }
/** These may come many times. A blinded path is LND's (bLIP 39), and begins with the fee of all its hops. */
const ROUTE = { hinted: 3, blinded: 20 }
/** A hinted hop is a key, a channel, its fee and a delay. */
const HOP_BYTES = { all: 51, beforeFee: 41, fee: 8 }
/** Lengths in words of five bits. */
const WORDS = { time: 7, hash: 52, payee: 53, signature: 104 }
const DEFAULT_EXPIRY_SECONDS = 3600

export const inBtc = (millisatoshis: bigint): string =>
  formatAmount(fromBaseUnits(millisatoshis, MILLISATOSHIS))

export const withoutScheme = (text: string): string => text.trim().replace(/^lightning:(\/\/)?/i, '')

export const isInvoice = (text: string): boolean => /^ln(bc|tb)[a-z0-9]{20,}$/i.test(withoutScheme(text))

const refuse = (why: string): PurserError =>
  new PurserError(
    'invalid_invoice',
    `The Lightning invoice ${why}.`,
    'Ask the payee for a new one, and pass it whole.',
  )

const numberOf = (words: number[]): number => words.reduce((sum, word) => sum * 32 + word, 0)

/** Pads the last byte with zeros. */
function bytesOf(words: number[]): Uint8Array {
  const bits = words.map((word) => word.toString(2).padStart(5, '0')).join('')
  return Uint8Array.from(bits.match(/.{1,8}/g) ?? [], (byte) => Number.parseInt(byte.padEnd(8, '0'), 2))
}

function amountOf(digits: string, multiplier: string): bigint {
  const tenths = BigInt(digits) * (MULTIPLIERS[multiplier] ?? 0n)
  if (tenths % 10n !== 0n || tenths / 10n > ALL_BITCOIN) throw refuse('has an impossible amount')
  return tenths / 10n
}

function hopsOf(type: number, words: number[]): Hop[] {
  const bytes = Buffer.from(bytesOf(words).subarray(0, Math.floor((words.length * 5) / 8)))
  const hopAt = (at: number): Hop => ({
    base: BigInt(bytes.readUInt32BE(at)),
    millionths: BigInt(bytes.readUInt32BE(at + 4)),
  })
  if (type === ROUTE.blinded && bytes.length >= HOP_BYTES.fee) return [hopAt(0)]
  const length = bytes.length / HOP_BYTES.all
  if (!Number.isInteger(length)) throw refuse('has a route that is cut short')
  return Array.from({ length }, (_, hop) => hopAt(hop * HOP_BYTES.all + HOP_BYTES.beforeFee))
}

/** The fees on the dearest of an invoice's routes, since its payee can make the others fail. */
export const hintedFee = ({ routes }: Bolt11, millisatoshis: bigint): bigint =>
  routes
    .map((hops) =>
      hops.reduceRight((sum, hop) => sum + hop.base + (sum * hop.millionths) / 1_000_000n, millisatoshis),
    )
    .reduce(larger, millisatoshis) - millisatoshis

/** But for routes, a field that is read may come once, since the paying node might take another copy than this does. */
function fieldsOf(words: number[]): { fields: Map<number, number[]>; routes: Hop[][] } {
  const fields = new Map<number, number[]>()
  const routes: Hop[][] = []
  for (let at = 0; at < words.length; ) {
    const [type = 0, ...length] = words.slice(at, at + 3)
    const end = at + 3 + numberOf(length)
    if (end > words.length) throw refuse('has a field that is cut short')
    if (fields.has(type) && Object.values(FIELD).includes(type)) throw refuse('repeats a field')
    const value = words.slice(at + 3, end)
    if (Object.values(ROUTE).includes(type)) routes.push(hopsOf(type, value))
    else fields.set(type, value)
    at = end
  }
  return { fields, routes }
}

/** Feature bits 30 and 31 are LND's atomic multi-path payments, which go under other hashes than the invoice's. */
const isAtomicMultiPath = (features: number[] = []): boolean => ((features.at(-7) ?? 0) & 0b11) !== 0

function signerOf(digest: Uint8Array, signature: Uint8Array): string {
  try {
    const recoverable = Uint8Array.of(...signature.subarray(64), ...signature.subarray(0, 64))
    return hex.encode(secp256k1.recoverPublicKey(recoverable, digest, { prehash: false }))
  } catch {
    throw refuse('has an invalid signature')
  }
}

export function decodeInvoice(given: string, network: BitcoinNetwork): Bolt11 {
  const text = withoutScheme(given)
  const decoded = bech32.decodeUnsafe(text, MAX_LENGTH)
  if (!decoded) throw refuse('is mistyped or cut short')
  const { prefix, words } = decoded
  const [, currency = '', digits, multiplier = ''] =
    /^ln(bcrt|bc|tbs|tb)(?:([1-9]\d*)([munp]?))?$/.exec(prefix) ?? []
  if (!currency) throw refuse('has an unknown network or amount')
  if (NETWORKS[currency] !== network) {
    const message = `The invoice is for ${NETWORKS[currency]}, and this wallet's Lightning is on ${network}.`
    throw new PurserError('wrong_network', message, `Ask the payee for an invoice on ${network}.`)
  }

  const signed = words.slice(0, -WORDS.signature)
  const { fields, routes } = fieldsOf(signed.slice(WORDS.time))
  if (isAtomicMultiPath(fields.get(FIELD.features)))
    throw refuse('is an AMP invoice, whose payment cannot be followed')
  const hash = fields.get(FIELD.hash)
  if (hash?.length !== WORDS.hash) throw refuse('has no payment hash')
  const digest = sha256(Uint8Array.of(...Buffer.from(prefix), ...bytesOf(signed)))
  const payee = signerOf(digest, bytesOf(words.slice(-WORDS.signature)))
  const named = fields.get(FIELD.payee)
  if (named && (named.length !== WORDS.payee || hex.encode(bytesOf(named).subarray(0, 33)) !== payee))
    throw refuse('is not signed by the node that it names')

  const expiry = fields.get(FIELD.expiry)
  const seconds = numberOf(signed.slice(0, WORDS.time)) + (expiry ? numberOf(expiry) : DEFAULT_EXPIRY_SECONDS)
  return {
    text: text.toLowerCase(),
    millisatoshis: digits === undefined ? undefined : amountOf(digits, multiplier),
    hash: hex.encode(bytesOf(hash).subarray(0, 32)),
    payee,
    expiresAt: Math.min(seconds * 1000, Number.MAX_SAFE_INTEGER),
    routes,
  }
}

/** Only the payee knows the preimage, and gives it up for the payment. So it proves one. */
export const isPreimageOf = (hash: string, preimage: unknown): preimage is string =>
  typeof preimage === 'string' &&
  /^[0-9a-f]{64}$/i.test(preimage) &&
  hex.encode(sha256(hex.decode(preimage))) === hash
