// One of the wallet's own services, in the terms of the protocol.
import { randomBytes } from 'node:crypto'
import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { checksummed } from '../../../shared/families/evm/address.ts'
import { parse, text } from '../../../shared/schema.ts'
import type { Price } from '../../../shared/x402/isolate-api.ts'
import { SignedTransfer } from '../../../shared/x402/request.ts'
import { sendJson } from '../../daemon/web.ts'
import { discoveryExtension } from './bazaar.ts'
import {
  encodeHeader,
  inHeader,
  isNetwork,
  isOldNetwork,
  networkOf,
  PAYMENT_HEADERS,
  RECEIPT_HEADERS,
  TERMS_HEADER,
  type Version,
} from './wire.ts'

/** Time for the upstream and for a block. */
const TIMEOUT_SECONDS = 90

export interface Listing {
  url: string
  description: string
  method: string
  prices: Price[]
}

const Kind = v.object({ scheme: v.literal('exact'), network: v.string() })

/** Each 402 carries a random ticket, which a client of version 2 sends back with the terms that it accepts. */
const Accepted = v.object({
  ...Kind.entries,
  extra: v.fallback(v.object({ ticket: v.optional(text(100)) }), {}),
})

const PaymentHeader = inHeader(
  v.variant('x402Version', [
    v.object({ x402Version: v.literal(1), ...Kind.entries, payload: SignedTransfer }),
    v.object({ x402Version: v.literal(2), accepted: Accepted, payload: SignedTransfer }),
  ]),
)

const chainOf = ({ chain, chainId }: Price) => ({ name: chain, chainId })
const resourceOf = ({ url, description }: Listing) => ({ url, description, mimeType: '' })

function requirementsOf(listing: Listing, price: Price, version: Version) {
  const common = {
    scheme: 'exact',
    network: networkOf(chainOf(price), version),
    asset: price.token,
    payTo: price.payTo,
    maxTimeoutSeconds: TIMEOUT_SECONDS,
    extra: price.domain,
  }
  if (version === 2) return { ...common, amount: price.units }
  const { url: resource, ...rest } = resourceOf(listing)
  return { ...common, maxAmountRequired: price.units, resource, ...rest }
}

const describedFor = (listing: Listing) => ({
  resource: resourceOf(listing),
  extensions: discoveryExtension(listing.method),
})

function secondTerms(listing: Listing): object {
  const ticket = randomBytes(16).toString('hex')
  const accepts = listing.prices.map((price) => ({
    ...requirementsOf(listing, price, 2),
    extra: { ...price.domain, ticket },
  }))
  return { x402Version: 2, ...describedFor(listing), accepts }
}

/** The official clients of version 1 give up on a list with any network that they do not know. */
function firstTerms(listing: Listing): object {
  const all = listing.prices.map((price) => requirementsOf(listing, price, 1))
  const known = all.filter(({ network }) => isOldNetwork(network))
  return { x402Version: 1, accepts: known.length > 0 ? known : all }
}

/** In both versions at once: the second in the header, and the first in the body. */
export function askForPayment(response: ServerResponse, listing: Listing, error?: string): void {
  response.setHeader(TERMS_HEADER, encodeHeader({ ...secondTerms(listing), error }))
  sendJson(response, 402, { ...firstTerms(listing), error })
}

export interface Payment {
  version: Version
  network: string
  chain: string
  payer: string
  ticket?: string
  transfer: SignedTransfer
  /** What a facilitator is sent. Beside the signed transfer, it holds none of the buyer's words. */
  forFacilitator: object
}

const invalid = (message: string): PurserError =>
  new PurserError('invalid_payment', message, 'Sign an authorization on the terms given.')

function parseHeader(header: unknown): v.InferOutput<typeof PaymentHeader> {
  try {
    return parse(PaymentHeader, header)
  } catch (error) {
    throw invalid(`The payment header cannot be read: ${messageOf(error)}.`)
  }
}

export function paymentIn(headers: IncomingHttpHeaders, listing: Listing): Payment | undefined {
  const header = headers[PAYMENT_HEADERS[2]] ?? headers[PAYMENT_HEADERS[1]]
  if (header === undefined) return undefined
  const sent = parseHeader(header)
  const { x402Version, payload } = sent
  const wanted = x402Version === 2 ? sent.accepted : sent
  const price = listing.prices.find((each) => isNetwork(wanted.network, chainOf(each)))
  if (!price) throw invalid('The service is not sold on this network.')
  const paymentRequirements = requirementsOf(listing, price, x402Version)
  const { scheme, network } = paymentRequirements
  const echo =
    x402Version === 2 ? { ...describedFor(listing), accepted: paymentRequirements } : { scheme, network }
  return {
    version: x402Version,
    network,
    chain: price.chain,
    payer: checksummed(payload.authorization.from),
    ticket: x402Version === 2 ? sent.accepted.extra.ticket : undefined,
    transfer: payload,
    forFacilitator: { x402Version, paymentPayload: { x402Version, ...echo, payload }, paymentRequirements },
  }
}

export function setReceipt(
  response: ServerResponse,
  { version, network, payer }: Payment,
  transaction: string,
): void {
  response.setHeader(RECEIPT_HEADERS[version], encodeHeader({ success: true, transaction, network, payer }))
}
