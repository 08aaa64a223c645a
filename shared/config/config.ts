import * as v from 'valibot'
import { messageOf, PurserError } from '../errors.ts'
import { bitcoinChainOf, Certificate, rgbSettings, whyBadServers } from '../families/bitcoin/config.ts'
import { BitcoinNetwork } from '../families/bitcoin/network.ts'
import { parseEvmAddress } from '../families/evm/address.ts'
import { bundlerFor } from '../families/evm/gasless.ts'
import { EncryptedConnection, LIGHTNING, resolveLightning } from '../families/lightning/chain.ts'
import { RGB, resolveRgb } from '../families/rgb/chain.ts'
import { type Asset, Chain, canonicalSymbol, KNOWN_CHAINS } from '../money/assets.ts'
import { isSlipOf, unknownWord } from '../policy/suggest.ts'
import { parseSafeAddress } from '../reserve/reserve.ts'
import { integer, parse } from '../schema.ts'
import { quote } from '../wording/text.ts'
import { AlertSettings } from './alerts.ts'
import { companionSettings } from './companion.ts'
import { gateSettings } from './gate.ts'
import { Network, refuseRealChains, TESTNET_CHAINS } from './network.ts'
import { builtInChains, LATEST_PRESETS, Presets } from './presets.ts'
import { swarmSettings } from './swarm.ts'
import { Url } from './url.ts'
import { resolveX402, SealedX402, x402Settings } from './x402.ts'

const HINT = 'Correct config.json; docs/configuration.md lists its keys.'
const invalid = (message: string): PurserError =>
  new PurserError('invalid_config', `config.json: ${message}`, HINT)

const Name = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^[a-z0-9][\w.-]{0,31}$/i, 'Use letters, digits, ".", "_" and "-"'),
)

const ChainSettings = v.strictObject({
  enabled: v.optional(v.boolean(), true),
  rpc: v.optional(
    v.pipe(
      v.union([Url, v.array(Url)], 'Expected a list of URLs'),
      v.transform((urls) => [urls].flat()),
      v.minLength(1, 'Expected at least one URL'),
      v.maxLength(8),
    ),
  ),
  chainId: v.optional(integer(1)),
  confirmations: v.optional(integer(1, 1000)),
  gasCoin: v.optional(Name),
  gasless: v.optional(v.union([v.boolean(), Url], 'Expected true, false or the URL of a bundler')),
  test: v.optional(v.boolean()),
  reserve: v.optional(v.string()),
  network: v.optional(BitcoinNetwork),
  certificate: v.optional(Certificate),
  connection: v.optional(EncryptedConnection),
  tokens: v.optional(
    v.record(Name, v.union([v.string(), v.strictObject({ address: v.string(), decimals: integer(0, 18) })])),
    {},
  ),
})
type ChainSettings = v.InferOutput<typeof ChainSettings>

export const Config = v.strictObject({
  schemaVersion: v.optional(v.literal(1, 'This version of Purser reads schemaVersion 1'), 1),
  network: v.optional(Network, 'mainnet'),
  presets: v.optional(Presets),
  alerts: v.optional(AlertSettings),
  ...gateSettings,
  ...swarmSettings,
  ...companionSettings,
  ...x402Settings,
  ...rgbSettings,
  http: v.optional(
    v.strictObject({
      host: v.optional(v.string(), '127.0.0.1'),
      port: v.optional(integer(0, 65535), 3420),
      publicUrl: v.optional(Url),
    }),
    {},
  ),
  chains: v.optional(v.record(Name, ChainSettings), {}),
})
export type Config = v.InferOutput<typeof Config>

export function parseConfig(value: unknown): Config {
  try {
    return parse(Config, value)
  } catch (error) {
    throw invalid(messageOf(error))
  }
}

/** The part of config.json that can move money. It takes effect only when the owner seals it. */
export const WalletSettings = v.object({
  /** Absent for the first set. */
  presets: v.optional(Presets),
  chains: v.array(Chain),
  x402: v.optional(SealedX402),
  alerts: v.optional(AlertSettings),
})
export type WalletSettings = v.InferOutput<typeof WalletSettings>

// Local development chains mine only on demand, so a deeper confirmation would never come.
export const DEVELOPMENT_CHAIN_IDS = [1337, 31337]

function ownChain(name: string, { rpc, chainId }: ChainSettings): Chain {
  if (!rpc || !chainId)
    throw invalid(`${quote(name)} is not a built-in chain, so it needs "rpc" and "chainId"`)
  const confirmations = DEVELOPMENT_CHAIN_IDS.includes(chainId) ? 1 : 12
  const coin = { symbol: 'ETH', decimals: 18 }
  return { name, family: 'evm', chainId, rpc, confirmations, blockSeconds: 2, coin, tokens: [] }
}

function tokensOf(base: Chain, settings: ChainSettings['tokens']): Asset[] {
  const tokens = new Map(base.tokens.map((token) => [token.symbol, token]))
  for (const [name, value] of Object.entries(settings)) {
    const symbol = canonicalSymbol(name)
    const place = `"chains.${base.name}.tokens.${name}"`
    const known = KNOWN_CHAINS.flatMap((chain) => chain.tokens).find((token) => token.symbol === symbol)
    const { address, decimals } =
      typeof value === 'string' ? { address: value, decimals: known?.decimals } : value
    if (decimals === undefined) throw invalid(`${place} needs { "address", "decimals" }`)
    try {
      tokens.set(symbol, { symbol, address: parseEvmAddress(address), decimals })
    } catch (error) {
      throw invalid(`${place}: ${messageOf(error)}`)
    }
  }
  return [...tokens.values()]
}

