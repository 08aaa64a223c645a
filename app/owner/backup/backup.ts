import {
  accessSync,
  constants,
  createWriteStream,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  Stats,
} from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { create, extract } from 'tar'
import * as v from 'valibot'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { hex } from '../../../shared/schema.ts'
import { refuseNewer } from '../../../shared/store/format.ts'
import { alreadyInitialized, VAULT_FILE } from '../../../shared/store/vault-file.ts'
import { connectDaemon, ensureDaemon } from '../../daemon/client.ts'
import { lockHome } from '../../daemon/home-lock.ts'
import { findHome, type Home } from '../../home/home.ts'
import { keysFor, type OwnerKeys } from '../keys.ts'
import { unlock } from '../unlock.ts'
import { markRestored } from '../vault.ts'
import { decrypted, encrypted } from './cipher.ts'

export const BACKUP_SUFFIX = '.purser-backup'
const FORMAT = 1
const MAX_HEADER_BYTES = 512

/** The file's first line. The rest is the home as an encrypted tar.gz. */
const Header = v.object({ purserBackup: v.number(), createdAt: v.number(), salt: hex(16), owner: hex(32) })
type Header = v.InferOutput<typeof Header>

const isTransient = (name: string): boolean => name.startsWith('daemon.') || name.includes(BACKUP_SUFFIX)

/** Stores are copied only while closed, so this takes the daemon's place for the time of `work`. */
async function withHomeClosed<T>(home: Home, work: () => Promise<T>): Promise<T> {
  const release = await lockHome(home, true)
  return work().finally(release)
}

async function writeArchive(
  home: Home,
  { credentials: { salt, owner, vaultKey } }: OwnerKeys,
  file: string,
): Promise<void> {
  const header: Header = { purserBackup: FORMAT, createdAt: Date.now(), salt, owner }
  const names = readdirSync(home.dir).filter((name) => !isTransient(name))
  const partial = `${file}${BACKUP_SUFFIX}-part`
  async function* content(): AsyncGenerator<Buffer> {
    yield Buffer.from(`${JSON.stringify(header)}\n`)
    // The agent can leave links in the home. They are left out.
    const filter = (_path: string, stat: unknown): boolean => stat instanceof Stats && !stat.isSymbolicLink()
    yield* encrypted(
      create(
        { cwd: home.dir, gzip: { level: 1 }, strict: true, filter },
        names.map((name) => `./${name}`),
      ),
      vaultKey,
    )
  }
  try {
    await pipeline(content(), createWriteStream(partial, { flags: 'wx', mode: 0o600, flush: true }))
    renameSync(partial, file)
  } finally {
    rmSync(partial, { force: true })
  }
}

/** Verifies the ledger and writes the whole home to one file. The daemon is left as it was found. */
export async function backUp(home: Home, keys: OwnerKeys, file: string): Promise<{ entries: number }> {
  if (existsSync(file))
    throw new PurserError(
      'file_exists',
      `${file} exists, and a backup never replaces a file.`,
      'Name another.',
    )
  accessSync(dirname(file), constants.W_OK)
  const running = await connectDaemon(home)
  const daemon = running ?? (await ensureDaemon(home))
  const [state, { ok, entries, problem }] = await Promise.all([
    daemon.wallet('state', {}),
    daemon.call('purser/verify', {}),
  ]).finally(daemon.link.close)
  if (!ok)
    throw new PurserError(
      'verification_failed',
      `No backup was made. ${problem}`,
      'Keep your earlier backups.',
    )

  try {
    await withHomeClosed(home, () => writeArchive(home, keys, file))
  } finally {
    const seconds = state.locksAt && Math.max(1, Math.floor((state.locksAt - Date.now()) / 1000))
    if (!state.locked) await unlock(home, keys, { seconds })
    else if (running) (await ensureDaemon(home)).link.close()
  }
  return { entries }
}

async function readHeader(file: FileHandle, path: string): Promise<{ header: Header; length: number }> {
  const { buffer } = await file.read(Buffer.alloc(MAX_HEADER_BYTES), 0, MAX_HEADER_BYTES, 0)
  const length = buffer.indexOf('\n') + 1
  const line = v.safeParse(
    v.pipe(v.string(), v.parseJson(), v.looseObject({ purserBackup: v.number() })),
    buffer.toString('utf8', 0, length),
  )
  if (line.success) refuseNewer(basename(path), line.output.purserBackup, FORMAT)
  if (v.is(Header, line.output)) return { header: line.output, length }
  throw new PurserError('not_a_backup', `${path} is not a Purser backup.`, '`purser backup` makes one.')
}

/** Each chunk is written out at once. Piped to tar's stream, some archives wait for ever for its "drain". */
export async function unpack(chunks: AsyncIterable<Buffer>, cwd: string): Promise<void> {
  const archive = extract({ cwd, strict: true, preserveOwner: false, sync: true })
  for await (const chunk of chunks) archive.write(chunk)
  archive.end()
}

/** Unpacks a backup into a home that has no wallet. Nothing is put in place until all of it is authenticated. */
export async function restore(home: Home, path: string, passphrase: string): Promise<{ createdAt: number }> {
  if (existsSync(home.vault)) throw alreadyInitialized()
  const file = await open(path).catch((cause) => {
    throw hasCode(cause, 'ENOENT')
      ? new PurserError('not_found', `There is no file ${path}.`, 'Check its path.')
      : cause
  })
  try {
    const { header, length } = await readHeader(file, path)
    const keys = await keysFor(header, passphrase).catch((cause) => {
      if (!hasCode(cause, 'wrong_passphrase')) throw cause
      throw new PurserError(
        'wrong_passphrase',
        'The passphrase is wrong.',
        'Give the one that you had when the backup was made.',
      )
    })
    mkdirSync(home.dir, { recursive: true, mode: 0o700 })
    const staging = mkdtempSync(join(home.dir, BACKUP_SUFFIX))
    try {
      await unpack(decrypted(file, length, keys.credentials.vaultKey), staging)
      await markRestored(findHome(staging), keys)
      await withHomeClosed(home, async () => putInPlace(staging, home))
    } finally {
      rmSync(staging, { recursive: true, force: true })
    }
    return { createdAt: header.createdAt }
  } finally {
    await file.close()
  }
}

/** What is in the way is kept under another name. The vault comes last, since it marks a home as set up. */
function putInPlace(staging: string, home: Home): void {
  const names = readdirSync(staging).filter((name) => name !== VAULT_FILE)
  for (const name of [...names, VAULT_FILE]) {
    const target = join(home.dir, name)
    if (existsSync(target)) renameSync(target, `${target}.before-restore-${Date.now()}`)
    renameSync(join(staging, name), target)
  }
}
