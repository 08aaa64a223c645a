import type { WalletSettings } from '../../shared/config/config.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import { type Checked, checkPolicy } from '../../shared/policy/parse.ts'

/** The policy as the owner is editing it. Every form is an edit of its text. */
export interface Working extends Checked {
  text: string
  settings: WalletSettings
  /** The version that the edits began from. */
  from: number
  edited: boolean
}

/** Kept in the page, out of an agent's reach, and across visits to other screens. */
let working: Working | undefined

/** Edits begin from the sealed version and never from policy.yaml, which an agent can write. */
export function workingOn({ text, policy, settings, version }: Sealed): Working {
  return working ?? { text, policy, settings, problems: [], from: version, edited: false }
}

export const sameSettings = (a: WalletSettings, b: WalletSettings): boolean =>
  JSON.stringify(a) === JSON.stringify(b)

export function edit(sealed: Sealed, text: string, settings = workingOn(sealed).settings): void {
  const { from } = workingOn(sealed)
  const edited = text !== sealed.text || !sameSettings(settings, sealed.settings)
  working = edited ? { text, settings, from, edited, ...checkPolicy(text, settings.chains) } : undefined
}

export function discard(): void {
  working = undefined
}
