// Lightning addresses (LUD-16 and LUD-06). The isolate fetches the invoice itself, since nothing in an
// invoice shows which address it came from.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'
import { get } from '../evm/rpc/http.ts'
import { isAllowedHost, requirePublicHost } from '../public-hosts.ts'
import { type Bolt11, decodeInvoice, inBtc, withoutScheme } from './bolt11.ts'
import type { Lightning } from './lightning.ts'

const ANSWER_MS = 8000
const ADDRESS = /^[\w+-][\w.+-]{0,63}@[a-z0-9][a-z0-9.-]{0,252}(:\d{1,5})?$/i

const Refusal = v.object({ status: v.literal('ERROR'), reason: v.string() })
const PayRequest = v.object({
  tag: v.literal('payRequest'),
  callback: v.pipe(v.string(), v.url()),
  minSendable: v.pipe(v.number(), v.safeInteger()),
  maxSendable: v.number(),
})

/** The canonical form, if the text is a Lightning address. */
export function parseLightningAddress(text: string): string | undefined {
  const address = withoutScheme(text)
  return ADDRESS.test(address) ? address.toLowerCase() : undefined
}

export async function invoiceFrom(
  lightning: Lightning,
  address: string,
  millisatoshis: bigint,
): Promise<Bolt11> {
  const refuse = (why: string): PurserError =>
    new PurserError(
      'address_refused',
      `${address} ${why}.`,
      'Nothing was paid. Ask the payee for an invoice.',
    )

  // No error quotes the server, since the agent would read words that the gate has not traced.
  async function read<S extends v.GenericSchema>(url: URL, schema: S): Promise<v.InferOutput<S>> {
    requirePublicHost(lightning.wallet, url, 'A Lightning address')
    const { status, body } = await get(url, ANSWER_MS).catch((error) => {
      lightning.wallet.log(`${address}: ${quote(messageOf(error))}`)
      throw refuse('cannot be reached')
    })
    const { output: json } = v.safeParse(v.pipe(v.string(), v.parseJson()), body)
    if (v.is(Refusal, json)) throw refuse('refuses to give an invoice')
    const parsed = v.safeParse(schema, json)
    if (parsed.success) return parsed.output
    throw refuse(`does not answer as a Lightning address does (HTTP ${status})`)
  }

  const [name, host = ''] = address.split('@')
  const first = `${isAllowedHost(lightning.wallet, host) ? 'http' : 'https'}://${host}/.well-known/lnurlp/${name}`
  if (!v.is(PayRequest.entries.callback, first)) throw refuse('has no valid host')
  const { callback, minSendable, maxSendable } = await read(new URL(first), PayRequest)
  if (millisatoshis < minSendable) throw refuse(`takes at least ${inBtc(BigInt(minSendable))} BTC`)
  if (millisatoshis > maxSendable) throw refuse(`takes at most ${inBtc(BigInt(Math.floor(maxSendable)))} BTC`)
  const second = new URL(`${callback}${callback.includes('?') ? '&' : '?'}amount=${millisatoshis}`)
  const { pr } = await read(second, v.object({ pr: v.string() }))
  const invoice = decodeInvoice(pr, lightning.network)
  if (invoice.millisatoshis !== millisatoshis) throw refuse('gives an invoice for another amount')
  return invoice
}
