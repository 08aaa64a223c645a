import fs from 'bare-fs'
import path from 'bare-path'
import { hasCode } from '../../shared/errors.ts'

export function readIfPresent(file: string): string | undefined {
  try {
    return fs.readFileSync(file, 'utf8')
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    throw error
  }
}

export function syncFile(file: string): Promise<void> {
  const fd = fs.openSync(file, 'r+')
  return fs.fdatasync(fd).finally(() => fs.closeSync(fd))
}

/** Makes a folder's list of files durable. Windows cannot open a folder, and journals that list itself. */
export function syncFolder(dir: string): void {
  if (path.sep === '\\') return
  const fd = fs.openSync(dir, 'r')
  fs.fsyncSync(fd)
  fs.closeSync(fd)
}

/** After a crash the file has either its old content or the new. */
export function writeAtomically(file: string, content: string): void {
  const draft = `${file}.new`
  // The home is open to the agent, so a link or a folder may have been left under this name.
  fs.rmSync(draft, { force: true, recursive: true })
  const fd = fs.openSync(draft, 'wx', 0o600)
  try {
    const bytes = Buffer.from(content)
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, bytes.length - done)
    fs.fsyncSync(fd)
  } finally {
    fs.closeSync(fd)
  }
  fs.renameSync(draft, file)
  syncFolder(path.dirname(file))
}
