import { type Service, symbolOn } from '../../../shared/config/x402.ts'
import { PurserError } from '../../../shared/errors.ts'
import { checksummed } from '../../../shared/families/evm/address.ts'
import { DELEGATED_CODE } from '../../../shared/families/evm/gasless.ts'
import { parseAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { type Asset, findAsset } from '../../../shared/money/assets.ts'
import { block } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import { type Sale, SETTLEMENT, type SettlementRequest } from '../../../shared/x402/request.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import { addressTopic } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { evmOn } from '../../families/evm/evm.ts'
import { planWithAnyFee } from '../../families/evm/fee-choice.ts'
import { readSnapshot } from '../../families/evm/funds.ts'
import { readCode, TRANSFER_TOPIC } from '../../families/evm/rpc/reads.ts'
import { estimate, stepOf } from '../../families/evm/transactions.ts'
import { addressOf, settlingCall } from './token.ts'

/** A buyer can take on code after its payment was tried, and that code can burn any gas. */
const MAX_GAS = 400_000n

/**
 * USDT0 and USDC let a buyer's code judge the signature (ERC-1271). It could say yes in a trial and no in
 * the block, and so get the upstream's work and burn the wallet's gas at no cost to itself.
 */
export const ONLY_WITHOUT_CODE = 'Only an account without code can pay here.'

/** A sale does not wait for the owner. */
const TOO_LATE = block('expired', 'The buyer was told that the payment failed, so it is not collected.')

/** The one delegate that Purser itself uses does no more than check the key's own signature. */
export const mayBuy = (code: string): boolean => code === '0x' || code === DELEGATED_CODE

/** A payment that is for this wallet, in the token and at the price of a sealed service. */
export interface Payment {
  evm: Evm
  service: Service
  asset: Asset
  token: string
  /** The same for every copy of one authorization. */
  key: string
}

export const facilitatorOf = ({ policies }: Wallet): string | undefined =>
  policies.current().sealed.settings.x402?.facilitator

export function findService({ policies }: Wallet, name: string): Service {
  const service = policies.current().sealed.settings.x402?.services.find((each) => each.name === name)
  if (service) return service
  throw new PurserError('not_found', `There is no service ${quote(name)}.`, 'Check the path.')
}

export const invalidPayment = (message: string): PurserError =>
  new PurserError('invalid_payment', message, 'Sign a new authorization on the terms given.')

export function readPayment(wallet: Wallet, { service: name, chain, transfer }: Sale): Payment {
  const service = findService(wallet, name)
  const evm = evmOn(wallet, chain)
  if (!service.chains.includes(evm.chain.name)) throw invalidPayment('The service is not sold on this chain.')
  const asset = findAsset(evm.chain, symbolOn(service, evm.chain.name))
  const { from, to, value, nonce } = transfer.authorization
  if (to !== evm.address.toLowerCase()) throw invalidPayment('The authorization pays another address.')
  if (BigInt(value) !== toBaseUnits(parseAmount(service.price), asset)) {
    throw invalidPayment(`The authorization is not for the price, ${service.price} ${asset.symbol}.`)
  }
  const token = addressOf(evm, asset)
  return { evm, service, asset, token, key: `x402/sale/${evm.chain.chainId}/${token}/${from}/${nonce}` }
}

async function planSettlement(
  { evm, service, asset, token }: Payment,
  { transfer }: Sale,
  isLate: boolean,
): Promise<Plan> {
  const { name: chain, coin } = evm.chain
  const buyer = checksummed(transfer.authorization.from)
  const call = settlingCall(token, transfer)
  const [snapshot, { gas, refusal }, code] = await Promise.all([
    readSnapshot(evm, coin),
    estimate(evm, call),
    readCode(evm.node(), buyer),
  ])
  const proof = { address: token, topics: [TRANSFER_TOPIC, addressTopic(buyer), addressTopic(evm.address)] }
  return planWithAnyFee(evm, {
    action: {
      type: SETTLEMENT,
      summary: `Collect ${service.price} ${asset.symbol} from ${buyer} on ${chain} for ${service.name}`,
      chain,
      symbol: coin.symbol,
      amount: '0',
      spends: false,
      details: { service: service.name, buyer },
    },
    snapshot,
    steps: [{ ...stepOf(call, gas), proof }],
    asset: coin,
    amount: 0n,
    objections: [
      ...(isLate ? [TOO_LATE] : []),
      ...(mayBuy(code) ? [] : [block('buyer_has_code', ONLY_WITHOUT_CODE)]),
      ...(gas > MAX_GAS
        ? [block('costly_payment', `Settling would take ${gas} gas, and ${MAX_GAS} is the most.`)]
        : []),
    ],
    refusal,
  })
}

export function parseSettlement(wallet: Wallet, request: SettlementRequest): Intent {
  if (facilitatorOf(wallet)) {
    const hint = 'The owner can remove "x402.facilitator" from config.json.'
    throw new PurserError('not_allowed', 'A facilitator settles the sales of this wallet.', hint)
  }
  const payment = readPayment(wallet, request)
  return {
    request: { ...request, chain: payment.evm.chain.name },
    once: payment.key,
    plan: (approved) => planSettlement(payment, request, approved !== undefined),
  }
}
