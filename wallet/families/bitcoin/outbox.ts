import QuickLRU from 'quick-lru'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import type { Refusal } from '../../core/rail.ts'
import type { Bitcoin } from './bitcoin.ts'
import type { Attempt } from './work.ts'

const KEPT = 4096
/** Bitcoin Core's reasons that a higher fee answers. */
const FEE_TOO_LOW = /fee not met|insufficient fee/i

/** Hands signed transactions to the server, parents first. */
export interface Outbox {
  send(attempt: Attempt): Promise<Refusal | undefined>
  /** Whether the server did not take it the last time. */
  wasRefused(txid: string): boolean
}

export function createOutbox(bitcoin: Bitcoin): Outbox {
  const sendings = new QuickLRU<string, Promise<unknown>>({ maxSize: KEPT })
  const refusals = new QuickLRU<string, Refusal | undefined>({ maxSize: KEPT })

  async function deliver({ txid, raw, inputs }: Attempt): Promise<Refusal | undefined> {
    // A server works on a client's requests side by side, and refuses a child that overtakes its parent.
    await Promise.all(inputs.map((input) => sendings.get(input.txid)))
    const refusal = await bitcoin.electrum.call('transaction.broadcast', raw).then(
      () => undefined,
      (error) => ({
        reason: messageOf(error),
        curable: hasCode(error, 'node_refused') && FEE_TOO_LOW.test(messageOf(error)),
      }),
    )
    refusals.set(txid, refusal)
    return refusal
  }

  return {
    send(attempt) {
      const sending = deliver(attempt)
      sendings.set(attempt.txid, sending)
      return sending
    },
    wasRefused: (txid) => refusals.get(txid) !== undefined,
  }
}
