import { formatAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import type { BitcoinSigner } from '../../keys/bitcoin.ts'
import { draftOf, freeCoins, parentsOf, select, usableOf } from './coins.ts'
import { feeAt, readRate } from './fees.ts'
import { SERVER_BEHIND } from './history.ts'
import { inBtc } from './network.ts'
import type { Spender } from './spender.ts'
import { buildAttempt, CHANGE_VBYTES, dustLimitOf, scriptOf, vbytesOf } from './transaction.ts'
import { type Attempt, outpointOf, sumOf, workWith } from './work.ts'

/** What each plan will spend and give back, for the later ones among several that are decided as one. */
const planned = new WeakMap<Plan, { spender: Spender; attempt: Omit<Attempt, 'raw'> }>()

/**
 * A server tells of each block and transaction, so while it is silent the last look serves and saves a round
 * trip. A notice can be lost, so the chain is read again before all is sent and before a payment is refused.
 */
export async function planPayment(spender: Spender, wanted: bigint | 'all', to: string): Promise<Plan> {
  const { bitcoin, history } = spender
  const known = wanted === 'all' ? undefined : bitcoin.rateIfUnchanged()
  const plan = known === undefined ? undefined : planAt(spender, await spender.signer(), known, wanted, to)
  if (plan?.objections([]).length === 0) return plan
  const [rate, signer] = await Promise.all([readRate(bitcoin), spender.signer(), history.refresh()])
  return planAt(spender, signer, rate, wanted, to)
}

function planAt(
  spender: Spender,
  signer: BitcoinSigner,
  rate: number,
  wanted: bigint | 'all',
  to: string,
): Plan {
  const { bitcoin, history } = spender
  const { chain, network } = bitcoin
  const recipient = scriptOf(network, to)
  const feeFor = (vbytes: number): number => feeAt(rate, vbytes)

  let free = freeCoins(spender, rate)
  const all = usableOf(free)
  const value =
    wanted === 'all'
      ? Math.max(0, sumOf(all) - feeFor(vbytesOf(all.length, recipient)))
      : Number(toBaseUnits(wanted, chain.coin))
  const amount = wanted === 'all' ? inBtc(value).amount : formatAmount(wanted)
  const order = { pays: { to, value }, feeFor }
  let draft = select(spender, order, rate, all)
  const fee = () => inBtc(draft?.fee ?? feeFor(vbytesOf(Math.max(1, free.length), recipient) + CHANGE_VBYTES))

  function shortfall(): Violation {
    if (draftOf(spender, order, [], free)) {
      const why = 'The coins that this needs are too many, or wait behind too many unconfirmed payments.'
      return block('coins_busy', `${why} Try again after the next block, or pay less at once.`)
    }
    return block(
      'insufficient_funds',
      `This needs ${amount} BTC and a fee of about ${fee().amount} BTC on ${chain.name}, and the wallet has ${inBtc(sumOf(free)).amount} BTC free. What arrives can be spent after ${chain.confirmations} confirmations. Its address is ${bitcoin.address}.`,
    )
  }

  let unsigned: ReturnType<typeof buildAttempt> | undefined
  const plan: Plan = {
    action: {
      type: 'payment',
      sink: 'btc-transfer',
      summary: '',
      chain: chain.name,
      symbol: chain.coin.symbol,
      amount,
      spends: true,
      to,
      fee: fee(),
      details: { feeRate: `${rate / 1000} sat/vB` },
    },
    feeNow(earlier) {
      const before = earlier
        .flatMap((each) => planned.get(each) ?? [])
        .flatMap((each) => (each.spender === spender ? each.attempt : []))
      free = freeCoins(spender, rate, before)
      draft = select(spender, order, rate, usableOf(free))
      const isPayable = value >= dustLimitOf(recipient)
      unsigned =
        draft && isPayable
          ? buildAttempt(network, signer, draft, [...parentsOf(spender), ...before], history.tip().height)
          : undefined
      if (unsigned) planned.set(plan, { spender, attempt: unsigned.attempt })
      return fee()
    },
    objections() {
      const txid = unsigned?.attempt.txid
      if (txid && (history.isTaken(txid) || history.isStranger(txid)))
        return [block('node_wrong', `${SERVER_BEHIND} Try again, or have the owner choose another server.`)]
      const dust = dustLimitOf(recipient)
      if (value >= dust || value === 0) return draft && value > 0 ? [] : [shortfall()]
      return [block('dust', `Bitcoin relays no payment below ${inBtc(dust).amount} BTC to this address.`)]
    },
    async sign(grant) {
      if (!unsigned) throw new Error('No coins were chosen')
      const attempt = unsigned.sign(grant)
      history.own(attempt.txid, attempt.inputs.map(outpointOf))
      return workWith([attempt])
    },
  }
  return plan
}
