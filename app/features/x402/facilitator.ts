import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { parse } from '../../../shared/schema.ts'
import { MINUTE } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Price } from '../../../shared/x402/isolate-api.ts'
import { exchange } from './exchange.ts'
import type { Payment } from './listing.ts'
import { isNetwork, Receipt } from './wire.ts'

const PATIENCE_MS = { supported: 3000, verify: 10_000, settle: 30_000 }
const SUPPORTED_MS = 10 * MINUTE

const Verdict = v.object({ isValid: v.boolean(), invalidReason: v.nullish(v.string()) })

async function ask<S extends v.GenericSchema>(
  facilitator: string,
  step: keyof typeof PATIENCE_MS,
  payment: Payment | undefined,
  schema: S,
): Promise<v.InferOutput<S>> {
  const url = new URL(facilitator)
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${step}`
  const body = payment && Buffer.from(JSON.stringify(payment.forFacilitator))
  const request = {
    url,
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json' },
    body,
  }
  const answer = await exchange(request, 'sealed', AbortSignal.timeout(PATIENCE_MS[step]))
  const unreadable = `The facilitator answered /${step} with ${answer.status} and no JSON`
  return parse(
    v.pipe(v.string(), v.parseJson(undefined, unreadable), schema),
    answer.body.toString(),
    'cannot_sell',
  )
}

const Supported = v.object({ kinds: v.array(v.object({ scheme: v.string(), network: v.string() })) })

let known:
  | { facilitator: string; until: number; kinds: Promise<v.InferOutput<typeof Supported>['kinds']> }
  | undefined

/** The prices that the facilitator says it can settle. */
export async function settleable(facilitator: string, prices: Price[]): Promise<Price[]> {
  if (prices.length === 1) return prices
  if (known?.facilitator !== facilitator || known.until < performance.now()) {
    const kinds = ask(facilitator, 'supported', undefined, Supported).then(
      (supported) => supported.kinds,
      () => [],
    )
    known = { facilitator, until: performance.now() + SUPPORTED_MS, kinds }
  }
  const kinds = await known.kinds
  return prices.filter(({ chain: name, chainId }) =>
    kinds.some(({ scheme, network }) => scheme === 'exact' && isNetwork(network, { name, chainId })),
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
