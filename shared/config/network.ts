import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { BITCOIN_DEFAULTS } from '../families/bitcoin/network.ts'
import { SOLANA_DEVNET } from '../families/solana/chains.ts'
import type { Chain } from '../money/assets.ts'

/** Which chains a config starts from. The vault, and not this, says what a wallet may sign for. */
export const Network = v.pipe(
  v.string(),
  v.trim(),
  v.toLowerCase(),
  v.picklist(['mainnet', 'testnet'], 'Expected "mainnet" or "testnet"'),
)
export type Network = v.InferOutput<typeof Network>

export const Mark = v.picklist(['sandbox', 'testnet'])
export type Mark = v.InferOutput<typeof Mark>

/** What marks the screens and results of a wallet whose money is not real. */
export function markOf(wallet: { sandbox: boolean; testnet: boolean } | undefined): Mark | undefined {
  if (wallet?.sandbox) return 'sandbox'
  return wallet?.testnet ? 'testnet' : undefined
}

// The test USDT and its faucets are those of Tether's WDK: https://github.com/tetherto/wdk-docs
export const TESTNET_CHAINS: readonly Chain[] = [
  {
    name: 'sepolia',
    family: 'evm',
    chainId: 11155111,
    rpc: ['https://ethereum-sepolia-rpc.publicnode.com', 'https://sepolia.drpc.org'],
    confirmations: 2,
    blockSeconds: 12,
    coin: { symbol: 'ETH', decimals: 18 },
    tokens: [
      { symbol: 'USDT', address: '0xd077A400968890Eacc75cdc901F0356c943e4fDb', decimals: 6 },
      { symbol: 'USDC', address: '0x1c7D4B196Cb0C7B01d743Fbc6116a902379C7238', decimals: 6 },
    ],
  },
  {
    name: 'base-sepolia',
    family: 'evm',
    chainId: 84532,
    rpc: ['https://sepolia.base.org', 'https://base-sepolia-rpc.publicnode.com'],
    confirmations: 2,
    blockSeconds: 2,
    coin: { symbol: 'ETH', decimals: 18 },
    tokens: [{ symbol: 'USDC', address: '0x036CbD53842c5426634e7929541eC2318f3dCF7e', decimals: 6 }],
  },
  {
    name: 'bitcoin',
    family: 'bitcoin',
    network: 'testnet',
    ...BITCOIN_DEFAULTS.testnet,
    blockSeconds: 600,
    coin: { symbol: 'BTC', decimals: 8 },
    tokens: [],
  },
]

export const FAUCETS = [
  {
    symbol: 'ETH',
    chain: 'sepolia',
    url: 'https://cloud.google.com/application/web3/faucet/ethereum/sepolia',
  },
  { symbol: 'USDT', chain: 'sepolia', url: 'https://dashboard.pimlico.io/test-erc20-faucet' },
  { symbol: 'USDT', chain: 'sepolia', url: 'https://dashboard.candide.dev/faucet' },
  { symbol: 'USDC', chain: 'base-sepolia', url: 'https://faucet.circle.com' },
  { symbol: 'BTC', chain: 'bitcoin', url: 'https://coinfaucet.eu/en/btc-testnet/' },
]

// Nobody can list every chain with real money on it, so the list is of those without.
const TEST_CHAIN_IDS = Object.values({
  sepolia: 11155111,
  hoodi: 560048,
  polygonAmoy: 80002,
  arbitrumSepolia: 421614,
  baseSepolia: 84532,
  optimismSepolia: 11155420,
  plasmaTestnet: 9746,
  stableTestnet: 2201,
  solanaDevnet: SOLANA_DEVNET.chainId,
  geth: 1337,
  anvil: 31337,
})

const isForTests = ({ family, network = 'mainnet', chainId }: Chain): boolean =>
  ['bitcoin', 'lightning', 'rgb'].includes(family) ? network !== 'mainnet' : TEST_CHAIN_IDS.includes(chainId)

export function refuseRealChains(chains: readonly Chain[]): void {
  const real = chains.find((chain) => !isForTests(chain))
  if (!real) return
  throw new PurserError(
    'invalid_config',
    `A testnet wallet uses only test networks, and ${real.name} is not set to one that Purser knows.`,
    'Keep "network": "testnet" in config.json, and take that chain out. Real money needs a home of its own.',
  )
}
