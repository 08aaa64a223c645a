import * as v from 'valibot'
import { WalletSettings, walletSettingsOf } from '../../shared/config/config.ts'
import { withoutPolicy } from '../../shared/config/sealed.ts'
import { errorBody, hasCode } from '../../shared/errors.ts'
import { readConfig } from './drafts.ts'
import { type Home, readText } from './home.ts'

// The policy itself is not parsed, so that a long list of contacts does not slow `purser status`.
const Published = v.pipe(
  v.string(),
  v.transform(withoutPolicy),
  v.parseJson(),
  v.object({ text: v.string(), settings: WalletSettings }),
)

/** Whether policy.yaml or config.json differs from what is sealed. */
export function draftState(home: Home): { unappliedDraft: boolean; configProblem?: string } {
  const { success, output: sealed } = v.safeParse(Published, readText(home.sealed))
  try {
    // The schema puts the keys in one order.
    const settings = JSON.stringify(v.parse(WalletSettings, walletSettingsOf(readConfig(home.config))))
    if (!success) return { unappliedDraft: false }
    const text = readText(home.policy) ?? sealed.text
    return { unappliedDraft: text !== sealed.text || settings !== JSON.stringify(sealed.settings) }
  } catch (error) {
    if (!hasCode(error, 'invalid_config')) throw error
    return { unappliedDraft: success, configProblem: errorBody(error).message }
  }
}
