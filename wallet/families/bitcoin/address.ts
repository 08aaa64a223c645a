import { sha256 } from '@noble/hashes/sha2.js'
import { bech32, bech32m, createBase58check } from '@scure/base'
import { PurserError } from '../../../shared/errors.ts'
import { splitBitcoinUri } from '../../../shared/families/bitcoin/network.ts'
import { formatAmount, parseAmount } from '../../../shared/money/amount.ts'
import { quote } from '../../../shared/wording/text.ts'
import { NETWORKS, type Network } from './network.ts'

interface Decoded {
  address: string
  /** The hash or key that a spender must match. */
  program: number[]
  isOn(network: Network): boolean
}

/** BIP-173 and BIP-350: P2WPKH, P2WSH and P2TR. Anyone could spend what is sent to another program. */
function decodeSegwit(text: string): Decoded | undefined {
  const first = bech32.decodeUnsafe(text)
  const decoded = first || bech32m.decodeUnsafe(text)
  if (!decoded) return undefined
  const [version, ...words] = decoded.words
  const program = [...(bech32.fromWordsUnsafe(words) || [])]
  const { length } = program
  const standard = first ? version === 0 && (length === 20 || length === 32) : version === 1 && length === 32
  if (!standard) return undefined
  return { address: text.toLowerCase(), program, isOn: (network) => network.bech32 === decoded.prefix }
}

function decodeBase58(address: string): Decoded | undefined {
  try {
    const [version, ...hash] = createBase58check(sha256).decode(address)
    if (hash.length !== 20) return undefined
    return {
      address,
      program: hash,
      isOn: ({ pubKeyHash, scriptHash }) => version === pubKeyHash || version === scriptHash,
    }
  } catch {
    return undefined
  }
}

function parseAddress(network: Network, text: string): string {
  const decoded = decodeSegwit(text) ?? decodeBase58(text)
  if (decoded?.program.every((byte) => byte === 0)) {
    const why = `${text} is a burn address, and what is sent there is lost.`
    throw new PurserError('invalid_address', why, 'Ask the recipient for another address.')
  }
  if (decoded?.isOn(network)) return decoded.address
  const other = decoded && Object.values(NETWORKS).find(decoded.isOn)
  if (other) {
    throw new PurserError(
      'wrong_network',
      `${text} is an address on Bitcoin's ${other.name}, and this wallet is on ${network.name}.`,
      `Ask the recipient for an address on ${network.name}.`,
    )
  }
  throw new PurserError(
    'invalid_address',
    `${quote(text)} is not a standard Bitcoin address, or is mistyped.`,
    'Copy it again from its source.',
  )
}

const badUri = (why: string, hint = 'Ask the recipient for a plain address.'): PurserError =>
  new PurserError('invalid_uri', `The Bitcoin URI ${why}.`, hint)

function checkQuery(query: string, amount?: bigint | 'all'): void {
  for (const pair of query.split('&')) {
    const [, name = '', value = ''] = /^([^=]*)=?(.*)$/s.exec(pair) ?? []
    // BIP-21: a URI with a req- parameter that the wallet does not know is invalid.
    if (/^req-/i.test(name)) throw badUri(`requires ${quote(name)}, which this wallet does not support`)
    if (name.toLowerCase() !== 'amount') continue
    if (!/^(?=\.?\d)\d{0,8}(\.\d{0,18})?$/.test(value)) throw badUri(`has the bad amount ${quote(value)}`)
    if (amount === undefined || parseAmount(value) === amount) continue
    const given = amount === 'all' ? amount : formatAmount(amount)
    throw badUri(`asks for ${value} BTC, and the amount given is ${given}`, 'Make the two amounts agree.')
  }
}

/** The canonical address in an address or a BIP-21 URI. A URI's own amount must be `amount`. */
export function parseRecipient(network: Network, text: string, amount?: bigint | 'all'): string {
  const uri = splitBitcoinUri(text)
  if (uri) checkQuery(uri.query, amount)
  return parseAddress(network, uri?.address ?? text.trim())
}
