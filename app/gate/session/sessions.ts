import QuickLRU from 'quick-lru'
import * as v from 'valibot'
import writeFileAtomic from 'write-file-atomic'
import { SessionRef } from '../../../shared/messages/gate-api.ts'
import type { CompiledRule } from '../../../shared/policy/compile.ts'
import { DAY } from '../../../shared/time.ts'
import { readText } from '../../home/home.ts'
import type { ReadText } from '../provenance/content.ts'
import { redactText } from '../provenance/secret.ts'
import { isPlausibleSecret } from './leaks.ts'
import { MAX_PROMPT_LENGTH, type Prompt, readPrompt } from './prompt.ts'
import { type Source, sourceOf } from './records.ts'

const MAX_SESSIONS = 16
const MAX_PROMPTS = 20
const MAX_SOURCES = 500
const MAX_CHARACTERS = 2 * 1024 * 1024
const MAX_SECRETS = 2000

/** One conversation. Beside its prompts, all of it is in memory only. */
export interface Session extends SessionRef {
  /** The latest, oldest first. */
  prompts: Prompt[]
  /** The latest results. They can only excuse a value: the provenance index is what remembers that it was read. */
  sources: Source[]
  characters: number
  secrets: Set<string>
  /** What the owner answered "for this session": rules, and recipients by their keys. */
  allowances: CompiledRule[]
  recipients: Set<string>
}

export const newSession = (ref: SessionRef): Session => ({
  ...ref,
  prompts: [],
  sources: [],
  characters: 0,
  secrets: new Set(),
  allowances: [],
  recipients: new Set(),
})

export function addSecrets({ secrets: known }: Session, { text, secrets }: ReadText): void {
  for (const { start, end } of secrets) {
    const secret = text.slice(start, end)
    if (known.size < MAX_SECRETS && isPlausibleSecret(secret)) known.add(secret)
  }
}

export function addSource(
  session: Session,
  { tool, args, content }: { tool: string; args: unknown; content: unknown },
  read: ReadText,
): void {
  const { sources } = session
  if (read.text.length > MAX_CHARACTERS / 2) return
  sources.push(sourceOf(tool, args, content, read.text))
  session.characters += read.text.length
  while (sources.length > MAX_SOURCES || session.characters > MAX_CHARACTERS)
    session.characters -= sources.shift()?.text.length ?? session.characters
}

const Stored = v.array(v.object({ ...SessionRef.entries, at: v.number(), typed: v.array(v.string()) }))

export interface Sessions {
  /** A gate gives no id, and gets the session that its client's hooks named last. */
  of(ref: SessionRef): Session
  addPrompt(session: Session, typed: string): void
}

/** Each client's prompts are kept in `file` for a day, without secrets, because unlocking restarts the daemon. */
export function openSessions(file: string): Sessions {
  const byId = new QuickLRU<string, Session>({ maxSize: MAX_SESSIONS })
  const current = new QuickLRU<string, Session>({ maxSize: MAX_SESSIONS })
  const kept = new WeakMap<Session, { at: number; typed: string[] }>()

  function save(): void {
    const stored = [...current.values()].flatMap((session) => {
      const { client, id, cwd } = session
      return kept.has(session) ? { client, id, cwd, ...kept.get(session) } : []
    })
    writeFileAtomic.sync(file, JSON.stringify(stored), { mode: 0o600, fsync: false })
  }

  function of(ref: SessionRef): Session {
    const { client, id, cwd } = ref
    const last = current.get(client)
    // What the gates read before the first hook fired belongs to the session that it names.
    const continues =
      last && (id === undefined || last.id === id || (last.id === undefined && !kept.has(last)))
    const session = continues ? last : (byId.get(`${client} ${id}`) ?? newSession(ref))
    if (!continues) current.set(client, session)
    if (!continues && last) {
      byId.set(`${client} ${last.id}`, last)
      save()
    }
    session.id ??= id
    // The agent can change its working folder, and so the first one counts.
    session.cwd ??= cwd
    return session
  }

  const stored = v.safeParse(v.pipe(v.string(), v.parseJson(), Stored), readText(file))
  for (const { at, typed, ...ref } of stored.success ? stored.output : []) {
    if (at > Date.now() - DAY)
      kept.set(Object.assign(of(ref), { prompts: typed.map(readPrompt) }), { at, typed })
  }

  return {
    of,
    addPrompt(session, prompt) {
      session.prompts = [...session.prompts, readPrompt(prompt)].slice(-MAX_PROMPTS)
      const typed = [...(kept.get(session)?.typed ?? []), redactText(prompt.slice(0, MAX_PROMPT_LENGTH))]
      kept.set(session, { at: Date.now(), typed: typed.slice(-MAX_PROMPTS) })
      save()
    },
  }
}
