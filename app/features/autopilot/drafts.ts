// The home's strategies/ folder. An agent can write there, so all of it is a draft.
import { createHash } from 'node:crypto'
import { constants, lstatSync } from 'node:fs'
import { lstat, mkdir, open, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { MAX_DELIVERY_BYTES } from '../../../shared/market/room.ts'
import {
  type Activated,
  type Attachment,
  isInForce,
  MAX_STRATEGY_CHARACTERS,
  nameOf,
} from '../../../shared/strategy/activation.ts'
import type { ListedStrategy } from '../../../shared/strategy/api.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Home } from '../../home/home.ts'

const MAX_DRAFTS = 100
const MAX_DRAFT_BYTES = 3 * MAX_STRATEGY_CHARACTERS

/** A link in its place would open any folder of the owner's to agents' reads and writes. */
function folderOf(home: Home): string {
  const folder = join(home.dir, 'strategies')
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() !== false) return folder
  throw new PurserError('invalid_file', `${folder} is a link or a file.`, 'Put a real folder in its place.')
}

/** A link could lead to any file of the owner's, and a pipe would never end. */
async function readPlain(home: Home, file: string, maxBytes: number): Promise<Buffer> {
  const refuse = (why: string, cause?: unknown): PurserError =>
    new PurserError(
      'invalid_file',
      `${quote(file)} ${why}.`,
      `Put the file itself in ${folderOf(home)}.`,
      cause,
    )
  if (/^\.|[/\\:]/.test(file)) throw refuse('is not a plain file name')
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
  const handle = await open(join(folderOf(home), file), flags).catch((error) => {
    if (hasCode(error, 'ENOENT')) throw refuse('is not in strategies/', error)
    throw refuse(hasCode(error, 'ELOOP') ? 'is a link' : `cannot be read: ${messageOf(error)}`, error)
  })
  try {
    const stats = await handle.stat()
    if (!stats.isFile()) throw refuse('is not a plain file')
    if (stats.size > maxBytes) throw refuse(`is over ${maxBytes} bytes`)
    return await handle.readFile()
  } finally {
    await handle.close()
  }
}

export async function readAttachment(
  home: Home,
  file: string,
): Promise<{ attachment: Attachment; content: Buffer }> {
  const content = await readPlain(home, file, MAX_DELIVERY_BYTES)
  return {
    content,
    attachment: { file, size: content.length, sha256: createHash('sha256').update(content).digest('hex') },
  }
}

async function draftFiles(home: Home): Promise<{ file: string; name: string; problem?: string }[]> {
  const files = await readdir(folderOf(home)).catch((error) => {
    if (!hasCode(error, 'ENOENT')) throw error
    return []
  })
  return files
    .filter((file) => /^[^.].*\.md$/i.test(file))
    .sort()
    .map((file) => {
      try {
        return { file, name: nameOf(file) }
      } catch (error) {
        return { file, name: file, problem: `${messageOf(error)} Rename the file.` }
      }
    })
}

export async function listStrategies(home: Home, activations: Activated[]): Promise<ListedStrategy[]> {
  const listed = new Map<string, ListedStrategy>()
  for (const activated of activations) {
    const state = isInForce(activated, Date.now()) ? 'active' : 'expired'
    listed.set(activated.name, { name: activated.name, state, activated })
  }
  for (const [at, { file, name, problem }] of (await draftFiles(home)).entries()) {
    const entry = listed.get(name) ?? { name, state: 'draft' }
    listed.set(name, entry)
    if (at >= MAX_DRAFTS) entry.problem = `Only the first ${MAX_DRAFTS} files in strategies/ are read.`
    else if (entry.draft !== undefined)
      Object.assign(entry, { draft: undefined, problem: 'Two files have this name.' })
    else entry.problem ??= problem
    if (entry.problem) continue
    await readPlain(home, file, MAX_DRAFT_BYTES).then(
      (bytes) => Object.assign(entry, { draft: new TextDecoder().decode(bytes) }),
      (error) => Object.assign(entry, { problem: messageOf(error) }),
    )
  }
  return [...listed.values()]
}

export async function saveDraft(home: Home, name: string, text: string): Promise<void> {
  const files = await draftFiles(home)
  const known = files.find((each) => each.name === name)?.file
  if (!known && files.length >= MAX_DRAFTS)
    throw new PurserError(
      'too_many_strategies',
      `There are ${MAX_DRAFTS} drafts already.`,
      'The owner deletes some with `purser strategy delete NAME`.',
    )
  await mkdir(folderOf(home), { recursive: true, mode: 0o700 })
  const path = join(folderOf(home), known ?? `${name}.md`)
  // The write would follow a link.
  if (known && (await lstat(path)).isSymbolicLink()) await rm(path)
  await writeFileAtomic(path, text, { mode: 0o600 })
}

export async function deleteDraft(home: Home, name: string): Promise<void> {
  const files = (await draftFiles(home)).filter((each) => each.name === name)
  if (files.length === 0)
    throw new PurserError('not_found', `There is no draft ${quote(name)}.`, 'See `purser strategy list`.')
  for (const { file } of files) await rm(join(folderOf(home), file))
}
