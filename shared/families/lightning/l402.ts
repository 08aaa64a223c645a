// L402: a seller answers 402 with a token and an invoice, and takes the token with the invoice's preimage.
import * as v from 'valibot'
import { text } from '../../schema.ts'
import { PurchaseRequest } from '../../x402/request.ts'

const Challenge = v.object({
  token: v.pipe(text(16_000), v.regex(/^[\w+/=-]+$/)),
  invoice: text(2000),
  /** "LSAT" is the older name. A seller is answered with the one that it used. */
  scheme: v.picklist(['L402', 'LSAT']),
})
export type Challenge = v.InferOutput<typeof Challenge>

export const L402Request = v.object({
  type: v.literal('l402'),
  chain: text(40),
  ...Challenge.entries,
  ...v.pick(PurchaseRequest, ['url', 'call', 'maxAmount']).entries,
  /** Names this purchase among the agent's purchases of the same call. Only the isolate sets it. */
  once: v.optional(text(200)),
})
export type L402Request = v.InferOutput<typeof L402Request>

/** The challenge in a WWW-Authenticate header, which may hold several schemes. */
export function readChallenge(header = ''): Challenge | undefined {
  for (const scheme of Challenge.entries.scheme.options) {
    const start = header.search(new RegExp(`(?:^|[ ,])${scheme} `, 'i'))
    if (start === -1) continue
    const param = (name: string) =>
      new RegExp(`[ ,](?:${name})="?([^", ]+)`, 'i').exec(header.slice(start))?.[1]
    const found = v.safeParse(Challenge, {
      scheme,
      token: param('token|macaroon'),
      invoice: param('invoice'),
    })
    if (found.success) return found.output
  }
  return undefined
}
