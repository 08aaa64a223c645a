import { sha256 } from '@noble/hashes/sha2.js'
import type { BitcoinNetwork } from '../../../shared/families/bitcoin/network.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import type { Money } from '../../../shared/money/proposal.ts'

export interface Network {
  name: BitcoinNetwork
  genesis: string
  bech32: string
  pubKeyHash: number
  scriptHash: number
  wif: number
  /** The zero bits that a block's hash must start with. Mainnet has asked for more since before SegWit. */
  workBits: number
}

const TEST_PREFIXES = { pubKeyHash: 0x6f, scriptHash: 0xc4, wif: 0xef }

export const NETWORKS: Record<BitcoinNetwork, Network> = {
  mainnet: {
    name: 'mainnet',
    genesis: '000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f',
    bech32: 'bc',
    pubKeyHash: 0x00,
    scriptHash: 0x05,
    wif: 0x80,
    workBits: 70,
  },
  testnet: {
    name: 'testnet',
    genesis: '000000000933ea01ad0ee984209779baaec3ced90fa3f408719526f8d77f4943',
    bech32: 'tb',
    ...TEST_PREFIXES,
    workBits: 32,
  },
  regtest: {
    name: 'regtest',
    genesis: '0f9188f13cb7b2c71f2a335e3a4fc328bf5beb436012afca590b1a11466e2206',
    bech32: 'bcrt',
    ...TEST_PREFIXES,
    workBits: 1,
  },
}

export const networkOf = ({ network = 'mainnet' }: Chain): Network => NETWORKS[network]

export const hash256 = (bytes: Uint8Array): Uint8Array => sha256(sha256(bytes))

/** Hashes are written with their bytes reversed. */
export const idOf = (hash: Uint8Array): string => Buffer.from(hash).reverse().toString('hex')

/** All the satoshis that can exist fit a double exactly, so next to the chain they are plain numbers. */
export function inBtc(satoshis: number): Money {
  const coin = { symbol: 'BTC', decimals: 8 }
  return { symbol: coin.symbol, amount: formatAmount(fromBaseUnits(BigInt(satoshis), coin)) }
}
