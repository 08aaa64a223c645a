// The built-in chains and tokens. A home keeps the set that it was made with until its owner asks for a
// newer one, so that an upgrade adds no node and no asset to what the owner seals next.
import * as v from 'valibot'
import { SOLANA, SOLANA_DEVNET } from '../families/solana/chains.ts'
import { type Chain, KNOWN_CHAINS } from '../money/assets.ts'
import { type Network, TESTNET_CHAINS } from './network.ts'

export const Presets = v.picklist([1, 2], 'Expected 1 or 2')
export type Presets = v.InferOutput<typeof Presets>

export const LATEST_PRESETS: Presets = 2

/** The first set. Whatever else is built in belongs to the second. */
const FIRST = {
  chains: ['ethereum', 'polygon', 'arbitrum', 'plasma', 'stable', 'bitcoin', 'sepolia'],
  tokens: ['USDT', 'XAUT', 'USAT'],
}

/** `named` are the chains that config.json names without defining them, which only a built-in can be. */
export function builtInChains(network: Network, presets: Presets, named: readonly string[]): Chain[] {
  const solana = named.includes(SOLANA.name) ? [network === 'testnet' ? SOLANA_DEVNET : SOLANA] : []
  const usual = (network === 'testnet' ? TESTNET_CHAINS : KNOWN_CHAINS).flatMap((chain) => {
    if (presets === LATEST_PRESETS) return [chain]
    if (!FIRST.chains.includes(chain.name)) return named.includes(chain.name) ? [chain] : []
    return [{ ...chain, tokens: chain.tokens.filter(({ symbol }) => FIRST.tokens.includes(symbol)) }]
  })
  return [...usual, ...solana]
}
