// Solana's two clusters. Neither is part of a wallet until config.json names it.
import type { Chain } from '../../money/assets.ts'

const cluster = (chainId: number, url: string, mints: Record<string, string>): Chain => ({
  name: 'solana',
  family: 'solana',
  chainId,
  rpc: [url],
  // Nothing is settled before its block is finalized, so there is no depth to choose.
  confirmations: 1,
  blockSeconds: 0.4,
  coin: { symbol: 'SOL', decimals: 9 },
  tokens: Object.entries(mints).map(([symbol, address]) => ({ symbol, address, decimals: 6 })),
})

/** The ids are those of Solana's token list, negated so that they clash with no EVM chain's. */
export const SOLANA = cluster(-101, 'https://api.mainnet-beta.solana.com', {
  USDT: 'Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB',
  USDC: 'EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v',
})
export const SOLANA_DEVNET = cluster(-103, 'https://api.devnet.solana.com', {
  USDC: '4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU',
})

/** By chain id, how a cluster's genesis hash starts. CAIP-2 names the cluster by it. */
export const GENESIS = new Map([
  [SOLANA.chainId, '5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp'],
  [SOLANA_DEVNET.chainId, 'EtWTRABZaYq6iMfeYKouRu166VU2xqa1'],
])
