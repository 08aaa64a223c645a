// The owner's rgb-lightning-node, as a chain of the wallet.
import * as v from 'valibot'
import { isLoopbackUrl } from '../../config/loopback.ts'
import type { Api } from '../../messages/api.ts'
import type { Chain } from '../../money/assets.ts'
import { integer, Nothing, text } from '../../schema.ts'
import type { BitcoinNetwork } from '../bitcoin/network.ts'

export const RGB = 'rgb'
export const ACCESS_KEY = 'rgb-access'

/** The token is good for this URL alone, so no later setting can send it elsewhere. */
export const Access = v.object({ url: text(2000), rgbToken: text(8000) })

const CHAIN_IDS = { mainnet: -30, testnet: -31, regtest: -32 }

interface Settings {
  network?: BitcoinNetwork
  rpc?: string[]
  connection?: string
  tokens: Record<string, string | { address: string; decimals: number }>
}

/** A token's `address` is its asset id. `refuse` makes the error for a fault in the settings. */
export function resolveRgb(
  { network = 'mainnet', rpc = [], connection, tokens }: Settings,
  refuse: (why: string) => Error,
): Chain {
  const [url, other] = rpc
  if (!url || other || !connection) throw refuse('it needs one node, as `purser rgb connect` writes it')
  if (!/^https:/i.test(url) && !(/^http:/i.test(url) && isLoopbackUrl(url)))
    throw refuse('a node starts with "https://", or on this machine with "http://"')
  const assets = Object.entries(tokens).map(([name, token]) => {
    const symbol = name.toUpperCase()
    if (typeof token === 'string' || !/^rgb:[\w~-]{1,100}$/.test(token.address) || symbol === 'BTC')
      throw refuse(`${symbol} needs a name other than BTC, an asset id as "address", and "decimals"`)
    return { symbol, address: token.address, decimals: token.decimals }
  })
  const coin = { symbol: 'BTC', decimals: 8 }
  const timing = { confirmations: 1, blockSeconds: 600 }
  return {
    name: RGB,
    family: 'rgb',
    chainId: CHAIN_IDS[network],
    rpc,
    ...timing,
    coin,
    tokens: assets,
    network,
    connection,
  }
}

export const RgbTransferRequest = v.object({
  type: v.literal('rgb-transfer'),
  chain: v.literal(RGB),
  invoice: text(2000),
  amount: text(100),
  symbol: text(120),
})
export type RgbTransferRequest = v.InferOutput<typeof RgbTransferRequest>

export const RgbIssueRequest = v.object({
  type: v.literal('rgb-issue'),
  chain: v.literal(RGB),
  ticker: v.pipe(v.string(), v.regex(/^[A-Z][A-Z\d]{0,7}$/, 'Expected up to 8 capital letters and digits')),
  name: v.pipe(v.string(), v.regex(/^[ -~]{1,40}$/, 'Expected up to 40 ASCII characters')),
  amount: text(100),
  precision: integer(0, 18),
})
export type RgbIssueRequest = v.InferOutput<typeof RgbIssueRequest>

export const rgbApi = {
  /** The node's answer to /listassets, as it came. */
  'rgb/listing': { params: Nothing, result: v.object({ text: v.string() }) },
} satisfies Api
