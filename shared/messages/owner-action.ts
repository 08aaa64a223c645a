import * as v from 'valibot'
import { Draft } from '../config/sealed.ts'
import { InvoiceAction } from '../invoices/api.ts'
import { formatAmount, parseAmount } from '../money/amount.ts'
import { MAX_BATCH_PAYMENTS } from '../money/batch.ts'
import { Action, type Money } from '../money/proposal.ts'
import { Request } from '../money/request.ts'
import { PhoneAction } from '../phone/api.ts'
import { Task } from '../policy/task.ts'
import { hex, text } from '../schema.ts'
import { Activation, StrategyName } from '../strategy/activation.ts'
import { AgentName } from './agents.ts'
import { BatchWord } from './batch-api.ts'
import { Consent } from './consent.ts'
import { NewDevice, Suspended } from './devices.ts'

const id = text(100)

/** What the owner says with a signature that costs money. */
const OwnerWord = v.object({
  /** The fee ceiling, in the coin that pays the fee. Without it there is a default. */
  maxFee: v.optional(text(100)),
  /** What was shown. The action is refused if more would leave, or less would come back. */
  quoted: v.optional(Action),
  /** The coin in which the fee was shown. A fee in another is refused. */
  feeSymbol: v.optional(text(40)),
  ...Consent.entries,
  /** These two go into the books with a spend. */
  reason: v.optional(text(2000)),
  reference: v.optional(text(200)),
})
export type OwnerWord = v.InferOutput<typeof OwnerWord>

/** `shown` and `base` are digests of what the owner saw. The action fails if the truth differs. */
export const OwnerAction = v.variant('type', [
  v.object({
    type: v.literal('approve'),
    id,
    shown: hex(32),
    /** The ids of a batch's payments that are denied. */
    leaveOut: v.optional(v.pipe(v.array(id), v.maxLength(MAX_BATCH_PAYMENTS))),
    /** For a gated call: others like it then pass in the same session. */
    session: v.optional(v.boolean()),
  }),
  v.object({
    type: v.literal('deny'),
    id,
    words: v.pipe(text(500), v.trim(), v.nonEmpty('Expected some text')),
  }),
  v.object({ type: v.literal('undo-denial'), id }),
  v.object({
    type: v.literal('seal'),
    draft: Draft,
    base: v.nullable(hex(32)),
    /** Set where the owner accepts a new contact that looks like a known address. */
    acceptsLookalikes: v.optional(v.boolean()),
  }),
  v.object({ type: v.literal('spend'), request: Request, ...OwnerWord.entries }),
  BatchWord,
  v.object({ type: v.literal('speed-up'), id, ...OwnerWord.entries }),
  v.object({ type: v.literal('cancel'), id, ...OwnerWord.entries }),
  v.object({ type: v.literal('reinstate'), ...v.pick(Suspended, ['kind', 'id']).entries }),
  v.object({ type: v.literal('accept-gap'), chain: text(40), upTo: v.number() }),
  v.object({ type: v.literal('pair-device'), device: NewDevice }),
  v.object({ type: v.literal('revoke-device'), id }),
  v.object({ type: v.literal('add-agent'), name: AgentName, tokenDigest: hex(32), ...Task.entries }),
  v.object({ type: v.literal('revoke-agent'), name: AgentName }),
  v.object({ type: v.literal('activate-strategy'), strategy: Activation }),
  v.object({ type: v.literal('deactivate-strategy'), name: StrategyName }),
  v.object({ type: v.literal('unfreeze'), shown: hex(32) }),
  /** Changes nothing. Like every action, it prolongs an unlock for the owner alone. */
  v.object({ type: v.literal('keep-open') }),
  ...InvoiceAction.options,
  ...PhoneAction.options,
])
export type OwnerAction = v.InferOutput<typeof OwnerAction>

/** `action` is the JSON text that was signed. */
export const SignedAction = v.object({
  action: v.string(),
  challenge: text(200),
  key: hex(32),
  signature: hex(64),
})
export type SignedAction = v.InferOutput<typeof SignedAction>

/** The `maxFee` for a quoted fee: twice as much, since fees move before the owner answers. */
export const feeCeiling = (quoted?: Money): string | undefined =>
  quoted && formatAmount(parseAmount(quoted.amount) * 2n)
