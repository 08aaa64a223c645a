// Other servers' payments: what the gate has let through in the last day, and the freeze.
import { existsSync } from 'node:fs'
import * as v from 'valibot'
import { messageOf } from '../../shared/errors.ts'
import { block, type Violation } from '../../shared/money/proposal.ts'
import type { CompiledPolicy } from '../../shared/policy/compile.ts'
import { decidePayment, type Payment } from '../../shared/policy/payment.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DAY } from '../../shared/time.ts'
import type { Host } from '../daemon/feature.ts'
import type { CallLog } from './call-log.ts'

const Paid = v.object({
  at: v.number(),
  amount: v.optional(v.string()),
  currency: v.optional(v.string()),
  effect: v.string(),
})

export interface Payments {
  check(policy: CompiledPolicy, payment: Payment, agent: string): Violation[]
  /** A payment counts from when it is let through, since a server's error does not prove that nothing was paid. */
  add(id: string, payment: Payment): void
  close(): void
}

export async function openPayments(host: Host, { store }: CallLog): Promise<Payments> {
  const paid = new Map(await store.scan({ prefix: 'paid/' }, Paid))
  // The arguments that make up an effect may hold secrets.
  const keptOf = (payment: Payment): Payment => ({ ...payment, effect: digestOf(payment.effect) })
  // A freeze is both a file and an entry in the wallet's journal, so that removing the file lifts nothing.
  let frozen = false
  const unsubscribe = host.events.subscribe(({ type }) => {
    if (type === 'wallet.frozen' || type === 'wallet.unfrozen') frozen = type === 'wallet.frozen'
  })
  const state = await host.wallet('state', {}).catch((error) => host.log(messageOf(error)))
  frozen ||= state?.frozen === true

  return {
    check(policy, payment, agent) {
      if (frozen || existsSync(host.home.frozen)) return [block('frozen', 'The owner has frozen spending.')]
      const now = Date.now()
      for (const [id, { at }] of paid)
        if (at < now - DAY && paid.delete(id)) store.put(`paid/${id}`, undefined)
      return decidePayment(policy, keptOf(payment), { agent, now, past: [...paid.values()] })
    },
    add(id, payment) {
      const entry = { ...keptOf(payment), at: Date.now() }
      paid.set(id, entry)
      store.put(`paid/${id}`, entry)
    },
    close: unsubscribe,
  }
}
