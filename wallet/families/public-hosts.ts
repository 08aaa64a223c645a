// A payee chooses some of the servers that are called, and must not choose one on the owner's own network.
import { PurserError } from '../../shared/errors.ts'
import type { Wallet } from '../core/wallet.ts'

const PUBLIC_NAME = /\.(?!(local|localhost|internal|lan|home|arpa|onion)$)[a-z][a-z0-9-]+$/

export const isAllowedHost = ({ policies }: Wallet, host: string): boolean =>
  policies.current().sealed.settings.x402?.allowPrivateHosts.includes(host) ?? false

/** A server on the owner's own network has no certificate for a public name, so TLS keeps requests from it. */
export function requirePublicHost(
  wallet: Wallet,
  { protocol, host, hostname, port }: URL,
  what: string,
): void {
  if (/^https?:$/.test(protocol) && isAllowedHost(wallet, host)) return
  if (!wallet.keys.sandbox && protocol === 'https:' && !port && PUBLIC_NAME.test(hostname)) return
  throw new PurserError(
    'private_address',
    `${what} is served over HTTPS by a public host, and this one leads elsewhere.`,
    'The owner can add its host and port to "x402.allowPrivateHosts" in config.json.',
  )
}
