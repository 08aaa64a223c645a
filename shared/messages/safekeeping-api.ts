import * as v from 'valibot'
import { Destinations, SweepOutcome, SweepPlan } from '../money/sweep.ts'
import { Task } from '../policy/task.ts'
import { Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { Check } from './doctor.ts'

/** Carries the passphrase, percent-encoded, with a backup that is fetched or sent as a stream of bytes. */
export const PASSPHRASE_HEADER = 'x-purser-passphrase'

const name = text(100)

/** The app's calls for living with a wallet: its agents, its health and the way out. They need the owner. */
export const safekeepingApi = {
  'ui/addAgent': {
    params: v.object({ name, ...Task.entries }),
    result: v.object({ name, token: v.string() }),
  },
  'ui/revokeAgent': { params: v.object({ name }), result: Nothing },
  'ui/sweepPlan': { params: Destinations, result: SweepPlan },
  /** The plan is the one that the owner was shown, with its fees and its warnings, and agreed to. */
  'ui/sweep': { params: v.object({ plan: SweepPlan }), result: SweepOutcome },
} satisfies Api

export const doctorApi = {
  'ui/doctor': { params: Nothing, result: v.object({ checks: v.array(Check) }) },
} satisfies Api
