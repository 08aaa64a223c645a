// Lightning addresses (LUD-16 and LUD-06). The isolate fetches the invoice itself, since nothing in an
// invoice shows which address it came from.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'
import { get } from '../evm/rpc/http.ts'
import { type Bolt11, decodeInvoice, inBtc, withoutScheme } from './bolt11.ts'
import type { Lightning } from './lightning.ts'

const ANSWER_MS = 8000
const ADDRESS = /^[\w+-][\w.+-]{0,63}@[a-z0-9][a-z0-9.-]{0,252}(:\d{1,5})?$/i
const PUBLIC_NAME = /\.(?!(local|localhost|internal|lan|home|arpa|onion)$)[a-z][a-z0-9-]+$/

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

const isAllowed = ({ wallet }: Lightning, host: string): boolean =>
  wallet.policies.current().sealed.settings.x402?.allowPrivateHosts.includes(host) ?? false

/** A server on the owner's own network has no certificate for a public name, so TLS keeps requests from it. */
function checkReach(lightning: Lightning, { protocol, host, hostname, port }: URL): void {
  if (/^https?:$/.test(protocol) && isAllowed(lightning, host)) return
  if (!lightning.wallet.keys.sandbox && protocol === 'https:' && !port && PUBLIC_NAME.test(hostname)) return
  throw new PurserError(
    'private_address',
    `A Lightning address is served over HTTPS by a public host, and this one leads elsewhere.`,
    'The owner can add its host and port to "x402.allowPrivateHosts" in config.json.',
  )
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
    checkReach(lightning, url)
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
  const first = `${isAllowed(lightning, host) ? 'http' : 'https'}://${host}/.well-known/lnurlp/${name}`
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
