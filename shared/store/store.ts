import type Corestore from 'corestore'
import Hyperbee from 'hyperbee'
import Hypercore from 'hypercore'
import QuickLRU from 'quick-lru'
import Rache from 'rache'
import type * as v from 'valibot'
import { PurserError } from '../errors.ts'
import type { KeyPair } from '../messages/owner-proof.ts'
import { parse } from '../schema.ts'
import { verifiedBlock, verifyBlocks, verifyHead } from './verified-core.ts'
import { writeFailure } from './write-failure.ts'

const CACHED_NODES = 4096
const CACHED_BLOCKS = 128

export interface Scan {
  prefix: string
  /** Only keys whose part after the prefix sorts below this. */
  below?: string
  /** Only keys whose part after the prefix sorts above this. */
  above?: string
  reverse?: boolean
  limit?: number
}

/** A signed Hyperbee of JSON values, whose every read is proved against the signature. */
export interface Store {
  /** Sees what is staged. */
  get<S extends v.GenericSchema>(key: string, schema: S): Promise<v.InferOutput<S> | undefined>
  /** Keys come without the prefix. */
  scan<S extends v.GenericSchema>(scan: Scan, schema: S): Promise<[string, v.InferOutput<S>][]>
  /** Stages a value, or with undefined its removal. What is staged in one tick is written atomically. */
  put(key: string, value: unknown): void
  /** Has all that is staged during the job written atomically. The job must not `commit` or `scan`. */
  together<T>(job: () => Promise<T>): Promise<T>
  /** Resolves when all that is staged is written and synced. Concurrent callers share one sync. */
  commit(): Promise<void>
  /** The number of blocks in the log. */
  length(): number
  verify(): Promise<void>
}

export interface StoreOptions {
  /** Without the secret key the store can only be read. */
  keys: Pick<KeyPair, 'publicKey'> & Partial<KeyPair>
  /** Makes the last write durable. */
  sync(length: number): Promise<void>
  /** After a failed write the store takes no more, since memory and disk no longer agree. */
  onFailure(error: unknown): void
}

/** Pads a number so that keys sort by it. */
export const ordered = (number: number): string => String(number).padStart(12, '0')

/**
 * What Hyperbee sees as its core. The key pair goes with each append and not to Corestore,
 * which would write the secret key to disk.
 */
function guarded(core: Hypercore, { publicKey, secretKey }: StoreOptions['keys']): object {
  const written = new QuickLRU<number, Buffer>({ maxSize: CACHED_BLOCKS })
  return {
    opened: true,
    fork: 0,
    writable: secretKey !== undefined,
    replicator: {},
    globalCache: new Rache({ maxSize: CACHED_NODES }),
    get length() {
      return core.length
    },
    on() {},
    async update() {},
    async close() {},
    // Hyperbee lets go of a read only if it was made on a snapshot.
    snapshot() {
      return Object.create(this, { length: { value: core.length } })
    },
    async get(index: number, options: { valueEncoding: { decode(block: Buffer): unknown } }) {
      return options.valueEncoding.decode(written.get(index) ?? (await verifiedBlock(core, index)))
    },
    async append(data: Buffer | Buffer[]) {
      const blocks = [data].flat()
      const start = core.length
      await core.append(blocks, { keyPair: secretKey && { publicKey, secretKey } })
      for (const [at, block] of blocks.entries()) written.set(start + at, block)
    },
  }
}

function writeFailed(cause: unknown): never {
  if (cause instanceof PurserError) throw cause
  throw writeFailure(cause, 'Then repeat the call with the same idempotency key.')
}

export async function openStore(
  corestore: Corestore,
  { keys, sync, onFailure }: StoreOptions,
): Promise<Store> {
  const manifest = { version: 1, signers: [{ publicKey: keys.publicKey }] }
  const core = corestore.get({ manifest, active: false })
  await core.ready()
  await verifyHead(core, Hypercore.key(manifest))
  const options = { keyEncoding: 'utf-8', valueEncoding: 'utf-8', extension: false }
  const bee = new Hyperbee(guarded(core, keys), options)
  await bee.ready()

  let staged = new Map<string, string | undefined>()
  let writing = staged
  let latest: Promise<void> = Promise.resolve()
  const jobs = new Set<Promise<unknown>>()

  async function write(): Promise<void> {
    while (jobs.size > 0) await Promise.allSettled(jobs)
    writing = staged
    staged = new Map()
    const batch = bee.batch()
    for (const [key, json] of writing) await (json === undefined ? batch.del(key) : batch.put(key, json))
    await batch.flush()
    await sync(core.length)
  }

  const read = <S extends v.GenericSchema>(schema: S, json: unknown): v.InferOutput<S> =>
    parse(schema, JSON.parse(String(json)), 'damaged_store', 'Run `purser ledger verify`.')

  return {
    async get(key, schema) {
      const unwritten = [staged, writing].find((changes) => changes.has(key))
      const json = unwritten ? unwritten.get(key) : (await bee.get(key))?.value
      return json === undefined ? undefined : read(schema, json)
    },
    async scan({ prefix, above = '', below = '\uffff', reverse, limit }, schema) {
      await latest
      const found: [string, v.InferOutput<typeof schema>][] = []
      const range = { gt: prefix + above, lt: prefix + below, reverse, limit }
      for await (const { key, value } of bee.createReadStream(range)) {
        found.push([key.slice(prefix.length), read(schema, value)])
      }
      return found
    },
    put(key, value) {
      if (staged.size === 0) {
        latest = latest.then(() => write().catch(writeFailed))
        latest.catch(onFailure)
      }
      staged.set(key, JSON.stringify(value))
    },
    together(job) {
      const done = job().finally(() => jobs.delete(done))
      jobs.add(done)
      return done
    },
    commit: () => latest,
    length: () => core.length,
    verify: () => verifyBlocks(core),
  }
}
