// The connection string of Nostr Wallet Connect (NIP-47).
import * as v from 'valibot'
import { PurserError } from '../../errors.ts'
import { hex } from '../../schema.ts'
import { isRelay, RELAY_RULE } from './chain.ts'

/** `wallet` is the public key that the owner's wallet answers with. Whoever has `secret` can spend. */
export const Connection = v.object({ wallet: hex(32), secret: hex(32) })
export type Connection = v.InferOutput<typeof Connection>

/** The purpose of the key that encrypts it. */
export const CONNECTION_KEY = 'lightning-connection'

const MAX_RELAYS = 8

/** No error quotes the text, since it holds the secret. */
const refuse = (why: string): PurserError =>
  new PurserError(
    'invalid_connection',
    `That is not a usable connection string. ${why}.`,
    'Make a Nostr Wallet Connect connection in your Lightning wallet, and paste all of it.',
  )

export function parseConnection(text: string): Connection & { relays: string[] } {
  const [, wallet, query] =
    /^nostr\+?walletconnect:(?:\/\/)?([0-9a-f]{64})\/?\?(\S+)$/i.exec(text.trim()) ?? []
  if (!wallet) throw refuse('It starts with "nostr+walletconnect://" and the public key of the wallet')
  const params = new URLSearchParams(query)
  const secret = params.get('secret') ?? ''
  if (!/^[0-9a-f]{64}$/i.test(secret)) throw refuse('Its secret is missing or cut short')
  const relays = [...new Set(params.getAll('relay'))].slice(0, MAX_RELAYS)
  if (relays.length === 0) throw refuse('It names no relay')
  if (!relays.every(isRelay)) throw refuse(RELAY_RULE)
  // The relays are stored in the open.
  if (relays.join().includes(secret)) throw refuse('It repeats the secret in a relay')
  return { wallet: wallet.toLowerCase(), secret: secret.toLowerCase(), relays }
}
