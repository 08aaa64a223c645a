import * as v from 'valibot'
import { text } from '../schema.ts'
import { Endpoint } from './url.ts'

export const Webhook = v.pipe(
  v.unknown(),
  v.transform((given) => (typeof given === 'string' ? { url: given } : given)),
  Endpoint,
)
export type Webhook = v.InferOutput<typeof Webhook>

export const companionSettings = {
  companion: v.optional(
    v.strictObject({
      prefix: v.optional(v.pipe(text(100), v.trim()), '[purser-companion]'),
      webhook: v.optional(Webhook),
    }),
    {},
  ),
}
