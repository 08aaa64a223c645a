// Answers that a buyer may be charged for and has not got yet. They are on disk, to outlive a crash or a lock.
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs'
import { readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import writeFileAtomic from 'write-file-atomic'
import { PurserError } from '../../../shared/errors.ts'
import { parseStored } from '../../../shared/store/format.ts'
import { MINUTE } from '../../../shared/time.ts'

const FORMAT = 1
/** `safeMs` outlasts a sale, and leaves its buyer time for a repeat. */
const LIMITS = { answers: 1000, bytes: 512 * 1024 * 1024, safeMs: 10 * MINUTE, sweepMs: MINUTE }
/** The sale's key, and the time until which its answer is kept. */
const FILE_NAME = /^([0-9a-f]{64})-(\d+)$/

/** The first line of a file. The body follows it. */
const Head = v.object({
  /** The digest of the request that it answers. */
  request: v.string(),
  /** A block in which the authorization was unused. */
  since: v.number(),
  status: v.number(),
  headers: v.record(v.string(), v.string()),
})

export interface Kept extends v.InferOutput<typeof Head> {
  body: Buffer
}

interface Entry {
  path: string
  keptAt: number
  until: number
  size: number
  unpaid?: boolean
}

export interface KeptAnswers {
  find(key: string): Promise<Kept | undefined>
  /** Gives up unpaid answers, then the oldest. Fails when all are recent and are, or may yet be, paid for. */
  makeRoom(): Promise<void>
  /** Resolves once the answer is synced to disk. */
  keep(key: string, answer: Kept, until: number): Promise<void>
  /** An answer whose payment has failed is kept only while there is room. */
  markUnpaid(key: string, unpaid: boolean): void
  isUnpaid(key: string): boolean
  /** From this call on, `find` gives nothing. */
  drop(key: string): Promise<void>
}

export function openKeptAnswers(
  folder: string,
  onError: (error: unknown) => void,
  limits = LIMITS,
): KeptAnswers {
  const index = new Map<string, Entry>()
  let bytes = 0

  function enter(key: string, entry: Entry): void {
    index.set(key, entry)
    bytes += entry.size
  }

  async function drop(key: string): Promise<void> {
    const entry = index.get(key)
    if (!entry) return
    index.delete(key)
    bytes -= entry.size
    await rm(entry.path, { force: true })
  }

  async function sweep(): Promise<void> {
    for (const [key, { until }] of index) if (until < Date.now()) await drop(key)
  }

  mkdirSync(folder, { recursive: true, mode: 0o700 })
  for (const name of readdirSync(folder)) {
    const [, key, until] = FILE_NAME.exec(name) ?? []
    const path = join(folder, name)
    if (key && Number(until) >= Date.now()) {
      const { size, mtimeMs } = statSync(path)
      enter(key, { path, keptAt: mtimeMs, until: Number(until), size })
    } else {
      // Nothing is being written yet, so any other name is what a crash left of a write.
      rmSync(path, { force: true, recursive: true })
    }
  }
  setInterval(() => sweep().catch(onError), limits.sweepMs).unref()
  const isFull = (): boolean => index.size >= limits.answers || bytes >= limits.bytes

  return {
    drop,
    async find(key) {
      const entry = index.get(key)
      if (!entry || entry.until < Date.now()) return drop(key).then(() => undefined)
      const content = await readFile(entry.path)
      const end = content.indexOf('\n')
      const file = { name: entry.path, format: FORMAT, code: 'damaged_store', hint: 'Delete the file.' }
      return { ...parseStored(Head, content.toString('utf8', 0, end), file), body: content.subarray(end + 1) }
    },
    async makeRoom() {
      await sweep()
      if (!isFull()) return
      const oldestFirst = [...index].sort(([, a], [, b]) => a.keptAt - b.keptAt)
      for (const [key, { unpaid }] of oldestFirst) if (unpaid && isFull()) await drop(key)
      for (const [key, { keptAt }] of oldestFirst)
        if (keptAt < Date.now() - limits.safeMs && isFull()) await drop(key)
      if (!isFull()) return
      const message = `${index.size} answers wait for their buyers, and there is no room for more.`
      throw new PurserError(
        'cannot_sell',
        message,
        `Selling resumes within ${limits.safeMs / MINUTE} minutes.`,
      )
    },
    async keep(key, { body, ...head }, until) {
      const path = join(folder, `${key}-${until}`)
      const content = Buffer.concat([Buffer.from(`${JSON.stringify({ format: FORMAT, ...head })}\n`), body])
      await writeFileAtomic(path, content, { mode: 0o600 })
      enter(key, { path, keptAt: Date.now(), until, size: content.length })
    },
    isUnpaid: (key) => index.get(key)?.unpaid === true,
    markUnpaid(key, unpaid) {
      const entry = index.get(key)
      if (entry) entry.unpaid = unpaid
    },
  }
}
