import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { Proposal } from '../money/proposal.ts'
import { Request } from '../money/request.ts'
import { hex, integer, text } from '../schema.ts'
import { quote } from '../wording/text.ts'

export const MAX_STRATEGY_CHARACTERS = 64_000
export const MAX_ATTACHMENTS = 20

export const StrategyName = v.pipe(v.string(), v.regex(/^[a-z0-9][a-z0-9._-]{0,63}$/))

/** The name for what was typed, or for a file: "My Plan.MD" is "my-plan". */
export function nameOf(typed: string): string {
  const name = typed.trim().toLowerCase().replace(/\.md$/, '').replace(/\s+/g, '-')
  if (v.is(StrategyName, name)) return name
  throw new PurserError(
    'invalid_name',
    `${quote(typed)} cannot be the name of a strategy.`,
    'Use up to 64 of a to z, digits, ".", "-" and "_", and no path.',
  )
}

/** A file for sale, as it was when the owner looked. */
export const Attachment = v.object({ file: text(200), size: integer(0), sha256: hex(32) })
export type Attachment = v.InferOutput<typeof Attachment>

/** What the owner signs. `expiresAt` repeats the front matter, so that honouring it needs no parser. */
export const Activation = v.object({
  name: StrategyName,
  text: text(MAX_STRATEGY_CHARACTERS),
  expiresAt: v.optional(integer(0)),
  attachments: v.pipe(v.array(Attachment), v.maxLength(MAX_ATTACHMENTS)),
})
export type Activation = v.InferOutput<typeof Activation>

export const Activated = v.object({ ...Activation.entries, activatedAt: v.number() })
export type Activated = v.InferOutput<typeof Activated>

export const isInForce = ({ expiresAt }: { expiresAt?: number }, now: number): boolean =>
  expiresAt === undefined || now < expiresAt

/** A swap, deposit or withdrawal that a strategy caused. */
export const Past = v.object({ request: Request, proposal: Proposal })
export type Past = v.InferOutput<typeof Past>
