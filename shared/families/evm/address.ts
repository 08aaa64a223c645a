import { keccak_256 } from '@noble/hashes/sha3.js'
import b4a from 'b4a'
import { PurserError } from '../../errors.ts'
import { quote } from '../../wording/text.ts'

export const ZERO_ADDRESS = `0x${'0'.repeat(40)}`

export function isEvmAddress(text: string): boolean {
  return /^0x[0-9a-f]{40}$/i.test(text)
}

/** The EIP-55 spelling, which is the canonical form of an EVM address. */
export function checksummed(address: string): string {
  const digits = address.slice(2).toLowerCase()
  const hash = b4a.toString(b4a.from(keccak_256(b4a.from(digits))), 'hex')
  return `0x${digits.replace(/[a-f]/g, (letter, at) => (hash.charAt(at) >= '8' ? letter.toUpperCase() : letter))}`
}

/** Accepts lower case, upper case and a correct checksum. */
export function parseEvmAddress(input: string): string {
  const text = input.trim()
  if (!isEvmAddress(text)) {
    throw new PurserError(
      'invalid_address',
      `${quote(text)} is not an EVM address.`,
      'An EVM address is 0x and 40 hexadecimal digits.',
    )
  }
  const address = checksummed(text)
  const digits = text.slice(2)
  if (digits !== digits.toLowerCase() && digits !== digits.toUpperCase() && digits !== address.slice(2)) {
    throw new PurserError(
      'invalid_address',
      `The address ${text} has a wrong checksum, so it may be mistyped.`,
      'Copy it again from its source.',
    )
  }
  return address
}
