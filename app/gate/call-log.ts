import { randomBytes } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { open, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import Corestore from 'corestore'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { LedgerEntry } from '../../shared/messages/ledger.ts'
import { durability } from '../../shared/store/durability.ts'
import { refuseNewer } from '../../shared/store/format.ts'
import { openStore, ordered, type Store } from '../../shared/store/store.ts'
import { altered } from '../../shared/store/verified-core.ts'
import type { Host } from '../daemon/feature.ts'
import { readText } from '../home/home.ts'

const FORMAT = 1

// An entry is written at once, unless others were just now: a burst then shares a write and a sync.
const FLUSH_MS = 200

// Entries are stored in runs, under the number of the first: a call then costs a fraction of one Hyperbee put.
const RUN_ENTRIES = 64
const Run = v.array(LedgerEntry)

export type NewEntry = Pick<LedgerEntry, 'type' | 'summary' | 'data'> & { id?: string }

/**
 * The gate's records. An entry's `number` is its place in the one ledger: its own place in this log plus the
 * length of the wallet's journal when it was written.
 */
export interface CallLog {
  /** Also holds the pins and the open approvals. */
  store: Store
  /** Given an `id`, the entry is a later word on the one that has it. Otherwise `noun` begins its new id. */
  append(entry: NewEntry, noun?: string): LedgerEntry
  last(): LedgerEntry | undefined
  /** The newest entries with a number below `before`, newest first. */
  read(before: number, limit: number): Promise<LedgerEntry[]>
  /** The entries with this id, oldest first. */
  about(id: string): Promise<LedgerEntry[]>
  /** Resolves when all that has been appended or put is on the disk. */
  commit(): Promise<void>
  verify(): Promise<void>
  close(): Promise<void>
}

// The key has to be at hand while the wallet is locked, so it shows up edits, and not a forger who has the home.
function keysIn(dir: string): ReturnType<typeof crypto.keyPair> {
  const file = join(dir, 'key')
  const stored = readText(file)
  const seed = stored ? Buffer.from(stored, 'hex') : randomBytes(32)
  if (!stored) writeFileSync(file, seed.toString('hex'), { mode: 0o600, flush: true })
  return crypto.keyPair(seed)
}

async function syncFile(path: string): Promise<void> {
  const file = await open(path, 'r+')
  await file.datasync().finally(() => file.close())
}

async function openFiles(dir: string, onFailure: (error: unknown) => void): Promise<[Corestore, Store]> {
  mkdirSync(dir, { recursive: true, mode: 0o700 })
  const corestore = new Corestore(join(dir, 'log'), { allowBackup: true })
  // RocksDB drops a damaged end of its write-ahead log without a word. This file shows that it did.
  const lengthFile = join(dir, 'log.length')
  const syncLog = durability(corestore, { sync: syncFile })

  async function sync(length: number): Promise<void> {
    await syncLog()
    await writeFile(lengthFile, ordered(length))
  }

  try {
    await corestore.ready()
    const store = await openStore(corestore, { keys: keysIn(dir), sync, onFailure })
    const format = await store.get('format', v.number())
    refuseNewer("The gate's call log", format, FORMAT)
    if (store.length() < Number(readText(lengthFile))) store.put('truncated', Date.now())
    if (format === undefined) store.put('format', FORMAT)
    return [corestore, store]
  } catch (cause) {
    await corestore.close().catch(onFailure)
    if (cause instanceof PurserError) throw cause
    const hint = `Put back a backup of ${dir}, or move it away to begin a new log.`
    throw new PurserError(
      'store_unavailable',
      `The gate's call log does not open: ${messageOf(cause)}`,
      hint,
      cause,
    )
  }
}

export async function openCallLog(dir: string, host: Host): Promise<CallLog> {
  let failure: unknown
  const [corestore, store] = await openFiles(dir, (error) => {
    failure ??= error
    host.log(`The gate's call log cannot be written: ${messageOf(error)}`)
  })
  const unwritten: LedgerEntry[] = []
  let flushedAt = Number.NEGATIVE_INFINITY
  let timer: NodeJS.Timeout | undefined

  function stage(): void {
    while (unwritten[0]) store.put(`run/${ordered(unwritten[0].number)}`, unwritten.splice(0, RUN_ENTRIES))
  }

  async function read(before: number, limit: number): Promise<LedgerEntry[]> {
    stage()
    const found: LedgerEntry[] = []
    for (let below = before, runs = Math.ceil(limit / RUN_ENTRIES); found.length < limit; runs *= 2) {
      const scan = { prefix: 'run/', below: ordered(below), reverse: true, limit: runs }
      const entries = (await store.scan(scan, Run)).flatMap(([, stored]) => stored.toReversed())
      if (entries.length === 0) break
      found.push(...entries.filter(({ number }) => number < before))
      below = entries.at(-1)?.number ?? 0
    }
    return found.slice(0, limit)
  }

  let [last] = await read(10 ** 12 - 1, 1)
  // Ids differ between runs of the daemon, in case a crash lost the entries that had the same numbers.
  const tag = randomBytes(2).toString('hex')

  function flush(): void {
    timer = undefined
    flushedAt = performance.now()
    stage()
    host.events.emit({
      type: 'ledger.appended',
      summary: 'The gate recorded calls',
      data: { number: last?.number },
    })
  }

  function commit(): Promise<void> {
    stage()
    return store.commit()
  }

  return {
    store,
    read,
    commit,
    last: () => last,
    append({ id, type, summary, data }, noun = 'entry') {
      if (failure) throw failure
      const seq = (last?.seq ?? 0) + 1
      const number = Math.max(seq + host.journalLength(), (last?.number ?? 0) + 1)
      last = {
        seq,
        number,
        id: id ?? `${noun}-${number}-${tag}`,
        log: 'gate',
        at: Date.now(),
        type,
        summary,
        data,
      }
      if (id) store.put(`about/${id}/${ordered(number)}`, number)
      unwritten.push(last)
      timer ??= setTimeout(flush, Math.max(0, flushedAt + FLUSH_MS - performance.now()))
      return last
    },
    async about(id) {
      const first = Number(/^[a-z]+-(\d{1,11})-[0-9a-f]{4}$/.exec(id)?.[1] ?? 0)
      const later = await store.scan({ prefix: `about/${id}/`, limit: 100 }, v.number())
      const entries = await Promise.all(
        [first, ...later.map(([, number]) => number)].map((at) => read(at + 1, 1)),
      )
      return entries.flat().filter((entry) => entry.id === id)
    },
    async verify() {
      await commit()
      if (await store.get('truncated', v.number()))
        throw altered("the gate's call log has lost its last records")
      await store.verify()
    },
    async close() {
      clearTimeout(timer)
      await commit().finally(() => corestore.close())
    },
  }
}
