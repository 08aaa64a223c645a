import { accessSync, constants, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Home } from '../home/home.ts'
import type { Document, Syntax } from './syntax.ts'

const MAX_FILE_MEGABYTES = 64

/** A client's config as it is on disk, byte order mark and all. One that is absent has no text. */
export interface ConfigFile extends Document {
  file: string
  text: string
  /** Absent for a file that is Purser's own from start to end. */
  syntax?: Syntax
}

export function invalid(file: string, why: string, cause?: unknown): PurserError {
  const hint = 'Correct the file and try again. Purser has not changed it.'
  return new PurserError('invalid_config', `${file} ${why}.`, hint, cause)
}

function textOf(file: string): string {
  if (!existsSync(file)) return ''
  if (statSync(file).size > MAX_FILE_MEGABYTES * 2 ** 20)
    throw invalid(file, `is over ${MAX_FILE_MEGABYTES} MB`)
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file))
  } catch (cause) {
    throw invalid(file, `cannot be read as UTF-8 text (${messageOf(cause)})`, cause)
  }
}

export function readConfigFile(file: string, syntax?: Syntax, listKey?: string): ConfigFile {
  const text = textOf(file)
  try {
    return { file, text, syntax, value: undefined, spanOf: () => undefined, ...syntax?.read(text, listKey) }
  } catch (cause) {
    throw invalid(file, messageOf(cause), cause)
  }
}

/** Backups stay in the home: beside a project's file, one could be committed with the keys in it. */
function backUp(home: Home, { file, text }: ConfigFile): string {
  const folder = join(home.dir, 'backups')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const moment = new Date().toISOString().replaceAll(':', '')
  const backup = join(folder, `${moment}-${digestOf(file).slice(0, 6)}-${basename(file)}`)
  writeFileSync(backup, text, { mode: 0o600 })
  return backup
}

/** Replaces a file in one step, keeping its symbolic link, mode and owner. Returns its backup. */
export async function saveConfigFile(
  home: Home,
  config: ConfigFile,
  text: string,
): Promise<string | undefined> {
  const { default: writeFileAtomic } = await import('write-file-atomic')
  const { file } = config
  if (textOf(file) !== config.text) {
    throw new PurserError('file_changed', `${file} changed while Purser was editing it.`, 'Try again.')
  }
  try {
    config.syntax?.read(text)
  } catch (cause) {
    const hint = 'It is unchanged. Edit it by hand as docs/clients.md shows.'
    throw new PurserError(
      'write_failed',
      `${file} is laid out in a way that Purser cannot edit.`,
      hint,
      cause,
    )
  }
  try {
    const exists = existsSync(file)
    // A rename would get past a file that its owner made read-only.
    if (exists) accessSync(file, constants.W_OK)
    else mkdirSync(dirname(file), { recursive: true })
    const backup = exists ? backUp(home, config) : undefined
    writeFileAtomic.sync(file, text, exists ? {} : { mode: 0o600 })
    return backup
  } catch (cause) {
    const hint = 'Make it writable, or edit it by hand as docs/clients.md shows.'
    throw new PurserError('write_failed', `${file} cannot be written: ${messageOf(cause)}`, hint, cause)
  }
}
