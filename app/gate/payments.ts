// Other servers' payments: what the gate has let through that still counts against a limit, and the freeze.
import { existsSync } from 'node:fs'
import * as v from 'valibot'
import { messageOf } from '../../shared/errors.ts'
import { block, type Violation } from '../../shared/money/proposal.ts'
import type { CompiledPolicy } from '../../shared/policy/compile.ts'
import { decidePayment, type Payment, stillCounts } from '../../shared/policy/payment.ts'
import type { TaskBudget } from '../../shared/policy/task.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Host } from '../daemon/feature.ts'
import type { CallLog } from './call-log.ts'

const Paid = v.object({
  at: v.number(),
  amount: v.optional(v.string()),
  currency: v.optional(v.string()),
  effect: v.string(),
  agent: v.optional(v.string()),
  to: v.optional(v.array(v.string())),
})

export interface Payments {
  check(policy: CompiledPolicy, payment: Payment, agent: string): Violation[]
  /** A payment counts from when it is let through, since a server's error does not prove that nothing was paid. */
  add(id: string, payment: Payment, agent: string): void
  /** If this decision let a payment through, resolves once that is on the disk, so that no crash refills a total. */
  synced(id: string): Promise<void> | undefined
  /** Takes in the agents' budgets, if they have changed. */
  refresh(): Promise<void>
  close(): void
}

export async function openPayments(host: Host, { store, commit }: CallLog): Promise<Payments> {
  const paid = new Map(await store.scan({ prefix: 'paid/' }, Paid))
  // The arguments that make up an effect may hold secrets.
  const keptOf = (payment: Payment): Payment => ({ ...payment, effect: digestOf(payment.effect) })
  // A freeze is both a file and an entry in the wallet's journal, so that removing the file lifts nothing.
  let frozen = false
  let budgets = new Map<string, TaskBudget | undefined>()
  let budgetsRead: Promise<void> | undefined
  let unlockedAt = (await store.get('unlocked', v.number())) ?? 0

  function beginSession(): void {
    unlockedAt = Date.now()
    store.put('unlocked', unlockedAt)
  }

  const unsubscribe = host.events.subscribe(({ type }) => {
    if (type === 'wallet.frozen' || type === 'wallet.unfrozen') frozen = type === 'wallet.frozen'
    if (type === 'wallet.unlocked') beginSession()
    if (type.startsWith('agent.')) budgetsRead = undefined
  })
  const state = await host.wallet('state', {}).catch((error) => host.log(messageOf(error)))
  frozen ||= state?.frozen === true
  // A daemon starts locked, so that unlock came after every payment that is stored.
  if (state?.locked === false) beginSession()

  async function readBudgets(): Promise<void> {
    try {
      const { agents } = await host.wallet('agents', {})
      budgets = new Map(agents.map(({ name, budget, revokedAt }) => [name, revokedAt ? undefined : budget]))
    } catch (error) {
      budgetsRead = undefined
      host.log(messageOf(error))
    }
  }

  return {
    refresh: () => (budgetsRead ??= readBudgets()),
    check(policy, payment, agent) {
      if (frozen || existsSync(host.home.frozen)) return [block('frozen', 'The owner has frozen spending.')]
      const clock = { now: Date.now(), unlockedAt }
      for (const [id, past] of paid)
        if (!stillCounts(policy, past, clock) && paid.delete(id)) store.put(`paid/${id}`, undefined)
      const payer = { agent, budget: budgets.get(agent.toLowerCase()), ...clock, past: [...paid.values()] }
      return decidePayment(policy, keptOf(payment), payer)
    },
    add(id, payment, agent) {
      const { amount, currency, effect } = keptOf(payment)
      const entry = { amount, currency, effect, agent, to: payment.recipients.map(digestOf), at: Date.now() }
      paid.set(id, entry)
      store.put(`paid/${id}`, entry)
    },
    synced: (id) => (paid.has(id) ? commit() : undefined),
    close: unsubscribe,
  }
}
