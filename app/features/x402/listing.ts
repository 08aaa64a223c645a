// One of the wallet's own services, in the terms of the protocol.
import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { checksummed } from '../../../shared/families/evm/address.ts'
import { parse } from '../../../shared/schema.ts'
import type { Price } from '../../../shared/x402/isolate-api.ts'
import { SignedTransfer } from '../../../shared/x402/request.ts'
import { sendJson } from '../../daemon/web.ts'
import {
  encodeHeader,
  inHeader,
  isNetwork,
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
  prices: Price[]
}

const Kind = v.object({ scheme: v.literal('exact'), network: v.string() })

const PaymentHeader = inHeader(
  v.variant('x402Version', [
    v.object({ x402Version: v.literal(1), ...Kind.entries, payload: SignedTransfer }),
    v.object({ x402Version: v.literal(2), accepted: Kind, payload: SignedTransfer }),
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

function termsOf(listing: Listing, version: Version, error?: string): object {
  const accepts = listing.prices.map((price) => requirementsOf(listing, price, version))
  return { x402Version: version, error, resource: version === 2 ? resourceOf(listing) : undefined, accepts }
}

/** In both versions at once: the second in the header, and the first in the body. */
export function askForPayment(response: ServerResponse, listing: Listing, error?: string): void {
  response.setHeader(TERMS_HEADER, encodeHeader(termsOf(listing, 2, error)))
  sendJson(response, 402, termsOf(listing, 1, error))
}

export interface Payment {
  version: Version
  network: string
  chain: string
  payer: string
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
    x402Version === 2 ? { resource: resourceOf(listing), accepted: paymentRequirements } : { scheme, network }
  return {
    version: x402Version,
    network,
    chain: price.chain,
    payer: checksummed(payload.authorization.from),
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
