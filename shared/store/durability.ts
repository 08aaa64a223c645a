import type Corestore from 'corestore'

/** RocksDB keeps what is in its write-ahead log in memory too, up to 64 MB, and replays it at each start. */
const MAX_LOG_BYTES = 2 * 1024 * 1024

/** The runtime's own file calls. */
export interface Files {
  sync(path: string): Promise<void>
  syncFolder?(path: string): void
}

/**
 * Corestore syncs nothing by itself, so the returned function makes its last write durable. Syncing RocksDB's
 * current write-ahead log is enough unless that log has changed since the last sync: the write may then be
 * in the old one, and only a flush is sure.
 */
export function durability({ storage: { db } }: Corestore, files: Files): () => Promise<void> {
  let known: number | undefined
  return async () => {
    const log = await db.currentWalFile()
    if (log.number === known && log.size < MAX_LOG_BYTES) return files.sync(db.path + log.path)
    await db.flush()
    known = (await db.currentWalFile()).number
    files.syncFolder?.(db.path)
  }
}
