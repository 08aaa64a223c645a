import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { parseStored } from '../../shared/store/format.ts'
import { type Home, readText } from '../home/home.ts'

const FORMAT = 1

/** A file that `protect` edited, with the text of each entry before and after. */
const Original = v.object({
  client: v.string(),
  scope: v.picklist(['user', 'project']),
  file: v.string(),
  entries: v.array(
    v.object({ name: v.string(), project: v.optional(v.string()), before: v.string(), after: v.string() }),
  ),
})
export type Original = v.InferOutput<typeof Original>

const Originals = v.object({ format: v.literal(FORMAT), files: v.array(Original) })

const pathOf = (home: Home): string => join(home.dir, 'protected.json')

export function readOriginals(home: Home): Original[] {
  const name = pathOf(home)
  const text = readText(name)
  if (text === undefined) return []
  const hint = 'Delete it. `purser unprotect` can still restore each entry, though not its spacing.'
  return parseStored(Originals, text, { name, format: FORMAT, code: 'invalid_config', hint }).files
}

/** Replaces what is kept about one file. */
export async function keepOriginal(home: Home, original: Original): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic')
  const others = readOriginals(home).filter(({ file }) => file !== original.file)
  const files = original.entries.length > 0 ? [...others, original] : others
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  writeFileAtomic.sync(pathOf(home), JSON.stringify({ format: FORMAT, files }), { mode: 0o600 })
}
