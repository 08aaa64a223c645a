import * as v from 'valibot'
import { Status } from '../money/proposal.ts'
import { SweepStep } from '../money/sweep.ts'
import { Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { Check } from './doctor.ts'

/** Carries the passphrase, percent-encoded, with a backup that is fetched or sent as a stream of bytes. */
export const PASSPHRASE_HEADER = 'x-purser-passphrase'

const name = text(100)
const address = v.optional(text(200))

/** The app's calls for living with a wallet: its agents, its health and the way out. They need the owner. */
export const safekeepingApi = {
  'ui/addAgent': { params: v.object({ name }), result: v.object({ name, token: v.string() }) },
  'ui/revokeAgent': { params: v.object({ name }), result: Nothing },
  'ui/sweepPlan': {
    params: v.object({ evm: address, bitcoin: address }),
    result: v.object({ steps: v.array(SweepStep), unread: v.array(v.string()) }),
  },
  /** Carries out exactly the steps that the owner was shown. */
  'ui/sweep': {
    params: v.object({ steps: v.array(SweepStep) }),
    result: v.object({
      results: v.array(
        v.object({
          summary: v.string(),
          status: v.union([Status, v.literal('skipped')]),
          txHash: v.optional(v.string()),
          problem: v.optional(v.string()),
        }),
      ),
    }),
  },
} satisfies Api

export const doctorApi = {
  'ui/doctor': { params: Nothing, result: v.object({ checks: v.array(Check) }) },
} satisfies Api
