// x402's messages, versions 1 and 2, for the "exact" scheme.
import * as v from 'valibot'
import { GENESIS, SOLANA } from '../../../shared/families/solana/chains.ts'

export type Version = 1 | 2

export const TERMS_HEADER = 'payment-required'
export const PAYMENT_HEADERS = { 1: 'x-payment', 2: 'payment-signature' } as const
export const RECEIPT_HEADERS = { 1: 'x-payment-response', 2: 'payment-response' } as const

/** Version 1 names its networks. These are the names of the official packages. */
const V1_CHAIN_IDS = new Map(
  Object.entries({
    abstract: 2741,
    'abstract-testnet': 11124,
    avalanche: 43114,
    'avalanche-fuji': 43113,
    base: 8453,
    'base-sepolia': 84532,
    celo: 42220,
    ethereum: 1,
    iotex: 4689,
    monad: 143,
    polygon: 137,
    'polygon-amoy': 80002,
    sei: 1329,
    sepolia: 11155111,
    stable: 988,
    'stable-testnet': 2201,
  }),
)

/** Whether a network is among those of the `x402` package, from which version 1's clients are built. */
export const isOldNetwork = (network: string): boolean =>
  /^(abstract|avalanche|base|iotex|polygon|sei)(-(testnet|fuji|sepolia|amoy))?$/.test(network)

interface Named {
  name: string
  chainId: number
}

/** A chain that version 1 has no name for, such as Plasma, goes by the wallet's. */
export function networkOf({ name, chainId }: Named, version: Version): string {
  if (version === 2) return `eip155:${chainId}`
  return [...V1_CHAIN_IDS].find(([, id]) => id === chainId)?.[0] ?? name
}

export function isNetwork(network: string, { name, chainId }: Named): boolean {
  const genesis = GENESIS.get(chainId)
  if (genesis)
    return [`solana:${genesis}`, chainId === SOLANA.chainId ? 'solana' : 'solana-devnet'].includes(network)
  const id = V1_CHAIN_IDS.get(network)
  return id === undefined ? network === name || network === `eip155:${chainId}` : id === chainId
}

export const encodeHeader = (value: unknown): string => Buffer.from(JSON.stringify(value)).toString('base64')

/** The schema of a header that holds base64 JSON. */
export const inHeader = <S extends v.GenericSchema>(schema: S) =>
  v.pipe(
    v.string(),
    v.transform((text) => Buffer.from(text, 'base64').toString()),
    v.parseJson(undefined, 'Expected JSON in base64'),
    schema,
  )

export const Receipt = v.object({
  success: v.boolean(),
  transaction: v.fallback(
    v.optional(v.pipe(v.string(), v.regex(/^(0x[0-9a-f]{64}|[1-9a-z]{64,88})$/i))),
    undefined,
  ),
  errorReason: v.nullish(v.string()),
})
export type Receipt = v.InferOutput<typeof Receipt>
