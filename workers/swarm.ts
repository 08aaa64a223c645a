// The swarm worker's entry point on Bare: `bare swarm.js HOME [BOOTSTRAP_JSON]`.
// The daemon's pipe is file descriptor 3. This process holds no wallet key.
import 'bare-encoding/global'
import hrtime from 'bare-hrtime'
import Pipe from 'bare-pipe'
import HyperDHT from 'hyperdht'
import { Bootstrap, dhtOptions } from '../shared/config/swarm.ts'
import { steadyTimers } from '../shared/machine-clock.ts'
import { openLink, unknownMethod } from '../shared/messages/link.ts'
import { parse } from '../shared/schema.ts'
import { within } from '../shared/time.ts'
import type { OpenPart, Part, Surroundings } from './swarm/part.ts'

const CLOSE_PATIENCE_MS = 2000

/** By the prefix of their methods. */
const PARTS = new Map<string, () => Promise<OpenPart>>([
  ['devices/', async () => (await import('./swarm/companion/link.ts')).openDeviceLink],
  ['market/', async () => (await import('./swarm/market.ts')).openMarket],
])

steadyTimers(() => Number(hrtime.bigint() / 1_000_000n))

const [home = '', bootstrap] = Bare.argv.slice(2)
const dht = new HyperDHT(dhtOptions(parse(Bootstrap, bootstrap && JSON.parse(bootstrap))))
const opened = new Map<string, Promise<Part>>()

async function closeParts(): Promise<void> {
  await Promise.allSettled([...opened.values()].map(async (part) => (await part).close()))
  await dht.destroy()
}

let closing: Promise<void> | undefined
function close(): Promise<void> {
  closing ??= within(CLOSE_PATIENCE_MS, closeParts())
  return closing
}

async function handle(method: string, params: unknown): Promise<unknown> {
  if (method === 'close') return close()
  const prefix = method.slice(0, method.indexOf('/') + 1)
  const load = PARTS.get(prefix)
  if (!load) throw unknownMethod(method)
  const part = opened.get(prefix) ?? load().then((open) => open(surroundings))
  opened.set(prefix, part)
  return (await part).handle(method, params)
}

const daemon = openLink(new Pipe(3), handle)
const surroundings: Surroundings = { home, dht, daemon, log: (message) => console.error(message) }
daemon.closed.then(close).finally(() => Bare.exit(0))
