// What the owner agrees to before a signature that costs money: its fee ceiling, and any warnings.

import { PurserError } from '../shared/errors.ts'
import { acknowledging, type Consent } from '../shared/messages/consent.ts'
import { feeCeiling, type OwnerWord } from '../shared/messages/owner-action.ts'
import type { Simulation, Violation } from '../shared/money/proposal.ts'
import { isPaidByNode } from '../shared/wording/proposal.ts'
import { feeOf, likenesses, rules } from './decision.ts'
import { checkbox } from './form.ts'
import { html } from './html.ts'

export function refuseBlocked({ decision, violations }: Simulation): void {
  if (decision !== 'block') return
  throw new PurserError('refused', violations.map(({ message }) => message).join(' '), 'Nothing was sent.')
}

const keys = new WeakMap<object, string>()

/** The owner's consent to a preview. However often its button is pressed, it is paid once. */
export function consentTo(preview: object, violations: readonly Violation[]): Consent {
  const idempotencyKey = keys.get(preview) ?? crypto.randomUUID()
  keys.set(preview, idempotencyKey)
  return { ...acknowledging(violations), idempotencyKey }
}

/** The owner's word on a simulation that was shown with `feeLimit` and `warningFields`. */
export function wordOn(simulation: Simulation): OwnerWord {
  const { action, violations } = simulation
  const fee = { maxFee: feeCeiling(action?.fee), feeSymbol: action?.fee?.symbol }
  return { ...consentTo(simulation, violations), ...fee, quoted: action }
}

export function feeLimit({ action }: Simulation): [label: string, value: unknown] {
  const fee = action && !isPaidByNode(action) ? action.fee : undefined
  const amount = feeCeiling(fee)
  return [
    'Fee limit',
    fee && amount && html`${feeOf({ amount, symbol: fee.symbol })}, should fees rise first`,
  ]
}

/** The form around these is not sent until they are acknowledged. */
export const warningFields = (violations: Violation[], recipient?: string): unknown =>
  violations.length > 0 &&
  html`${likenesses({ violations }, recipient)} ${rules(violations)}
    ${checkbox('I have checked each warning, and mean to go on')}`
