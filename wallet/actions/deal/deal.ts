import { PurserError } from '../../../shared/errors.ts'
import { checksummed, ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import type { PaymentCheck } from '../../../shared/market/isolate-api.ts'
import { type Deal, type DealRequest, dealIdOf, type Side, type Terms } from '../../../shared/market/terms.ts'
import { parseAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { type Asset, assetsOf } from '../../../shared/money/assets.ts'
import { ask, block, type Violation } from '../../../shared/money/proposal.ts'
import { findContact } from '../../../shared/policy/compile.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import { withDraw } from '../../families/evm/drawing.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readSnapshot } from '../../families/evm/funds.ts'
import { readLosses } from '../../families/evm/losses.ts'
import { type Call, isContractCode, readBlock, readCode } from '../../families/evm/rpc/reads.ts'
import { transferCall } from '../../families/evm/tokens.ts'
import { type Blueprint, estimate, planSteps, stepOf } from '../../families/evm/transactions.ts'
import { evmWithId, readStanding } from './registries.ts'
import { checkSignature } from './signatures.ts'
import { readMined } from './transfers.ts'

/** Terms as this wallet understands them. */
export interface Reading {
  evm: Evm
  asset: Asset
  units: bigint
  side: Side
}

const invalid = (message: string): PurserError =>
  new PurserError('invalid_terms', message, 'Leave this deal.')

export function readTerms(wallet: Wallet, terms: Terms): Reading {
  const { chainId, symbol, token, buyer, seller } = terms
  const evm = evmWithId(wallet, chainId)
  if (!evm) throw invalid(`The deal is on chain ${chainId}, which this wallet does not have.`)
  const asset = assetsOf(evm.chain).find((each) => each.symbol === symbol)
  if (!asset || (asset.address ?? ZERO_ADDRESS).toLowerCase() !== token) {
    throw invalid(`The deal's token ${token} is not this wallet's ${symbol} on ${evm.chain.name}.`)
  }
  const own = evm.address.toLowerCase()
  if ((buyer.address === own) === (seller.address === own)) {
    throw invalid('This wallet must be exactly one of the buyer and the seller.')
  }
  const units = toBaseUnits(parseAmount(terms.price), asset)
  return { evm, asset, units, side: buyer.address === own ? 'buyer' : 'seller' }
}

export function readDeal(wallet: Wallet, { terms, signatures }: Deal): Reading {
  const reading = readTerms(wallet, terms)
  checkSignature(terms, 'buyer', signatures.buyer)
  checkSignature(terms, 'seller', signatures.seller)
  return reading
}

export const onceFor = (dealId: string): string => `deal/${dealId}`

function lateness({ clock }: Wallet, { deadline }: Terms, blockTimeMs: number): Violation[] {
  if (Math.max(clock.now(), blockTimeMs) <= deadline) return []
  return [block('deal_expired', `The terms lapsed at ${new Date(deadline).toISOString()}.`)]
}

/** The deal's id ends the calldata, where a token ignores it. One transaction can so pay only one deal. */
function callFor({ asset, units }: Reading, terms: Terms): Call {
  const transfer = transferCall(asset, checksummed(terms.seller.address), units)
  return { ...transfer, data: transfer.data + dealIdOf(terms) }
}

export async function planDeal(reading: Reading, terms: Terms): Promise<Plan> {
  const { evm, asset } = reading
  const { wallet, chain } = evm
  const { price, symbol, listing } = terms
  const deal = dealIdOf(terms)
  const to = checksummed(terms.seller.address)
  const call = callFor(reading, terms)
  const [snapshot, { gas, refusal }, standing, losses, code] = await Promise.all([
    readSnapshot(evm, asset, { mayDraw: true }),
    estimate(evm, call),
    readStanding(wallet, terms.seller),
    readLosses(evm, asset, to),
    readCode(evm.node(), to),
  ])
  const { agentId, tier, score, clients, falseClaim } = standing
  const toName = findContact(wallet.policies.current().compiled, to)?.name
  const blueprint: Blueprint = {
    action: {
      type: 'deal',
      sink: 'evm-transfer',
      summary: `Pay ${price} ${symbol} to ${toName ?? to} on ${chain.name} for a marketplace deal`,
      chain: chain.name,
      symbol,
      amount: price,
      spends: true,
      trade: true,
      to,
      toName,
      toIsContract: isContractCode(code),
      details: {
        listing,
        deal,
        reputation: tier === 'new' ? tier : `${score}`,
        ...(agentId && { agentId, clients: `${clients}` }),
      },
    },
    snapshot,
    steps: [stepOf(call, gas, asset.address)],
    asset,
    amount: parseAmount(price),
    objections: [
      ...losses,
      ...lateness(wallet, terms, snapshot.time * 1000),
      ...(falseClaim ? [ask('false_identity', falseClaim)] : []),
    ],
    refusal,
  }
  return withDraw(evm, blueprint, planSteps(evm, blueprint))
}

export function parseDeal(wallet: Wallet, request: DealRequest): Intent {
  const reading = readDeal(wallet, request)
  if (reading.side !== 'buyer') throw invalid('This wallet is the seller, and only the buyer pays.')
  const once = onceFor(dealIdOf(request.terms))
  // A seller can sign the same terms in many ways.
  return { request, once, gist: once, plan: () => planDeal(reading, request.terms) }
}

/** Whether the chain shows that this transaction paid this deal. */
export async function checkPayment(wallet: Wallet, terms: Terms, txHash: string): Promise<PaymentCheck> {
  const reading = readTerms(wallet, terms)
  const { evm, units } = reading
  const { chain } = evm
  const [mined, head] = await Promise.all([readMined(evm, txHash), readBlock(evm.node(), 'latest')])
  if (!mined) return { verdict: 'waiting', problem: `No block of ${chain.name} has transaction ${txHash}.` }
  const wrong = (what: string): PaymentCheck => ({
    verdict: 'wrong',
    problem: `Transaction ${txHash} ${what}.`,
  })
  if (mined.sender !== terms.buyer.address) return wrong('was not sent by the buyer')
  if (!mined.input.endsWith(dealIdOf(terms))) return wrong('was not made for this deal')
  const pays = mined.transfers.some(
    (each) =>
      each.token === terms.token &&
      each.from === terms.buyer.address &&
      each.to === terms.seller.address &&
      each.units === units,
  )
  if (!pays) return wrong(`does not move ${terms.price} ${terms.symbol} from the buyer to the seller`)
  // Another call could log the same transfer, such as one that settles a purchase over x402.
  const { to, data } = callFor(reading, terms)
  if (mined.target !== to.toLowerCase() || mined.input !== data) return wrong('is not a plain transfer')
  if (head.number - mined.block + 1 >= chain.confirmations) return { verdict: 'paid' }
  return {
    verdict: 'waiting',
    problem: `Transaction ${txHash} has under ${chain.confirmations} confirmations.`,
  }
}
