// Answers that may be paid for and have not reached their reader yet. They are on disk, to outlive a crash or a lock.
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs'
import { readFile, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type * as v from 'valibot'
import writeFileAtomic from 'write-file-atomic'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { parseStored } from '../../../shared/store/format.ts'
import { MINUTE } from '../../../shared/time.ts'

const FORMAT = 1
/** `safeMs` outlasts a sale, and leaves its buyer time for a repeat. */
export const LIMITS = {
  answers: 1000,
  bytes: 512 * 1024 * 1024,
  safeMs: 10 * MINUTE,
  sweepMs: MINUTE,
  fsync: true,
}
/** An answer's key, and the time until which it is kept. */
const FILE_NAME = /^([\w.]+)-(\d+)$/

/** In a file, the first line is the head as JSON, and the body follows it. */
export type Kept<Head> = Head & { body: Buffer }

interface Entry {
  path: string
  keptAt: number
  until: number
  size: number
  spare?: boolean
}

export interface KeptAnswers<Head> {
  keys(): string[]
  find(key: string): Promise<Kept<Head> | undefined>
  /** Gives up spare answers, then the oldest. Fails when all are recent and are, or may yet be, paid for. */
  makeRoom(): Promise<void>
  /** Resolves once the answer is on disk. */
  keep(key: string, answer: Kept<Head>, until: number): Promise<void>
  /** Gives an answer another key. */
  move(key: string, to: string): Promise<void>
  /** A spare answer, such as one whose payment has failed, is kept only while there is room. */
  markSpare(key: string, spare: boolean): void
  isSpare(key: string): boolean
  /** From this call on, `find` gives nothing. */
  drop(key: string): Promise<void>
}

export function openKeptAnswers<Head extends object>(
  folder: string,
  Head: v.GenericSchema<unknown, Head>,
  onError: (error: unknown) => void,
  limits = LIMITS,
): KeptAnswers<Head> {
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
    keys: () => [...index.keys()],
    async find(key) {
      const entry = index.get(key)
      if (!entry || entry.until < Date.now()) return drop(key).then(() => undefined)
      // It can be dropped while it is being opened.
      const content = await readFile(entry.path).catch((error) => {
        if (!hasCode(error, 'ENOENT')) throw error
      })
      if (!content) return undefined
      const end = content.indexOf('\n')
      const file = { name: entry.path, format: FORMAT, code: 'damaged_store', hint: 'Delete the file.' }
      return { ...parseStored(Head, content.toString('utf8', 0, end), file), body: content.subarray(end + 1) }
    },
    async makeRoom() {
      await sweep()
      if (!isFull()) return
      const oldestFirst = [...index].sort(([, a], [, b]) => a.keptAt - b.keptAt)
      for (const [key, { spare }] of oldestFirst) if (spare && isFull()) await drop(key)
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
      // The folder may have been removed meanwhile.
      mkdirSync(folder, { recursive: true, mode: 0o700 })
      // A write that waits for no disk takes less time than its trips through the thread pool would.
      const write = limits.fsync ? writeFileAtomic : writeFileAtomic.sync
      await write(path, content, { mode: 0o600, fsync: limits.fsync })
      enter(key, { path, keptAt: Date.now(), until, size: content.length })
    },
    async move(key, to) {
      const entry = index.get(key)
      if (!entry) return
      const path = join(folder, `${to}-${entry.until}`)
      await rename(entry.path, path)
      index.delete(key)
      index.set(to, { ...entry, path })
    },
    isSpare: (key) => index.get(key)?.spare === true,
    markSpare(key, spare) {
      const entry = index.get(key)
      if (entry) entry.spare = spare
    },
  }
}
