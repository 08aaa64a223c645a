import fs from 'bare-fs'
import path from 'bare-path'
import Corestore from 'corestore'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { durability } from '../../shared/store/durability.ts'
import { refuseNewer } from '../../shared/store/format.ts'
import { openStore, ordered, type Store, type StoreOptions } from '../../shared/store/store.ts'
import { altered } from '../../shared/store/verified-core.ts'
import { sleep } from '../../shared/time.ts'
import { readIfPresent, syncFile, syncFolder } from './disk.ts'

const STORE_FORMAT = 2
const STORE_FOLDER = 'journal'

// RocksDB drops a damaged end of its write-ahead log without a word. This file shows that it did.
const LENGTH_FILE = 'journal.length'

export interface Storage {
  store: Store
  /** Whether the store is shorter than it once was. */
  truncated: boolean
}

export interface OpenStorage extends Storage {
  close(): Promise<void>
}

async function openCorestore(home: string, triesLeft = 20): Promise<Corestore> {
  // By default Corestore refuses a folder that was copied or moved.
  const corestore = new Corestore(path.join(home, STORE_FOLDER), { allowBackup: true })
  try {
    await corestore.ready()
    return corestore
  } catch (cause) {
    // An isolate that is on its way out holds the lock a moment longer.
    if (triesLeft > 0 && /lock/i.test(messageOf(cause)))
      return sleep(100).then(() => openCorestore(home, triesLeft - 1))
    if (/corruption/i.test(messageOf(cause))) throw altered(messageOf(cause), cause)
    const hint = 'Check that the disk has room and that no other Purser uses this home.'
    throw new PurserError('store_unavailable', `The journal does not open: ${messageOf(cause)}`, hint, cause)
  }
}

/** Format 1 did not keep apart whom the owner had paid, so all of its recipients count as known. */
async function migrate(store: Store): Promise<void> {
  for (const [address] of await store.scan({ prefix: 'paid/' }, v.boolean()))
    store.put(`known/${address}`, '')
  store.put('format', STORE_FORMAT)
}

export async function openStorage(home: string, options: Omit<StoreOptions, 'sync'>): Promise<OpenStorage> {
  const corestore = await openCorestore(home)
  const lengthFile = path.join(home, LENGTH_FILE)
  const lastLength = Number(readIfPresent(lengthFile) ?? 0)
  const syncLog = durability(corestore, { sync: syncFile, syncFolder })
  let lengthFd: number | undefined

  const store = await openStore(corestore, {
    ...options,
    async sync(length) {
      await syncLog()
      lengthFd ??= fs.openSync(lengthFile, 'w', 0o600)
      const digits = Buffer.from(ordered(length))
      fs.writeSync(lengthFd, digits, 0, digits.length, 0)
    },
  })
  const truncated = store.length() < lastLength
  const format = await store.get('format', v.number())
  refuseNewer('The journal', format, STORE_FORMAT)
  if (format !== STORE_FORMAT && options.keys.secretKey) await migrate(store)
  return { store, truncated, close: () => corestore.close() }
}
