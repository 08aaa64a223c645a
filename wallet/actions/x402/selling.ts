import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import type { Violation } from '../../../shared/money/proposal.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { X402IsolateApi } from '../../../shared/x402/isolate-api.ts'
import { type Sale, SETTLEMENT } from '../../../shared/x402/request.ts'
import { propose } from '../../core/money-path.ts'
import { simulate } from '../../core/simulate.ts'
import type { Wallet } from '../../core/wallet.ts'
import { decode } from '../../families/evm/contracts.ts'
import { readHead } from '../../families/evm/fees.ts'
import { isRevert } from '../../families/evm/rpc/node.ts'
import { readCode, readContract } from '../../families/evm/rpc/reads.ts'
import { balanceOf } from '../../families/evm/tokens.ts'
import { awaitPayment, COLLECT_MS, type Progress } from './arrival.ts'
import { priceOn } from './prices.ts'
import { followSalesByReceipt, recordSale } from './sales.ts'
import {
  facilitatorOf,
  findService,
  invalidPayment,
  mayBuy,
  ONLY_WITHOUT_CODE,
  type Payment,
  readPayment,
} from './settlement.ts'
import { settlingCall } from './token.ts'

/** The name under which settlements are proposed, and their fees counted. */
const PAYWALL = 'x402-paywall'
/** Time for the upstream and a block. With less, a buyer could have the work done and the payment lapse. */
const LEAST_SECONDS_LEFT = 45
/** Longer than any sale, for one that the daemon never ends. */
const CLAIM_MS = COLLECT_MS + 2 * MINUTE

interface Claim {
  /** One buyer's funds in one token. */
  purse: string
  units: bigint
  lapsesAt: number
}

const cannotSell = (reasons: string[]): PurserError =>
  new PurserError('cannot_sell', reasons.join(' '), 'See docs/x402.md.')

const refusalOf = (violations: Violation[]): PurserError =>
  cannotSell(violations.map(({ message }) => message))

/** The token itself judges the signature, the nonce and the times, in a call that changes nothing. */
async function tryOnChain(
  { evm, token }: Payment,
  { transfer }: Sale,
): Promise<{ block: number; funds: bigint }> {
  const { from, validBefore } = transfer.authorization
  if (Number(validBefore) < evm.wallet.clock.now() / 1000 + LEAST_SECONDS_LEFT) {
    throw invalidPayment(`The authorization must be valid for ${LEAST_SECONDS_LEFT} s more.`)
  }
  const [head, code, balance] = await Promise.all([
    readHead(evm),
    readCode(evm.node(), from),
    readContract(evm.node(), token, balanceOf(from)),
    readContract(evm.node(), token, settlingCall(token, transfer).data).catch((error) => {
      if (!isRevert(error)) throw error
      throw invalidPayment('The token refuses the authorization: it is used, wrongly signed or not covered.')
    }),
  ])
  if (!mayBuy(code)) throw invalidPayment(ONLY_WITHOUT_CODE)
  return { block: head.number, funds: decode(['uint256'], balance)[0] }
}

type SellingApi = Pick<X402IsolateApi, 'x402/service' | 'x402/claim' | 'x402/release' | 'x402/collect'>

export function sellingHandlers(wallet: Wallet): Handlers<SellingApi> {
  const { clock, store } = wallet
  const claims = new Map<string, Claim>()
  followSalesByReceipt(wallet)
  const settlement = ({ service, chain, transfer }: Sale) =>
    ({ agent: PAYWALL, request: { type: SETTLEMENT, service, chain, transfer } }) as const

  /** What the sales under way will take from a buyer. */
  function claimedFrom(purse: string): bigint {
    let total = 0n
    for (const [key, claim] of claims) {
      if (claim.lapsesAt < clock.elapsed()) claims.delete(key)
      else if (claim.purse === purse) total += claim.units
    }
    return total
  }

  async function settleItself(payment: Payment, sale: Sale, since: number): Promise<string | undefined> {
    const { id, violations } = await propose(wallet, settlement(sale))
    async function progress(): Promise<Progress> {
      const { proposal } = await wallet.proposals.find(id)
      const txHash = proposal.status === 'confirmed' ? proposal.txHash : undefined
      return { sending: proposal.status === 'submitted' ? 'under_way' : 'failed', txHash }
    }
    // Anyone can send an authorization, so it may be paid though the wallet would not send it.
    return awaitPayment(payment, sale, since, progress).catch((error) => {
      throw violations.length > 0 ? refusalOf(violations) : error
    })
  }

  return {
    async 'x402/service'({ name }) {
      const service = findService(wallet, name)
      const found = await Promise.allSettled(service.chains.map((chain) => priceOn(wallet, service, chain)))
      const prices = found.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []))
      if (prices.length > 0) return { service, prices, facilitator: facilitatorOf(wallet) }
      throw cannotSell(found.map((each) => (each.status === 'rejected' ? messageOf(each.reason) : '')))
    },
    async 'x402/claim'(sale) {
      const payment = readPayment(wallet, sale)
      const [{ block, funds }, trial] = await Promise.all([
        tryOnChain(payment, sale),
        facilitatorOf(wallet) ? undefined : simulate(wallet, settlement(sale)),
      ])
      const { from, value } = sale.transfer.authorization
      const claim = { purse: `${sale.chain}/${payment.token}/${from}`, units: BigInt(value) }
      await wallet.inTurn(async () => {
        const sold = await store.get(payment.key, v.string())
        const claimed = claimedFrom(claim.purse)
        if (sold || claims.has(payment.key)) throw invalidPayment('The authorization has bought its answer.')
        if (claimed + claim.units > funds)
          throw invalidPayment('The balance does not cover all open requests.')
        if (trial && !trial.wouldApprove) throw refusalOf(trial.violations)
        claims.set(payment.key, { ...claim, lapsesAt: clock.elapsed() + CLAIM_MS })
      })
      return { since: block }
    },
    'x402/release'(sale) {
      claims.delete(readPayment(wallet, sale).key)
      return {}
    },
    async 'x402/collect'({ since, sending, ...sale }) {
      const payment = readPayment(wallet, sale)
      try {
        const txHash =
          (await store.get(payment.key, v.string())) ??
          (await (facilitatorOf(wallet)
            ? awaitPayment(payment, sale, since, async () => ({ sending }))
            : settleItself(payment, sale, since)))
        if (txHash) await recordSale(payment, sale, txHash)
        await store.commit()
        return { txHash }
      } finally {
        claims.delete(payment.key)
      }
    },
  }
}
