// New gas limits and prices for transactions that no block takes.
import { PurserError } from '../../../shared/errors.ts'
import { larger } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Repricing, Resigning } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Evm } from './evm.ts'
import { feeInCoin, likelyFeeOf, type Market, outbid, type Rates, readRates } from './fees.ts'
import { readNonce } from './rpc/reads.ts'
import { DELEGATION_GAS, estimate, HEADROOM_GAS, signAttempt } from './transactions.ts'
import { type EvmWork, gasOf, lastAttemptOf, mainOf, type Step, type Transaction, workOf } from './work.ts'

/** How geth, Bor, Nethermind, Besu, reth and Nitro refuse a price. */
const UNDERPRICED = /underpriced|fee ?too ?low|(tip|price|fee)[^.]*(too low|below|less than)|minimum needed/i
const TIP_FLOOR = /minimum needed (\d{1,30})/i
const TIP_FLOOR_KEPT_MS = 10 * MINUTE
/** The owner's replacement also fills this many unused nonces before it, as when another wallet's was dropped. */
const MAX_FILLERS = 16

/** One transaction as it is to be signed now. A filler has no earlier attempt. */
interface Draft {
  transaction: Transaction
  step: Step
  cancels: boolean
  rates: Rates
}

/** The market's rates, raised to what a refusal asks for. One that names no figure gets twice the price. */
function ratesFor(market: Market, first: Transaction, reason = ''): Rates & { floor: bigint } {
  const named = TIP_FLOOR.exec(reason)?.[1]
  const { tip, maxFeePerGas } = lastAttemptOf(first)
  const doubled =
    UNDERPRICED.test(reason) && BigInt(maxFeePerGas) >= market.baseFee
      ? 2n * BigInt(tip) + market.baseFee
      : 0n
  const floor = named === undefined ? doubled : BigInt(named)
  const wanted = larger(market.tip, floor)
  return { floor, tip: wanted, maxFeePerGas: 2n * market.baseFee + wanted }
}

/** The step with its gas estimated again. The old limit stays if it still fits, or if the call cannot be tried yet. */
async function stepNow(
  evm: Evm,
  transaction: Transaction,
  cancels: boolean,
  mayEstimate: boolean,
): Promise<Step> {
  const old = gasOf(transaction)
  const step: Step = cancels ? { to: evm.address, data: '0x', value: '0', gas: '' } : transaction
  const isNewCall = cancels && !transaction.attempts.at(-1)?.cancels
  if (!mayEstimate && !isNewCall) return { ...step, gas: `${old}` }
  const { gas, refusal } = await estimate(evm, { ...step, value: BigInt(step.value) })
  const fresh = gas + (step.proof ? HEADROOM_GAS : 0n) + (step.undelegates ? DELEGATION_GAS : 0n)
  const keepsOld = !isNewCall && (refusal !== undefined || (fresh <= (old * 11n) / 10n && fresh * 2n > old))
  return { ...step, gas: `${keepsOld ? old : fresh}` }
}

/** The most that the work costs in wei, with each draft in its transaction's place or, for `worst`, beside it. */
function costOf(work: EvmWork, drafts: Draft[], worst: boolean): bigint {
  const drafted = new Map(drafts.map((draft) => [draft.transaction, draft]))
  const costs = [...new Set([...drafted.keys(), ...work.transactions])].map((transaction) => {
    const { attempts, outcome, paysFee, value, l1Fee = 0 } = transaction
    const draft = drafted.get(transaction)
    const extra = (cancels?: boolean): bigint => BigInt(paysFee && !cancels ? value : 0)
    if (outcome) return BigInt(outcome.fee) + extra(outcome.failure !== undefined)
    const earlier = attempts.map(
      (each) => gasOf(transaction, each) * BigInt(each.maxFeePerGas) + extra(each.cancels),
    )
    const next = draft ? BigInt(draft.step.gas) * draft.rates.maxFeePerGas + extra(draft.cancels) : 0n
    return (worst || !draft ? earlier : []).reduce(larger, next) + BigInt(l1Fee)
  })
  const isRevoking = work.transactions.some(({ cleansUp }) => cleansUp)
  const revoke = isRevoking
    ? 0n
    : BigInt(work.revoke?.gas ?? 0) * BigInt(mainOf(work).attempts[0]?.maxFeePerGas ?? 0) +
      BigInt(work.revoke?.l1Fee ?? 0)
  return costs.reduce((sum, cost) => sum + cost, revoke)
}

