import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { BITCOIN_DEFAULTS, BitcoinNetwork } from '../families/bitcoin/network.ts'
import { integer } from '../schema.ts'
import { quote } from '../wording/text.ts'

/** A token, or without an address the chain's own coin. */
export const Asset = v.object({
  symbol: v.string(),
  decimals: integer(0, 18),
  address: v.optional(v.string()),
})
export type Asset = v.InferOutput<typeof Asset>

/** A chain as the owner sealed it, with nothing left to defaults. */
export const Chain = v.object({
  name: v.string(),
  family: v.picklist(['evm', 'bitcoin', 'lightning', 'solana', 'rgb']),
  chainId: integer(-1000),
  rpc: v.array(v.string()),
  confirmations: integer(1),
  blockSeconds: v.number(),
  coin: Asset,
  tokens: v.array(Asset),
  /** Set for a development chain, whose blocks and time move only on demand. */
  test: v.optional(v.boolean()),
  /** Where fees may be paid in a token: the URL of the bundler and paymaster. */
  gasless: v.optional(v.string()),
  /** The Safe from which the wallet draws what a payment lacks. */
  reserve: v.optional(v.string()),
  /** These two are Bitcoin's. With a certificate, TLS trusts that one alone. */
  network: v.optional(BitcoinNetwork),
  certificate: v.optional(v.string()),
  /** For Lightning and RGB: the access to the owner's own node, encrypted. */
  connection: v.optional(v.string()),
})
export type Chain = v.InferOutput<typeof Chain>

const token = (symbol: string, address: string): Asset => ({ symbol, address, decimals: 6 })
const coin = (symbol: string): Asset => ({ symbol, decimals: 18 })

export const KNOWN_CHAINS: readonly Chain[] = [
  {
    name: 'ethereum',
    family: 'evm',
    chainId: 1,
    rpc: ['https://ethereum-rpc.publicnode.com', 'https://eth.drpc.org'],
    confirmations: 3,
    blockSeconds: 12,
    coin: coin('ETH'),
    tokens: [
      token('USDT', '0xdAC17F958D2ee523a2206206994597C13D831ec7'),
      token('XAUT', '0x68749665FF8D2d112Fa859AA293F07A622782F38'),
      token('USAT', '0x07041776f5007ACa2A54844F50503a18A72A8b68'),
      token('USDC', '0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48'),
    ],
  },
  {
    name: 'polygon',
    family: 'evm',
    chainId: 137,
    rpc: ['https://polygon-bor-rpc.publicnode.com', 'https://polygon.drpc.org'],
    confirmations: 16,
    blockSeconds: 2,
    coin: coin('POL'),
    tokens: [
      token('USDT', '0xc2132D05D31c914a87C6611C10748AEb04B58e8F'),
      token('XAUT', '0xF1815bd50389c46847f0Bda824eC8da914045D14'),
      token('USDC', '0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359'),
    ],
  },
  {
    name: 'arbitrum',
    family: 'evm',
    chainId: 42161,
    rpc: [
      'https://arb1.arbitrum.io/rpc',
      'https://arbitrum-one-rpc.publicnode.com',
      'https://arbitrum.drpc.org',
    ],
    confirmations: 20,
    blockSeconds: 0.25,
    coin: coin('ETH'),
    tokens: [
      token('USDT', '0xFd086bC7CD5C481DCC9C85ebE478A1C0b69FCbb9'),
      token('XAUT', '0x40461291347e1eCbb09499F3371D3f17f10d7159'),
      token('USDC', '0xaf88d065e77c8cC2239327C5EDb3A432268e5831'),
    ],
  },
  {
    name: 'base',
    family: 'evm',
    chainId: 8453,
    rpc: ['https://mainnet.base.org', 'https://base-rpc.publicnode.com', 'https://base.drpc.org'],
    confirmations: 5,
    blockSeconds: 2,
    coin: coin('ETH'),
    tokens: [token('USDC', '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913')],
  },
  {
    name: 'plasma',
    family: 'evm',
    chainId: 9745,
    rpc: ['https://rpc.plasma.to', 'https://plasma.drpc.org'],
    confirmations: 3,
    blockSeconds: 1,
    coin: coin('XPL'),
    tokens: [token('USDT', '0xB8CE59FC3717ada4C02eaDF9682A9e934F625ebb')],
  },
  {
    name: 'stable',
    family: 'evm',
    chainId: 988,
    rpc: ['https://rpc.stable.xyz', 'https://stable.drpc.org'],
    confirmations: 1,
    blockSeconds: 0.7,
    // The gas coin and the token are two views of one balance.
    coin: coin('USDT'),
    tokens: [token('USDT', '0x779Ded0c9e1022225f8E0630b35a9b54bE713736')],
  },
  {
    name: 'bitcoin',
    family: 'bitcoin',
    network: 'mainnet',
    ...BITCOIN_DEFAULTS.mainnet,
    blockSeconds: 600,
    coin: { symbol: 'BTC', decimals: 8 },
    tokens: [],
  },
]

const ALIASES = new Map([
  ['USDT0', 'USDT'],
  ['XAUT0', 'XAUT'],
])

export function canonicalSymbol(symbol: string): string {
  const upper = symbol.trim().toUpperCase()
  return ALIASES.get(upper) ?? upper
}

/** Whether the gas coin is also one of the chain's tokens, as on Stable. */
export function coinIsToken(chain: Chain): boolean {
  return chain.tokens.some(({ symbol }) => symbol === chain.coin.symbol)
}

/** What can be held on a chain, each asset once. */
export function assetsOf(chain: Chain): Asset[] {
  return coinIsToken(chain) ? chain.tokens : [...chain.tokens, chain.coin]
}

export function findChain(chains: readonly Chain[], name: string): Chain {
  const wanted = name.trim().toLowerCase()
  const chain = chains.find((each) => each.name === wanted)
  if (chain) return chain
  throw new PurserError(
    'unknown_chain',
    `This wallet has no chain named ${quote(name)}.`,
    `Use one of: ${chains.map((each) => each.name).join(', ')}.`,
  )
}

export function findAsset(chain: Chain, symbol: string): Asset {
  const wanted = canonicalSymbol(symbol)
  const assets = assetsOf(chain)
  const asset = assets.find((each) => each.symbol === wanted)
  if (asset) return asset
  throw new PurserError(
    'unknown_asset',
    `${quote(symbol)} is not an asset on ${chain.name}.`,
    `On ${chain.name} use one of: ${assets.map((each) => each.symbol).join(', ')}.`,
  )
}

/** Lightning and RGB receive by invoice. Their funds are in a wallet of their own, which the recovery phrase does not open. */
export const hasAddress = ({ family }: Pick<Chain, 'family'>): boolean =>
  family !== 'lightning' && family !== 'rgb'
