import writeFileAtomic from 'write-file-atomic'
import type { Config } from '../../shared/config/config.ts'
import { setKeys, setPath, treeOf } from '../clients/json-text.ts'
import { reloadDaemon } from '../daemon/client.ts'
import { parseConfigText } from '../home/drafts.ts'
import { type Home, readText } from '../home/home.ts'

/** Edits config.json, and keeps the comments and layout of the rest. */
async function editConfig(home: Home, edit: (text: string) => string): Promise<void> {
  const text = readText(home.config) ?? ''
  parseConfigText(text)
  // A file that is empty, or all comments, is valid and has no object to edit.
  await writeFileAtomic(home.config, edit(treeOf(text) ? text : `${text}\n{}\n`.trimStart()))
  await reloadDaemon(home)
}

export function setConfigKey<K extends keyof Config>(home: Home, key: K, value: Config[K]): Promise<void> {
  return editConfig(home, (text) => setKeys(text, { [key]: value }))
}

/** A chain's name as config.json spells it, if it is there. */
const spelling = (text: string, chain: string): string | undefined =>
  Object.keys(parseConfigText(text).chains).find((each) => each.toLowerCase() === chain)

/** Sets one key of a chain's settings, or with undefined removes it. */
export function setChainKey(home: Home, chain: string, key: string, value: unknown): Promise<void> {
  return editConfig(home, (text) => {
    const name = spelling(text, chain)
    return name === undefined && value === undefined
      ? text
      : setPath(text, ['chains', name ?? chain, key], value)
  })
}

/** Sets all of a chain's settings, or with undefined removes them. */
export const setChain = (home: Home, chain: string, settings: object | undefined): Promise<void> =>
  editConfig(home, (text) => setPath(text, ['chains', spelling(text, chain) ?? chain], settings))
