// Which drafts an agent wrote. It may replace those, and never a text of the owner's.
import { join } from 'node:path'
import * as v from 'valibot'
import writeFileAtomic from 'write-file-atomic'
import { digestOf } from '../../../shared/store/digest.ts'
import type { Activated } from '../../../shared/strategy/activation.ts'
import type { Source } from '../../../shared/strategy/api.ts'
import { type Home, readText } from '../../home/home.ts'
import { listStrategies, saveDraft } from './drafts.ts'

const MAX_STEM_CHARACTERS = 48

/** For each name, the digest of the agent and the text that it saved. An edit by anyone else breaks the match. */
const Written = v.pipe(v.string(), v.parseJson(), v.array(v.tuple([v.string(), v.string()])))

const fileOf = (home: Home): string => join(home.dir, 'agent-drafts.json')

/** Where the record is missing or damaged, every draft counts as the owner's. */
function readWritten(home: Home): Map<string, string> {
  const { success, output } = v.safeParse(Written, readText(fileOf(home)))
  return new Map(success ? output : [])
}

function note(home: Home, name: string, digest: string | undefined): void {
  const written = readWritten(home)
  if (written.get(name) === digest) return
  if (digest) written.set(name, digest)
  else written.delete(name)
  writeFileAtomic.sync(fileOf(home), JSON.stringify([...written]), { mode: 0o600 })
}

/** A draft that the owner has saved or activated is the owner's from then on. */
export const claimForOwner = (home: Home, name: string): void => note(home, name, undefined)

/** Saves under the name asked for or, if that is someone else's, beside it. Returns the name that it got. */
export async function saveAgentDraft(
  home: Home,
  agent: string,
  { name: asked, text }: Source,
  activations: Activated[],
): Promise<string> {
  const listed = new Map((await listStrategies(home, activations)).map((entry) => [entry.name, entry]))
  const written = readWritten(home)
  function isFree(name: string): boolean {
    const entry = listed.get(name)
    return !entry || (!entry.activated && written.get(name) === digestOf([agent, entry.draft ?? null]))
  }

  let name = asked
  for (let copy = 1; !isFree(name); copy++)
    name = `${asked.slice(0, MAX_STEM_CHARACTERS)}-proposed${copy > 1 ? `-${copy}` : ''}`
  await saveDraft(home, name, text)
  note(home, name, digestOf([agent, text]))
  return name
}
