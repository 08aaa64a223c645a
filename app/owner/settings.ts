import writeFileAtomic from 'write-file-atomic'
import type { Config } from '../../shared/config/config.ts'
import { setKeys, treeOf } from '../clients/json-text.ts'
import { reloadDaemon } from '../daemon/client.ts'
import { parseConfigText } from '../home/drafts.ts'
import { type Home, readText } from '../home/home.ts'

/** Changes one key of config.json, and keeps the comments and layout of the rest. */
export async function setConfigKey<K extends keyof Config>(
  home: Home,
  key: K,
  value: Config[K],
): Promise<void> {
  const text = readText(home.config) ?? ''
  parseConfigText(text)
  // A file that is empty, or all comments, is valid and has no object to edit.
  const object = treeOf(text) ? text : `${text}\n{}\n`.trimStart()
  await writeFileAtomic(home.config, setKeys(object, { [key]: value }))
  await reloadDaemon(home)
}
