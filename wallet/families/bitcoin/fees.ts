import { hasCode } from '../../../shared/errors.ts'
import type { Bitcoin } from './bitcoin.ts'

// Rates are in satoshis per 1,000 virtual bytes.

/** The least that nodes have long relayed, and the least by which a replacement must outbid. */
export const RELAY_RATE = 1000
export const MAX_RATE = 1_000_000
const TARGET_BLOCKS = 3

export const feeAt = (rate: number, vbytes: number): number => Math.ceil((rate * vbytes) / 1000)

/** Undefined where the server asks for more than any payment could need. */
export async function estimateRate({ electrum }: Bitcoin): Promise<number | undefined> {
  // Where the protocol has -1 for no estimate, Blockstream's electrs answers with an error.
  const estimate = electrum
    .call('estimatefee', TARGET_BLOCKS)
    .catch((error) => (hasCode(error, 'node_refused') ? -1 : Promise.reject(error)))
  const quotes = await Promise.all([estimate, electrum.call('relayfee')])
  const rate = Math.max(RELAY_RATE, ...quotes.map((btc) => Math.round(btc * 1e8)))
  return rate > MAX_RATE ? undefined : rate
}

export async function readRate(bitcoin: Bitcoin): Promise<number> {
  const rate = await estimateRate(bitcoin)
  if (rate !== undefined) return rate
  throw bitcoin.electrum.caught(`asks for a fee of more than ${MAX_RATE / 1000} sat/vB`)
}
