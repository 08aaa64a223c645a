import { PurserError } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits, parseAmount } from '../../../shared/money/amount.ts'
import { valuedLike } from '../../../shared/money/dollars.ts'
import { OWNER, type Violation } from '../../../shared/money/proposal.ts'
import { decideFee } from '../../../shared/policy/spend.ts'
import { factsOf, overCeiling, overMaxFee } from '../../core/judge.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Evm } from './evm.ts'
import { feeInCoin, outbid, type Rates } from './fees.ts'
import { signAttempt } from './transactions.ts'
import { mainOf, type Transaction, workOf } from './work.ts'

/** With nobody watching, a transaction is outbid this often at most. */
const MAX_AUTOMATIC_ATTEMPTS = 8

/** The owner's signature decides the first two. An automatic bump must fit the fee limit. */
export type Bump = 'speed-up' | 'cancel' | 'automatic'

/** The owner's own sends are outside the limits, so for them the limit bounds each bump alone. */
function overFeeLimit(evm: Evm, record: ProposalRecord, extraWei: bigint): Violation | undefined {
  const { wallet, chain } = evm
  const { agent, action } = record.proposal
  const whole = formatAmount(parseAmount(action.fee?.amount ?? '0') + fromBaseUnits(extraWei, chain.coin))
  const [unagreed] = overMaxFee({ symbol: chain.coin.symbol, amount: whole }, record.maxFee)
  if (unagreed) return unagreed
  const facts = agent === OWNER ? { ...factsOf(wallet), total: () => 0n } : factsOf(wallet)
  const extra = { fee: valuedLike(feeInCoin(evm, extraWei), action.fee), chain: chain.name, agent }
  return decideFee(wallet.policies.current().compiled, extra, facts)[0]
}

/** Signs and records a transaction again at higher rates. Returns whether it did. */
export function bump(
  evm: Evm,
  record: ProposalRecord,
  transaction: Transaction,
  market: Rates,
  how: Bump,
): Promise<boolean> {
  const { wallet, chain, address } = evm
  return wallet.inTurn(async () => {
    const last = transaction.attempts.at(-1)
    if (!last || transaction.outcome) return false
    const rates = outbid(last, market)
    const extraWei = (rates.maxFeePerGas - BigInt(last.maxFeePerGas)) * BigInt(transaction.gas)

    if (how === 'automatic') {
      if (wallet.freeze.reason() || transaction.attempts.length >= MAX_AUTOMATIC_ATTEMPTS) return false
      const refusal = overFeeLimit(evm, record, extraWei)
      if (refusal) {
        record.proposal.note = `It waits for lower fees, or for the owner to speed it up. ${refusal.message}`
        return false
      }
    } else {
      const [refusal] = overCeiling(feeInCoin(evm, rates.maxFeePerGas * BigInt(transaction.gas)), undefined)
      if (refusal) throw new PurserError(refusal.rule, refusal.message, 'Check the node, and try again.')
    }

    const cancels = (how === 'cancel' && !transaction.cleansUp) || last.cancels
    const step = cancels ? { to: address, data: '0x', value: '0', gas: transaction.gas } : transaction
    const attempt = { ...(await signAttempt(evm, step, transaction.nonce, rates)), cancels }
    transaction.attempts.push(attempt)

    const work = workOf(record)
    const { needs } = work
    const { action } = record.proposal
    const { symbol } = chain.coin
    const extra = fromBaseUnits(extraWei, chain.coin)
    needs[symbol] = `${BigInt(needs[symbol] ?? 0) + extra}`
    const fee = valuedLike(
      { symbol, amount: formatAmount(parseAmount(action.fee?.amount ?? '0') + extra) },
      action.fee,
    )
    const txHash = mainOf(work).attempts.at(-1)?.hash
    record.proposal = { ...record.proposal, action: { ...action, fee }, txHash, note: undefined }
    wallet.book.save(record, { change: how === 'cancel' ? 'cancelling' : 'bumped' })
    return true
  })
}
