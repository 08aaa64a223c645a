import * as v from 'valibot'

export const BitcoinNetwork = v.picklist(['mainnet', 'testnet', 'regtest'])
export type BitcoinNetwork = v.InferOutput<typeof BitcoinNetwork>

/** What each network starts from. No EVM chain has an id below 1, so these ids clash with none. */
export const BITCOIN_DEFAULTS = {
  mainnet: {
    chainId: 0,
    rpc: ['ssl://electrum.blockstream.info:50002', 'ssl://electrum.acinq.co:50002'],
    confirmations: 3,
  },
  testnet: { chainId: -1, rpc: ['ssl://electrum.blockstream.info:60002'], confirmations: 3 },
  regtest: { chainId: -2, rpc: [], confirmations: 1 },
} satisfies Record<BitcoinNetwork, object>

/** The two parts of a BIP-21 URI. Any other text has none. */
export function splitBitcoinUri(text: string): { address: string; query: string } | undefined {
  const [, address, query = ''] = /^bitcoin:([^?]*)(?:\?(.*))?$/is.exec(text.trim()) ?? []
  return address === undefined ? undefined : { address, query }
}
