// Which addresses an agent's fetch may reach.
import { lookup } from 'node:dns'
import { BlockList, isIP, type LookupFunction } from 'node:net'
import { networkInterfaces } from 'node:os'
import { PurserError } from '../../../shared/errors.ts'

// IANA's special-purpose registry, multicast, and the address at which Azure serves its hosts' settings.
const SPECIAL_V4 = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '168.63.129.16/32',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.88.99.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
]
// Teredo, documentation and 6to4.
const SPECIAL_V6 = ['2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20']
/** A network without IPv4 reaches it under this prefix (RFC 6052). */
const NAT64 = '64:ff9b::'

function listOf(ranges: string[]): BlockList {
  const list = new BlockList()
  for (const range of ranges) {
    const [address = '', bits] = range.split('/')
    const isV4 = isIP(address) === 4
    list.addSubnet(address, Number(bits), isV4 ? 'ipv4' : 'ipv6')
    if (isV4) list.addSubnet(NAT64 + address, 96 + Number(bits), 'ipv6')
  }
  return list
}

const special = listOf([...SPECIAL_V4, ...SPECIAL_V6])
const routedV6 = listOf(['2000::/3', `${NAT64}/96`])

/** `own` are the machine's own subnets, which with IPv6 are public addresses. */
export function isPublicAddress(address: string, own: string[] = []): boolean {
  const version = isIP(address)
  if (version === 0 || (version === 6 && !routedV6.check(address, 'ipv6'))) return false
  const family = version === 4 ? 'ipv4' : 'ipv6'
  return !special.check(address, family) && !listOf(own).check(address, family)
}

const ownSubnets = (): string[] =>
  Object.values(networkInterfaces()).flatMap((entries = []) => entries.flatMap(({ cidr }) => cidr ?? []))

const hostAndPort = ({ hostname, port, protocol }: URL): string =>
  `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`

export const isAllowedHost = (url: URL, allowed: string[]): boolean =>
  allowed.includes(url.hostname) || allowed.includes(hostAndPort(url))

function privateHost(url: URL): PurserError {
  return new PurserError(
    'private_address',
    `${url.host} is a loopback, private or link-local address.`,
    `The owner can add "${hostAndPort(url)}" to "x402.allowPrivateHosts" in config.json and run \`purser policy apply\`.`,
  )
}

/**
 * Returns the resolver for a connection to this URL. The socket uses the very addresses that it checked,
 * so a name cannot change its answer in between. An address needs no resolver, and is checked here.
 */
export function publicLookup(url: URL): LookupFunction {
  const literal = url.hostname.replace(/^\[|\]$/g, '')
  if (isIP(literal) && !isPublicAddress(literal, ownSubnets())) throw privateHost(url)
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      if (error) return done(error, [])
      const own = ownSubnets()
      const [first] = found
      if (!first || !found.every(({ address }) => isPublicAddress(address, own)))
        return done(privateHost(url), [])
      return options.all ? done(null, found) : done(null, first.address, first.family)
    })
}
