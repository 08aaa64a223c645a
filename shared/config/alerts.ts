import * as v from 'valibot'
import type { Api } from '../messages/api.ts'
import { Webhook } from './companion.ts'

const Floor = v.pipe(
  v.string('Expected an amount in quotes, such as "0.005"'),
  v.trim(),
  v.regex(/^\d{1,20}(\.\d{1,18})?$/, 'Expected an amount such as "0.005"'),
)

/** Sealed with the policy, so that an agent can neither silence the owner's alerts nor aim them elsewhere. */
export const AlertSettings = v.strictObject({
  webhook: v.optional(Webhook),
  /** By chain, the balance of its gas coin below which gas is low. */
  lowGas: v.optional(v.record(v.pipe(v.string(), v.trim(), v.toLowerCase()), Floor)),
})
export type AlertSettings = v.InferOutput<typeof AlertSettings>

export const alertsApi = {
  /** Posts a test message to the sealed webhook. `problem` says why it did not arrive. */
  'alerts/test': { params: v.object({}), result: v.object({ problem: v.optional(v.string()) }) },
} satisfies Api
