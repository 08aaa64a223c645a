import QuickLRU from 'quick-lru'
import { messageOf } from '../../../shared/errors.ts'
import type { Bitcoin } from './bitcoin.ts'
import type { Attempt } from './work.ts'

const KEPT = 4096
const RESEND_MS = 2000

/** Hands signed transactions to the server. The bytes are never signed anew here, so nothing is paid twice. */
export interface Outbox {
  /** Never fails. It does nothing for an attempt that was just sent. */
  send(attempt: Attempt): Promise<void>
  /** Why the server did not take it the last time. */
  refusalOf(txid: string): string | undefined
}

export function createOutbox(bitcoin: Bitcoin): Outbox {
  const { store, clock } = bitcoin.wallet
  type Sending = { done?: Promise<void>; endedAt?: number; refusal?: string }
  const sendings = new QuickLRU<string, Sending>({ maxSize: KEPT })

  async function deliver({ raw, inputs }: Attempt, sending: Sending): Promise<void> {
    // A server works on a client's requests side by side, and refuses a child that overtakes its parent.
    await Promise.all([store.commit(), ...inputs.map(({ txid }) => sendings.get(txid)?.done)])
    sending.refusal = await bitcoin.electrum
      .call('transaction.broadcast', raw)
      .then(() => undefined, messageOf)
    sending.endedAt = clock.elapsed()
  }

  return {
    async send(attempt) {
      const last = sendings.get(attempt.txid)
      if (last && clock.elapsed() - (last.endedAt ?? clock.elapsed()) < RESEND_MS) return last.done
      const sending: Sending = { refusal: last?.refusal }
      sendings.set(attempt.txid, sending)
      sending.done = deliver(attempt, sending)
      return sending.done
    },
    refusalOf: (txid) => sendings.get(txid)?.refusal,
  }
}