function resolveBitcoin(base: Chain, settings: ChainSettings): Chain {
  if (
    settings.chainId ||
    settings.gasCoin ||
    settings.gasless ||
    settings.reserve ||
    Object.keys(settings.tokens).length > 0
  )
    throw invalid('"chains.bitcoin" takes no "chainId", "gasCoin", "gasless", "reserve" or "tokens"')
  const chain = bitcoinChainOf(base, settings)
  const why = whyBadServers(chain.rpc)
  if (why) throw invalid(`"chains.bitcoin.rpc" ${why}`)
  return chain
}

function reserveOf(name: string, { reserve }: ChainSettings): Pick<Chain, 'reserve'> {
  try {
    return reserve === undefined ? {} : { reserve: parseSafeAddress(reserve) }
  } catch (error) {
    throw invalid(`"chains.${name}.reserve": ${messageOf(error)}`)
  }
}

function resolveSolana(base: Chain, { enabled: _, rpc = base.rpc, tokens, ...rest }: ChainSettings): Chain {
  const other = Object.keys(tokens).length > 0 ? 'tokens' : Object.keys(rest)[0]
  if (other) throw invalid(`"chains.solana" takes "enabled" and "rpc", and no "${other}"`)
  if (rpc.some((url) => !/^https?:/i.test(url)))
    throw invalid('"chains.solana.rpc" takes http and https URLs')
  return { ...base, rpc }
}

function resolveChain(name: string, settings: ChainSettings, builtIn: readonly Chain[]): Chain {
  // An EVM chain of the owner's may have had this name first.
  if (name === LIGHTNING && !settings.chainId)
    return resolveLightning(settings, (why) => invalid(`"chains.${name}": ${why}`))
  if (name === RGB && !settings.chainId)
    return resolveRgb(settings, (why) => invalid(`"chains.${name}": ${why}`))
  if (settings.connection) throw invalid(`"chains.${name}" takes no "connection", which is Lightning's`)
  const base = builtIn.find((chain) => chain.name === name) ?? ownChain(name, settings)
  if (base.family === 'bitcoin') return resolveBitcoin(base, settings)
  if (base.family === 'solana') return resolveSolana(base, settings)
  if (settings.network || settings.certificate)
    throw invalid(`"chains.${name}" takes no "network" or "certificate", which are Bitcoin's`)
  const { rpc = base.rpc, chainId = base.chainId, confirmations = base.confirmations, gasCoin } = settings
  if (rpc.some((url) => !/^https?:/i.test(url))) {
    throw invalid(`"chains.${name}.rpc" takes http and https URLs`)
  }
  const coin = gasCoin ? { ...base.coin, symbol: canonicalSymbol(gasCoin) } : base.coin
  const tokens = tokensOf(base, settings.tokens)
  const chain = {
    ...base,
    rpc,
    chainId,
    confirmations,
    coin,
    tokens,
    ...(settings.test && { test: true }),
    ...reserveOf(name, settings),
  }
  if (!settings.gasless) return chain
  const refuse = (why: string): Error => invalid(`"chains.${name}.gasless": ${why}`)
  return { ...chain, gasless: bundlerFor(chain, settings.gasless, refuse) }
}

function refuseRepeats(values: readonly (string | number | undefined)[], what: string): void {
  const repeated = values.find((value, at) => value !== undefined && values.indexOf(value) !== at)
  if (repeated !== undefined) throw invalid(`${what} ${repeated} appears twice`)
}

/** Lays the owner's settings over the built-in chains. `usual` is the home's set, unless config.json names one. */
export function walletSettingsOf(config: Config, usual = LATEST_PRESETS): WalletSettings {
  const { network, presets = usual } = config
  const own = Object.entries(config.chains).map(([name, settings]) => [name.toLowerCase(), settings] as const)
  refuseRepeats(
    own.map(([name]) => name),
    'the chain',
  )
  const names = [...KNOWN_CHAINS, ...TESTNET_CHAINS].map(({ name }) => name)
  // Nothing else looks at a chain that is turned off, and the one that was meant would stay on.
  const slip = own.find(([name, { enabled, chainId }]) => !enabled && !chainId && isSlipOf(name, names))
  if (slip) throw invalid(unknownWord(slip[0], 'chain', names))
  const named = own.filter(([, { rpc, chainId }]) => !rpc || !chainId).map(([name]) => name)
  const builtIn = builtInChains(network, presets, named)
  const unchanged = builtIn.map(({ name }) => [name, v.parse(ChainSettings, {})] as const)
  const chains = [...new Map([...unchanged, ...own])]
    .filter(([, { enabled }]) => enabled)
    .map(([name, settings]) => resolveChain(name, settings, builtIn))
  if (network === 'testnet') refuseRealChains(chains)
  // Two names for one chain would share nonces, and two symbols for one token would split its budget.
  refuseRepeats(
    chains.map(({ chainId }) => chainId),
    'the chainId',
  )
  for (const chain of chains)
    refuseRepeats(
      chain.tokens.map(({ address }) => address),
      `on ${chain.name} the token`,
    )
  return {
    ...(presets > 1 && { presets }),
    chains,
    ...(config.x402 && { x402: resolveX402(config.x402, chains, presets, invalid) }),
    ...(config.alerts && { alerts: config.alerts }),
  }
}
