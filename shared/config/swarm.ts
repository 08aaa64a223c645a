import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { isLoopbackHost } from './loopback.ts'

const Node = v.pipe(
  v.union(
    [
      v.pipe(v.string(), v.trim()),
      v.pipe(
        v.object({ host: v.string(), port: v.number() }),
        v.transform(({ host, port }) => `${host}:${port}`),
      ),
    ],
    'Expected "HOST:PORT"',
  ),
  v.regex(/^[\w.-]{1,253}:\d{1,5}$/, 'Expected "HOST:PORT"'),
)

/** The nodes through which a DHT is joined. Without a list, that is the public DHT. */
export const Bootstrap = v.optional(v.pipe(v.array(Node), v.maxLength(16)))
export type Bootstrap = v.InferOutput<typeof Bootstrap>

export const swarmSettings = {
  /** `enabled` turns the marketplace on. Pairing is on while a device is paired. */
  swarm: v.optional(v.strictObject({ enabled: v.optional(v.boolean(), false), bootstrap: Bootstrap }), {}),
}

const isLocal = (bootstrap: Bootstrap): boolean =>
  bootstrap?.every((node) => isLoopbackHost(node.replace(/:\d+$/, ''))) ?? false

/**
 * The options of HyperDHT's constructor. A node of a local DHT binds only loopback, and a random port:
 * on HyperDHT's usual ones, two local DHTs would run into each other.
 */
export function dhtOptions(bootstrap: Bootstrap): {
  bootstrap?: string[]
  host?: string
  port?: [number, number]
} {
  return isLocal(bootstrap) ? { bootstrap, host: '127.0.0.1', port: [0, 0] } : { bootstrap }
}

export function refuseOutsideDht(sandbox: boolean, bootstrap: Bootstrap): void {
  if (!sandbox || isLocal(bootstrap)) return
  throw new PurserError(
    'sandbox',
    'A sandbox joins no DHT beyond loopback.',
    'Set "swarm.bootstrap" in config.json to a local DHT.',
  )
}
