import * as v from 'valibot'
import { isLoopbackUrl } from '../../config/loopback.ts'
import type { Chain } from '../../money/assets.ts'
import type { BitcoinNetwork } from '../bitcoin/network.ts'

export const LIGHTNING = 'lightning'

/** Lightning counts in thousandths of a satoshi. */
export const MILLISATOSHIS = { symbol: 'BTC', decimals: 11 }

/** Negative, so that they clash with no EVM chain's. */
const CHAIN_IDS = { mainnet: -10, testnet: -11, regtest: -12 }

/** The wallet's key and the secret of a connection, encrypted with a key from the vault. */
export const EncryptedConnection = v.pipe(
  v.string(),
  v.regex(/^[0-9a-f]{80,20000}$/, 'Expected what the `connect` command wrote, and never the secret itself'),
)

/** `rpc` are the Nostr relays. */
export function lightningChain(network: BitcoinNetwork, rpc: string[], connection: string): Chain {
  return {
    name: LIGHTNING,
    family: 'lightning',
    chainId: CHAIN_IDS[network],
    rpc,
    confirmations: 1,
    blockSeconds: 1,
    coin: MILLISATOSHIS,
    tokens: [],
    network,
    connection,
  }
}

export const isRelay = (url: string): boolean =>
  v.is(v.pipe(v.string(), v.url()), url) && (/^wss:/i.test(url) || (/^ws:/i.test(url) && isLoopbackUrl(url)))

export const RELAY_RULE = 'A relay starts with "wss://", or on this machine with "ws://"'

interface Settings {
  network?: BitcoinNetwork
  rpc?: string[]
  connection?: string
}

/** The chain that config.json describes. `refuse` makes the error for a fault in it. */
export function resolveLightning(settings: Settings, refuse: (why: string) => Error): Chain {
  const { network = 'mainnet', rpc, connection } = settings
  if (!rpc || !connection)
    throw refuse('it has no connection. Take it out, and run `purser lightning connect`')
  if (!rpc.every(isRelay)) throw refuse(RELAY_RULE)
  return lightningChain(network, rpc, connection)
}
