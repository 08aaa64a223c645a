import * as v from 'valibot'
import { ordered } from '../../../shared/store/store.ts'
import type { Outcome } from '../../core/proposals.ts'
import { inBtc } from './network.ts'
import { leadOf, type OpenPayment, rivalOf, type Spender } from './spender.ts'
import { attemptsOf } from './work.ts'

/** No reorg is expected to reach further back. */
const REORG_BLOCKS = 100
/** A server that has not reached a block yet is more likely behind than right, for this many looks. */
const LOOKS_FOR_A_LAGGARD = 10

/** The transactions whose confirmation ended a proposal. */
const Settlement = v.object({ id: v.string(), txids: v.array(v.string()), height: v.number() })
type Settlement = v.InferOutput<typeof Settlement>

export interface Settlements {
  /** Ends a payment if an attempt is confirmed, or if a confirmed transaction rules out each one. */
  settle(payment: OpenPayment): Promise<void>
  /** Opens again what a reorg deeper than the confirmation depth has undone. */
  review(): Promise<void>
  inDoubt(): boolean
}

export async function openSettlements(spender: Spender): Promise<Settlements> {
  const { bitcoin, history, proofs, open } = spender
  const { wallet } = bitcoin
  const prefix = `${bitcoin.prefix}settled/`
  const keyOf = ({ height, id }: Settlement): string => `${prefix}${ordered(height)}/${id}`
  // Each with the number of looks in a row at which the chain did not bear it out.
  const recent = new Map((await wallet.store.scan({ prefix }, Settlement)).map(([, each]) => [each, 0]))

  function forget(settlement: Settlement): void {
    recent.delete(settlement)
    wallet.store.put(keyOf(settlement), undefined)
  }

  function outcomeOf(payment: OpenPayment): { outcome: Outcome; txids: string[] } {
    const lead = leadOf(spender, payment)
    if (!lead) {
      const txids = payment.attempts.flatMap((attempt) => rivalOf(spender, attempt) ?? [])
      const note = `Nothing was paid: the transaction ${txids[0]} spent a coin that it depended on.`
      return { outcome: { status: 'failed', note }, txids }
    }
    const paid = { txHash: lead.txid, feePaid: inBtc(lead.fee) }
    const outcome: Outcome = lead.pays
      ? { status: 'confirmed', ...paid }
      : { status: 'failed', ...paid, note: 'The owner cancelled it.' }
    return { outcome, txids: [lead.txid] }
  }

  return {
    async settle(payment) {
      const { outcome, txids } = outcomeOf(payment)
      if (txids.some((txid) => history.depthOf(txid) < bitcoin.chain.confirmations)) return
      const heights = txids.map((txid) => history.heightOf(txid) ?? 0)
      await Promise.all(txids.map((txid, at) => proofs.confirmedAt(txid, heights[at] ?? 0)))
      const { record, attempts } = payment
      const mined = attempts.find(({ txid }) => txid === outcome.txHash)
      if (mined?.pays?.to === bitcoin.address) await history.receive(mined.txid, mined.pays.value)

      const { length } = attempts
      await wallet.inTurn(async () => {
        const unchanged = attempts.length === length && outcomeOf(payment).txids.join() === txids.join()
        if (!unchanged || !open.delete(record.proposal.id)) return
        const settlement = { id: record.proposal.id, txids, height: Math.max(...heights) }
        recent.set(settlement, 0)
        wallet.store.put(keyOf(settlement), settlement)
        wallet.book.settle(record, outcome, history.tip().time)
      })
    },
    async review() {
      for (const [settlement, doubts] of recent) {
        const { id, txids, height } = settlement
        const age = history.tip().height - height
        if (txids.every((txid) => history.depthOf(txid) > 0)) {
          if (age > REORG_BLOCKS + bitcoin.chain.confirmations) forget(settlement)
          else recent.set(settlement, 0)
        } else if (doubts < (age < 0 ? LOOKS_FOR_A_LAGGARD : 1)) {
          recent.set(settlement, doubts + 1)
        } else {
          const record = await wallet.book.find(id)
          await wallet.inTurn(async () => {
            const note = 'A reorg undid it, so it is followed again.'
            record.proposal = { ...record.proposal, status: 'submitted', feePaid: undefined, note }
            open.set(id, { record, attempts: attemptsOf(record) })
            forget(settlement)
            wallet.book.save(record, { change: 'reopened' })
          })
        }
      }
    },
    inDoubt: () => [...recent.values()].some((doubts) => doubts > 0),
  }
}
