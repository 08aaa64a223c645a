import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { parse } from '../../../shared/schema.ts'
import { quote } from '../../../shared/wording/text.ts'
import { exchange } from './exchange.ts'
import type { Payment } from './listing.ts'
import { Receipt } from './wire.ts'

const PATIENCE_MS = { verify: 10_000, settle: 30_000 }

const Verdict = v.object({ isValid: v.boolean(), invalidReason: v.nullish(v.string()) })

async function ask<S extends v.GenericSchema>(
  facilitator: string,
  step: keyof typeof PATIENCE_MS,
  { forFacilitator }: Payment,
  schema: S,
): Promise<v.InferOutput<S>> {
  const url = new URL(facilitator)
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${step}`
  const body = Buffer.from(JSON.stringify(forFacilitator))
  const request = { url, method: 'POST', headers: { 'content-type': 'application/json' }, body }
  const answer = await exchange(request, 'sealed', AbortSignal.timeout(PATIENCE_MS[step]))
  const unreadable = `The facilitator answered /${step} with ${answer.status} and no JSON`
  return parse(
    v.pipe(v.string(), v.parseJson(undefined, unreadable), schema),
    answer.body.toString(),
    'cannot_sell',
  )
}

export async function verify(facilitator: string, payment: Payment): Promise<void> {
  const { isValid, invalidReason } = await ask(facilitator, 'verify', payment, Verdict)
  if (isValid) return
  const message = `The facilitator refuses the payment: ${quote(invalidReason ?? 'no reason')}.`
  throw new PurserError('invalid_payment', message, 'Sign a new authorization on the terms given.')
}

/** Its word is only a hint on how long to wait. The isolate looks for the payment on the chain. */
export const settle = (facilitator: string, payment: Payment): Promise<Receipt> =>
  ask(facilitator, 'settle', payment, Receipt)
