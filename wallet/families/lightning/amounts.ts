// A payment hash does not fix the amount: an invoice may name none, and a payee can put one hash in several.
import { MILLISATOSHIS } from '../../../shared/families/lightning/chain.ts'
import { larger, parseAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { valuedLike } from '../../../shared/money/dollars.ts'
import type { Action } from '../../../shared/money/proposal.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Wallet } from '../../core/wallet.ts'
import { inBtc } from './bolt11.ts'
import type { Transaction } from './node.ts'

const SATOSHI = 1000n

const inMillisatoshis = (btc = '0'): bigint => toBaseUnits(parseAmount(btc), MILLISATOSHIS)

/** What the wallet shows as sent, if that is not the action's amount. Some round it, or add their fee to it. */
export function otherAmount(action: Action, { amount, fees_paid = 0n }: Transaction): bigint | undefined {
  if (!amount) return undefined
  const excess = amount - inMillisatoshis(action.amount)
  const fee = larger(fees_paid, inMillisatoshis(action.fee?.amount))
  return excess <= -SATOSHI || excess >= fee + SATOSHI ? amount : undefined
}

/** Freezes the wallet, and has the record count what left if that is more. Returns the note for its outcome. */
export function countOther({ freeze }: Wallet, record: ProposalRecord, sent: bigint): string {
  const { id, action } = record.proposal
  const amount = inBtc(larger(sent, inMillisatoshis(action.amount)))
  const summary = action.summary.replace(`${action.amount} BTC`, `${amount} BTC`)
  record.proposal = { ...record.proposal, action: valuedLike({ ...action, amount, summary }, action) }
  const note = `The Lightning wallet paid ${inBtc(sent)} BTC under the payment hash of ${id}, which was for ${action.amount} BTC.`
  freeze.set(note)
  return note
}
