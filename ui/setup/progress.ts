import * as v from 'valibot'
import { live } from '../live.ts'
import { kept } from '../unfinished.ts'

/** Onboarding outlasts the making of the wallet, and a home that only runs the gate can skip it. */
export const setup: { underWay: boolean; skipped?: boolean } = { underWay: false }

/** Set from when this tab asks for a new wallet until its phrase is backed up. */
export const creating = kept('creating', v.literal(true))

/** The tab was reloaded before the phrase of the wallet that it made was backed up. */
export const isInterrupted = (): boolean => creating.restored === true && live.needsBackup && !setup.skipped

export const isSettingUp = (): boolean =>
  setup.underWay || isInterrupted() || !(live.setUp || live.dashboard || setup.skipped)
