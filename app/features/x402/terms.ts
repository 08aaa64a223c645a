// What a seller's 402 asks for, as far as this wallet can pay it.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { parseEvmAddress } from '../../../shared/families/evm/address.ts'
import { parseSolanaAddress } from '../../../shared/families/solana/address.ts'
import { GENESIS, SOLANA } from '../../../shared/families/solana/chains.ts'
import { formatAmount, fromBaseUnits, parsePositiveAmount } from '../../../shared/money/amount.ts'
import { type Chain, KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { integer, parse, text } from '../../../shared/schema.ts'
import { quote } from '../../../shared/wording/text.ts'
import { MAX_OFFERS } from '../../../shared/x402/isolate-api.ts'
import {
  Domain,
  type PurchaseRequest,
  type SignedPayment,
  Sponsor,
  Units,
} from '../../../shared/x402/request.ts'
import type { Answer } from './exchange.ts'
import { encodeHeader, inHeader, isNetwork, PAYMENT_HEADERS, TERMS_HEADER, type Version } from './wire.ts'

const MAX_TERMS_BYTES = 256 * 1024
const MAX_LISTED = 200
const REASONS_SHOWN = 3

export const Envelope = v.object({
  x402Version: v.number(),
  accepts: v.pipe(v.array(v.unknown()), v.maxLength(MAX_LISTED)),
  error: v.fallback(v.optional(v.string()), undefined),
  resource: v.optional(v.unknown()),
  extensions: v.optional(v.unknown()),
})
type Envelope = v.InferOutput<typeof Envelope>

const InBody = v.pipe(v.string(), v.parseJson(), Envelope)

const Kind = v.object({ scheme: v.string(), network: v.string() })

const Requirements = v.object({
  amount: v.optional(Units),
  maxAmountRequired: v.optional(Units),
  asset: text(100),
  payTo: text(100),
  maxTimeoutSeconds: v.nullish(integer(0), 60),
  extra: v.nullish(
    v.object({ ...v.partial(Domain).entries, assetTransferMethod: v.optional(v.string()) }),
    {},
  ),
})

type Chains = Pick<Chain, 'name' | 'chainId' | 'tokens'>[]

export interface Offer {
  price: Pick<PurchaseRequest, 'chain' | 'symbol' | 'amount' | 'to' | 'domain' | 'sponsor' | 'seconds'>
  /** The header that pays this offer. */
  header(transfer: SignedPayment): Record<string, string>
}

const unpayable = (message: string): PurserError =>
  new PurserError('unpayable', message, 'Nothing was signed. Use another seller.')

/** Version 2 has its terms in a header, and version 1 in the body. */
function envelopeOf({ headers, body }: Pick<Answer, 'headers' | 'body'>): Envelope {
  const header = headers[TERMS_HEADER]
  try {
    if (header !== undefined) return parse(inHeader(Envelope), header)
    return parse(InBody, new TextDecoder().decode(body.subarray(0, MAX_TERMS_BYTES)))
  } catch (error) {
    throw unpayable(`The 402 has no x402 terms that can be read: ${messageOf(error)}.`)
  }
}

/** The seller's reason for refusing a payment, where it gives one. */
export function objectionOf(answer: Answer): string | undefined {
  try {
    return envelopeOf(answer).error
  } catch {
    return undefined
  }
}

const ADD_BUILT_IN =
  'with "presets": 2 and no "enabled": false for it in config.json, then `purser policy apply`'

/** What the owner can do about a network that the wallet lacks. */
function whyNoChain(network: string): string {
  const builtIn = KNOWN_CHAINS.find((each) => each.family === 'evm' && isNetwork(network, each))
  if (builtIn) return `${builtIn.name} is off in this wallet, and the owner can turn it on ${ADD_BUILT_IN}`
  if (isNetwork(network, SOLANA))
    return 'solana is off in this wallet, and the owner can turn it on with "solana": {} under "chains" in config.json'
  const lacks = `the wallet has no network ${quote(network)}`
  return network.startsWith('eip155:')
    ? `${lacks}, which the owner can add under "chains" in config.json`
    : lacks
}

/** A token that only a seller names may be worthless or false, so adding one is not advised. */
function whyNoToken(asset: string, { name, chainId, tokens }: Chains[number]): string {
  const builtIn = tokenAt(asset, KNOWN_CHAINS.find((each) => each.chainId === chainId)?.tokens ?? [])
  if (builtIn)
    return `the wallet lacks ${builtIn.symbol} on ${name}, which the owner can turn on ${ADD_BUILT_IN}`
  const symbols = tokens.map(({ symbol }) => symbol).join(' or ')
  return `the wallet has no token ${quote(asset)} on ${name}${symbols && `, where the seller would have to take ${symbols}`}`
}

const tokenAt = (asset: string, tokens: Chain['tokens']) =>
  tokens.find(
    ({ address }) =>
      address === asset || (/^0x/i.test(asset) && address?.toLowerCase() === asset.toLowerCase()),
  )

function solanaTerms(accepted: unknown, payTo: string): Pick<Offer['price'], 'to' | 'sponsor'> {
  const { feePayer, memo } = parse(v.object({ extra: Sponsor }), accepted).extra
  return { to: parseSolanaAddress(payTo), sponsor: { feePayer: parseSolanaAddress(feePayer), memo } }
}

function readOffer(accepted: unknown, envelope: Envelope, version: Version, chains: Chains): Offer {
  const { scheme, network } = parse(Kind, accepted)
  if (scheme !== 'exact') throw new Error(`Purser pays the scheme "exact", and not ${quote(scheme)}`)
  const chain = chains.find((each) => isNetwork(network, each))
  if (!chain) throw new Error(whyNoChain(network))
  const { asset, payTo, maxTimeoutSeconds, extra, ...amounts } = parse(Requirements, accepted)
  const { name, version: domainVersion = '1', assetTransferMethod = 'eip3009' } = extra
  if (assetTransferMethod !== 'eip3009')
    throw new Error(`Purser pays by "eip3009", and not by ${quote(assetTransferMethod)}`)
  const token = tokenAt(asset, chain.tokens)
  if (!token) throw new Error(whyNoToken(asset, chain))
  const units = version === 2 ? amounts.amount : amounts.maxAmountRequired
  if (units === undefined) throw new Error('the amount is missing')
  const amount = parsePositiveAmount(formatAmount(fromBaseUnits(BigInt(units), token)))

  const domain = name === undefined ? undefined : { name, version: domainVersion }
  const { resource, extensions } = envelope
  // The seller compares `accepted` with what it offered, so it goes back as it came. It is written out
  // here, so that terms which cannot be are found out before anything is signed.
  const echo = JSON.parse(
    JSON.stringify(version === 2 ? { resource, accepted, extensions } : { scheme, network }),
  )
  return {
    price: {
      chain: chain.name,
      symbol: token.symbol,
      amount: formatAmount(amount),
      ...(GENESIS.has(chain.chainId) ? solanaTerms(accepted, payTo) : { to: parseEvmAddress(payTo), domain }),
      seconds: maxTimeoutSeconds,
    },
    header: (payload) => ({
      [PAYMENT_HEADERS[version]]: encodeHeader({ x402Version: version, ...echo, payload }),
    }),
  }
}

/** The offers in the wallet's own tokens, at least one. Otherwise it throws "unpayable", and says why. */
export function readOffers(answer: Pick<Answer, 'headers' | 'body'>, chains: Chains): Offer[] {
  return offersIn(envelopeOf(answer), chains)
}

export function offersIn(envelope: Envelope, chains: Chains): Offer[] {
  const version = envelope.x402Version
  if (version !== 1 && version !== 2)
    throw unpayable(`The seller speaks x402 version ${version}, and Purser 1 and 2.`)
  const reasons = new Set<string>()
  const offers = envelope.accepts.flatMap((accepted) => {
    try {
      return readOffer(accepted, envelope, version, chains)
    } catch (error) {
      reasons.add(messageOf(error).replace(/\.$/, ''))
      return []
    }
  })
  if (offers.length === 0) {
    // What the owner can mend comes first.
    const mendable = (reason: string): number => Number(reason.includes(ADD_BUILT_IN))
    const why =
      [...reasons]
        .sort((a, b) => mendable(b) - mendable(a))
        .slice(0, REASONS_SHOWN)
        .join('; ') || 'there are none'
    throw unpayable(`None of the seller's offers can be paid: ${why}.`)
  }
  return offers.sort((a, b) => Number(a.price.amount) - Number(b.price.amount)).slice(0, MAX_OFFERS)
}
