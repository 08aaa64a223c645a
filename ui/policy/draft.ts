import * as v from 'valibot'
import { WalletSettings } from '../../shared/config/config.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import { type Checked, checkPolicy } from '../../shared/policy/parse.ts'
import { kept } from '../unfinished.ts'

/** The policy as the owner is editing it. Every form is an edit of its text. */
export interface Working extends Checked {
  text: string
  settings: WalletSettings
  /** Until the owner edits the settings they follow the sealed ones, so a draft never turns a network back on or off. */
  ownSettings?: WalletSettings
  /** The version that the edits began from. */
  from: number
  edited: boolean
}

/** Settings are stored only where they were edited, since the sealed ones hold the URLs of the owner's nodes. */
const stored = kept(
  'policy',
  v.object({ text: v.string(), settings: v.optional(WalletSettings), from: v.number() }),
)

/** Kept in this tab, out of an agent's reach, across visits to other screens and across a reload. */
let working: Working | undefined
let restored = stored.restored
/** The last step that took something away, and the draft before it. */
let undoable: { done: string; before: Working } | undefined

export const sameSettings = (a: WalletSettings, b: WalletSettings): boolean =>
  JSON.stringify(a) === JSON.stringify(b)

/** The policy screen keeps this current. Until it has read them, no agent's name is refused. */
export const addedAgents: { names?: string[] } = {}

export const check = (sealed: Sealed, text: string, { chains } = workingOn(sealed).settings): Checked =>
  checkPolicy(text, chains, { sealed, agents: addedAgents.names })

function setDraft(
  sealed: Sealed,
  { text, settings, from }: Pick<Working, 'text' | 'settings' | 'from'>,
): void {
  const ownSettings = sameSettings(settings, sealed.settings) ? undefined : settings
  const edited = text !== sealed.text || ownSettings !== undefined
  working = edited
    ? { text, settings, ownSettings, from, edited, ...check(sealed, text, settings) }
    : undefined
  stored.keep(working && { text, settings: ownSettings, from })
  restored = undefined
  undoable = undefined
}

/** Edits begin from the sealed version and never from policy.yaml, which an agent can write. */
export function workingOn(sealed: Sealed): Working {
  const { text, policy, settings, version } = sealed
  if (restored) setDraft(sealed, { ...restored, settings: restored.settings ?? settings })
  if (working) return { ...working, settings: working.ownSettings ?? settings }
  return { text, policy, settings, problems: [], from: version, edited: false }
}

export function edit(sealed: Sealed, text: string, settings = workingOn(sealed).settings): void {
  setDraft(sealed, { text, settings, from: workingOn(sealed).from })
}

/** An edit that can be undone until the next one. `done` says what it did. */
export function remove(sealed: Sealed, text: string, done: string, settings?: WalletSettings): void {
  const before = workingOn(sealed)
  edit(sealed, text, settings)
  undoable = { done, before }
}

export const discard = (sealed: Sealed): void =>
  remove(sealed, sealed.text, 'The draft is discarded.', sealed.settings)

/** Ends the draft, unless what was sealed is another text, such as an earlier version. */
export function endDraft(base: Sealed, sealedText: string): void {
  if (workingOn(base).text === sealedText) edit(base, base.text, base.settings)
  undoable = undefined
}

export function lastRemoval(sealed: Sealed): { done: string; undo(): void } | undefined {
  const last = undoable
  return (
    last && {
      done: last.done,
      undo: () => setDraft(sealed, { ...last.before, settings: last.before.ownSettings ?? sealed.settings }),
    }
  )
}