async function fillersBefore(
  evm: Evm,
  first: Transaction,
  pending: number,
  block: number,
): Promise<Transaction[]> {
  const gap = Array.from({ length: Math.min(MAX_FILLERS, first.nonce - pending) }, (_, at) => pending + at)
  const uses = await Promise.all(gap.map(evm.nonces.useOf))
  const nothing = { to: evm.address, data: '0x', value: '0', gas: '0', plannedAt: block }
  return uses.some(Boolean) ? [] : gap.map((nonce) => ({ ...nothing, nonce, attempts: [] }))
}

export async function reprice(
  evm: Evm,
  record: ProposalRecord,
  repricing: Repricing,
): Promise<() => Resigning[]> {
  const { cancel, byOwner, refusal, ceiling } = repricing
  const work = workOf(record)
  const [market, mined, pending] = await Promise.all([
    readRates(evm),
    readNonce(evm.node(), evm.address, 'latest'),
    readNonce(evm.node(), evm.address, 'pending'),
  ])
  const unmined = work.transactions.filter(({ outcome, nonce }) => !outcome && nonce >= mined)
  const [first] = unmined
  if (!first && !byOwner) return () => []
  if (!first) {
    throw new PurserError(
      'already_mined',
      `${record.proposal.id} is in a block already.`,
      'Wait for its confirmation.',
    )
  }

  const wanted = ratesFor(market, first, refusal?.reason)
  const fillers = byOwner ? await fillersBefore(evm, first, pending, market.head.number) : []
  const steps = await Promise.all(
    [...fillers, ...unmined].map(async (transaction) => {
      const last = transaction.attempts.at(-1)
      const cancels = !last || last.cancels === true || (cancel && !transaction.cleansUp)
      const mayEstimate = byOwner || refusal !== undefined || transaction.nonce === mined
      return { transaction, cancels, last, step: await stepNow(evm, transaction, cancels, mayEstimate) }
    }),
  )
  const isBetter = steps.some(
    ({ transaction, last, step }) =>
      !last ||
      BigInt(step.gas) !== gasOf(transaction) ||
      BigInt(last.tip) < wanted.tip ||
      BigInt(last.maxFeePerGas) < market.baseFee + wanted.tip,
  )
  if (!isBetter && !byOwner) return () => []

  // Within a ceiling, the room for the base fee to double goes first. A cancel then drops the market's tip too.
  const choices = [wanted, { tip: wanted.tip, maxFeePerGas: (market.baseFee * 9n) / 8n + wanted.tip }]
  if (cancel) choices.push({ tip: wanted.floor, maxFeePerGas: (market.baseFee * 9n) / 8n + wanted.floor })
  const draftsAt = (rates: Rates): Draft[] =>
    steps.map((each) => ({ ...each, rates: each.last ? outbid(each.last, rates) : rates }))
  const fits = (drafts: Draft[]): boolean => ceiling === undefined || costOf(work, drafts, false) <= ceiling
  const drafts = choices.map(draftsAt).find(fits) ?? draftsAt(wanted)

  const resigning: Resigning = {
    record,
    fee: feeInCoin(evm, costOf(work, drafts, false)),
    largestFee: feeInCoin(evm, costOf(work, drafts, true)),
    likelyFee: likelyFeeOf(
      evm,
      drafts.map(({ step }) => step),
      { ...market, tip: wanted.tip },
    ),
    async sign(grant) {
      const before = costOf(work, [], true)
      for (const { transaction, step, cancels, rates } of drafts) {
        const attempt = await signAttempt(evm, grant, step, transaction.nonce, rates)
        const isFiller = fillers.includes(transaction)
        transaction.attempts.push({ ...attempt, gas: step.gas, signedAt: market.head.number, cancels })
        if (isFiller) evm.nonces.record(transaction.nonce, { id: record.proposal.id })
      }
      work.transactions.unshift(...fillers)
      const { symbol } = evm.chain.coin
      work.needs[symbol] = `${BigInt(work.needs[symbol] ?? 0) + costOf(work, [], true) - before}`
      if (wanted.floor > 0n)
        evm.tipFloor = { tip: wanted.floor, until: evm.wallet.clock.elapsed() + TIP_FLOOR_KEPT_MS }
    },
  }
  // Another signature or an outcome since the reading makes it out of date.
  return () =>
    steps.every(({ transaction, last }) => !transaction.outcome && transaction.attempts.at(-1) === last)
      ? [resigning]
      : []
}
