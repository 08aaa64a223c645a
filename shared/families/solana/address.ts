import { base58 } from '@scure/base'
import { PurserError } from '../../errors.ts'
import { quote } from '../../wording/text.ts'

const BASE58 = /^[1-9A-HJ-NP-Za-km-z]+$/

function whyNoAddress(text: string): string | undefined {
  if (/^0x[0-9a-f]{40}$/i.test(text)) return 'is an EVM address, and not a Solana one'
  if (/^solana:/i.test(text)) return 'is a Solana Pay link, which Purser does not pay'
  if (/^(bc|tb|bcrt)1[a-z\d]+$/.test(text)) return 'is a Bitcoin address, and not a Solana one'
  // It has no checksum, so another case can be another valid address, whose key nobody has.
  if (text.replace(/\d/g, '').length > 20 && /^([a-z\d]{32,44}|[A-Z\d]{32,44})$/.test(text))
    return 'has all its letters in one case, and a Solana address must keep its own'
  if (text.length > 44 || !BASE58.test(text) || base58.decode(text).length !== 32)
    return 'is not a Solana address, which is 32 bytes in base58'
  return undefined
}

export function parseSolanaAddress(input: string): string {
  const text = input.trim()
  const why = whyNoAddress(text)
  if (why)
    throw new PurserError('invalid_address', `${quote(text)} ${why}.`, 'Copy it again from its source.')
  return text
}
