import { PurserError } from '../../../shared/errors.ts'
import { HOUR, within } from '../../../shared/time.ts'
import type { Rail } from '../../core/plan.ts'
import { feeAt, readRate } from './fees.ts'
import { bump, isCancelled } from './reprice.ts'
import type { Settlements } from './settlements.ts'
import { leadOf, type OpenPayment, type Spender, unminedOf } from './spender.ts'
import { type Attempt, attemptsOf } from './work.ts'

/** A payment is outbid after this many blocks without it, if it is priced under the market. */
const PATIENCE_BLOCKS = 3
/** With nobody watching, a payment is signed this often at most. */
const MAX_AUTOMATIC_ATTEMPTS = 8
/** A proposal returns after this long even if the server has not answered. */
const BROADCAST_MS = 10_000
/** A server is left after this many looks in a row at which it lacks a payment or is behind. */
const LOOKS_FOR_A_SERVER = 10
/** Blocks are rarely an hour apart, and their times can be two hours off. */
const BEHIND_MS = 3 * HOUR

/** Carries payments to the confirmation depth. `look` takes each one a step further. */
export function createFollower(spender: Spender, settlements: Settlements): Rail & { look(): Promise<void> } {
  const { bitcoin, history, outbox, open } = spender

  async function send({ record }: OpenPayment, attempt: Attempt): Promise<void> {
    await outbox.send(attempt)
    const refusal = outbox.refusalOf(attempt.txid)
    if (refusal && record.proposal.status === 'submitted')
      record.proposal.note = `No server has taken it yet. It is sent again until one does. ${refusal}`
  }

  /** What the server lacks, but not a payment that the owner has cancelled. */
  const missing = () =>
    unminedOf(spender).filter(
      ({ payment, lead }) =>
        history.heightOf(lead.txid) === undefined && !(lead.pays && isCancelled(payment)),
    )

  async function sendMissing(): Promise<void> {
    await within(BROADCAST_MS, Promise.all(missing().map(({ payment, lead }) => send(payment, lead))))
  }

  let idleLooks = 0

  /** A server that answers but does not help would otherwise hold the coins and the budget for good. */
  function leaveIfUseless(): void {
    const behind = open.size > 0 && bitcoin.wallet.clock.now() - history.tip().time > BEHIND_MS
    idleLooks = behind || missing().length > 0 ? idleLooks + 1 : 0
    if (idleLooks < LOOKS_FOR_A_SERVER) return
    idleLooks = 0
    bitcoin.electrum.caught(behind ? 'is behind the chain' : 'does not relay a payment')
  }

  // The height at which a payment was last considered for a bump. Little changes until the next block.
  const consideredAt = new WeakMap<OpenPayment, number>()

  async function outbidStuck(): Promise<void> {
    const { height } = history.tip()
    let rate: number | undefined
    for (const { payment, lead } of unminedOf(spender)) {
      // A cancel is lost if the parent that it was built on loses to an earlier attempt.
      const cancelLost = lead.pays !== undefined && isCancelled(payment)
      const stuck =
        height - lead.height >= PATIENCE_BLOCKS && payment.attempts.length < MAX_AUTOMATIC_ATTEMPTS
      if (!(stuck || cancelLost) || consideredAt.get(payment) === height) continue
      rate ??= await readRate(bitcoin)
      consideredAt.set(payment, height)
      // Its parent's bump may just have signed it again.
      if (leadOf(spender, payment) !== lead || (!cancelLost && lead.fee >= feeAt(rate, lead.vbytes))) continue
      await bump(spender, payment, rate, cancelLost ? 'cancel' : 'automatic').catch((error) => {
        if (!(error instanceof PurserError)) throw error
        payment.record.proposal.note = `It waits for lower fees, or for the owner. ${error.message}`
      })
    }
  }

  return {
    track(record) {
      const attempts = attemptsOf(record)
      open.set(record.proposal.id, { record, attempts })
      record.proposal.txHash = attempts.at(-1)?.txid
    },
    async broadcast(record) {
      const payment = open.get(record.proposal.id)
      const attempt = payment?.attempts.at(-1)
      if (payment && attempt) await within(BROADCAST_MS, send(payment, attempt))
      bitcoin.wake(500)
    },
    async replace(record, how) {
      const [rate] = await Promise.all([readRate(bitcoin), history.refresh()])
      await bump(spender, open.get(record.proposal.id) ?? { record, attempts: [] }, rate, how)
      await sendMissing()
      bitcoin.wake(500)
    },
    async look() {
      await history.refresh()
      await settlements.review()
      for (const payment of [...open.values()]) {
        const lead = leadOf(spender, payment)
        const { proposal } = payment.record
        if (lead) proposal.txHash = lead.txid
        const seen = lead && history.heightOf(lead.txid) !== undefined
        if (seen && proposal.note?.startsWith('No server')) proposal.note = undefined
        await settlements.settle(payment)
      }
      try {
        await outbidStuck()
      } finally {
        await sendMissing()
        leaveIfUseless()
      }
    },
  }
}
