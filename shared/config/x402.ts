import * as v from 'valibot'
import { messageOf } from '../errors.ts'
import { formatAmount, parsePositiveAmount, toBaseUnits } from '../money/amount.ts'
import { type Chain, canonicalSymbol, findAsset, findChain } from '../money/assets.ts'
import { text } from '../schema.ts'
import type { Presets } from './presets.ts'
import { Url } from './url.ts'

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'] as const
const Method = v.pipe(v.string(), v.trim(), v.toUpperCase(), v.picklist(METHODS))

/** Where a token takes authorizations and gas is cheap. Most clients pay the first offer that they know. */
const DEFAULT_CHAINS = new Map([
  ['USDC', ['base', 'polygon', 'arbitrum', 'base-sepolia']],
  ['USDT', ['plasma', 'stable']],
])

const HttpUrl = v.pipe(Url, v.regex(/^https?:\/\//i, 'Expected an http or https URL'))

const NOT_A_HOST = 'Expected "HOST" or "HOST:PORT", such as "127.0.0.1:4021"'
const HOST = /^([\w.-]+|\[[\da-f:.]+\])(?::([1-9]\d{0,4}))?$/i

/** Spelt as a URL spells it, so that it can be compared with one. */
const PrivateHost = v.pipe(
  v.string(),
  v.trim(),
  v.regex(HOST, NOT_A_HOST),
  v.check((host) => v.is(HttpUrl, `http://${host}`), NOT_A_HOST),
  v.transform((host) =>
    host.replace(HOST, (_, name, port) => new URL(`http://${name}`).hostname + (port ? `:${port}` : '')),
  ),
)

const ServiceSettings = v.strictObject({
  price: v.string('Write the price in quotes, such as "0.01"'),
  upstream: HttpUrl,
  symbol: v.optional(v.string()),
  chains: v.optional(v.array(v.string())),
  methods: v.optional(v.pipe(v.array(Method), v.minLength(1, 'Expected a method')), ['GET', 'POST']),
  description: v.optional(text(500), ''),
})

const ServiceName = v.pipe(v.string(), v.regex(/^[a-z0-9][\w-]{0,63}$/i, 'Use letters, digits, "_" and "-"'))

const X402Config = v.strictObject({
  allowPrivateHosts: v.optional(v.array(PrivateHost), []),
  facilitator: v.optional(HttpUrl),
  discovery: v.optional(HttpUrl),
  services: v.optional(
    v.pipe(
      v.unknown(),
      v.check(
        (value) => !Array.isArray(value) || value.length === 0,
        'Expected { "NAME": { "price", "upstream" } }',
      ),
      v.record(ServiceName, ServiceSettings),
    ),
    {},
  ),
})
type X402Config = v.InferOutput<typeof X402Config>

export const x402Settings = { x402: v.optional(X402Config) }

/** A paid route as the owner sealed it. */
export const Service = v.object({
  name: v.string(),
  price: v.string(),
  symbol: v.string(),
  /** By chain, where the token is another. */
  otherSymbols: v.optional(v.record(v.string(), v.string())),
  chains: v.array(v.string()),
  methods: v.array(v.picklist(METHODS)),
  upstream: v.string(),
  description: v.string(),
})
export type Service = v.InferOutput<typeof Service>

export const SealedX402 = v.object({
  allowPrivateHosts: v.array(v.string()),
  facilitator: v.optional(v.string()),
  discovery: v.optional(v.string()),
  services: v.array(Service),
})
export type SealedX402 = v.InferOutput<typeof SealedX402>

export const servicePath = (name: string): string => `/x402/${name}`

/** Where buyers reach a route: behind the owner's proxy, or else at the daemon. Without either, only its path. */
export function routeUrl(
  { publicUrl, url }: { publicUrl?: string; url?: string | null },
  name: string,
): string {
  const base = publicUrl ?? url
  return base ? new URL(servicePath(name), base).href : servicePath(name)
}

/** The token in which a service is paid on one of its chains. */
export const symbolOn = (
  { symbol, otherSymbols }: Pick<Service, 'symbol' | 'otherSymbols'>,
  chain: string,
): string => otherSymbols?.[chain] ?? symbol

/** Such as "USDC or USDT". */
export const symbolsOf = ({ symbol, otherSymbols = {} }: Pick<Service, 'symbol' | 'otherSymbols'>): string =>
  [...new Set([symbol, ...Object.values(otherSymbols)])].join(' or ')

function resolveService(
  name: string,
  settings: v.InferOutput<typeof ServiceSettings>,
  all: Chain[],
  presets: Presets,
): Service {
  const price = parsePositiveAmount(settings.price)
  const usual = presets === 1 ? ['USDT'] : ['USDC', 'USDT']
  const wanted = settings.symbol === undefined ? usual : [canonicalSymbol(settings.symbol)]
  const chains =
    settings.chains?.map((chain) => findChain(all, chain)) ??
    wanted
      .flatMap((symbol) => DEFAULT_CHAINS.get(symbol) ?? [])
      .flatMap((each) => all.filter((chain) => chain.name === each))
  const symbols = chains.map((chain) => {
    const held = [...wanted, ...(settings.symbol ? [] : ['USDC'])].find((each) =>
      chain.tokens.some(({ symbol }) => symbol === each),
    )
    const asset = findAsset(chain, held ?? settings.symbol ?? 'USDT')
    if (!asset.address) throw new Error(`${asset.symbol} is not a token on ${chain.name}.`)
    toBaseUnits(price, asset)
    return [chain.name, asset.symbol] as const
  })
  const symbol = symbols[0]?.[1]
  if (symbol === undefined) throw new Error('It needs "chains" on which to be paid.')
  const others = symbols.filter(([, each]) => each !== symbol)
  return {
    ...settings,
    name,
    price: formatAmount(price),
    symbol,
    ...(others.length > 0 && { otherSymbols: Object.fromEntries(others) }),
    chains: chains.map((chain) => chain.name),
  }
}

/** Checks the services against the wallet's chains, and leaves nothing to defaults. */
export function resolveX402(
  config: X402Config,
  chains: Chain[],
  presets: Presets,
  invalid: (message: string) => Error,
): SealedX402 {
  const services = Object.entries(config.services).map(([name, settings]) => {
    try {
      return resolveService(name, settings, chains, presets)
    } catch (error) {
      throw invalid(`"x402.services.${name}": ${messageOf(error)}`)
    }
  })
  return { ...config, services }
}
