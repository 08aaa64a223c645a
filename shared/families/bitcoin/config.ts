import * as v from 'valibot'
import { isLoopbackUrl } from '../../config/loopback.ts'
import { Endpoint } from '../../config/url.ts'
import type { Chain } from '../../money/assets.ts'
import { BITCOIN_DEFAULTS, type BitcoinNetwork } from './network.ts'

export const Certificate = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^-----BEGIN CERTIFICATE-----[\s\S]+-----END CERTIFICATE-----$/, 'Expected a certificate as PEM'),
)

interface Settings {
  network?: BitcoinNetwork
  rpc?: string[]
  confirmations?: number
  certificate?: string
}

/** Lays the owner's settings over a network's defaults. */
export function bitcoinChainOf(base: Chain, settings: Settings): Chain {
  const { network = base.network ?? 'mainnet', certificate } = settings
  const defaults = BITCOIN_DEFAULTS[network]
  const { rpc = defaults.rpc, confirmations = defaults.confirmations } = settings
  const { chainId } = defaults
  return { ...base, network, chainId, rpc, confirmations, ...(certificate && { certificate }) }
}

export function whyBadServers(rpc: string[]): string | undefined {
  if (rpc.length === 0) return 'is needed, since regtest has no public server'
  for (const url of rpc) {
    const { protocol, port } = new URL(url)
    if (!/^(ssl|tls|tcp):$/.test(protocol) || !port) return 'takes Electrum servers, as "ssl://host:50002"'
    if (protocol === 'tcp:' && !isLoopbackUrl(url))
      return 'takes "tcp://" only on this machine, since it is neither private nor authentic. Use "ssl://"'
  }
  return undefined
}

export const rgbSettings = { rgb: v.optional(Endpoint) }
