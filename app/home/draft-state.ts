import * as v from 'valibot'
import { WalletSettings } from '../../shared/config/config.ts'
import { errorBody, hasCode } from '../../shared/errors.ts'
import { readPublished, readSettings } from './drafts.ts'
import { type Home, readText } from './home.ts'

/** Whether policy.yaml or config.json differs from what is sealed. */
export function draftState(home: Home): { unappliedDraft: boolean; configProblem?: string } {
  const sealed = readPublished(home)
  try {
    // The schema puts the keys in one order.
    const settings = JSON.stringify(v.parse(WalletSettings, readSettings(home, sealed)))
    if (!sealed) return { unappliedDraft: false }
    const text = readText(home.policy) ?? sealed.text
    return { unappliedDraft: text !== sealed.text || settings !== JSON.stringify(sealed.settings) }
  } catch (error) {
    if (!hasCode(error, 'invalid_config')) throw error
    return { unappliedDraft: sealed !== undefined, configProblem: errorBody(error).message }
  }
}
