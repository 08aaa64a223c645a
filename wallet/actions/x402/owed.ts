// Purchases that were paid and not delivered. The seller may have kept the answer for a repeat of the payment.
import * as v from 'valibot'
import { ANSWER_OWED_MS } from '../../../shared/x402/request.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Wallet } from '../../core/wallet.ts'
import { purchaseOf, purchaseWorkOf } from './work.ts'

const Owed = v.array(v.object({ id: v.string(), until: v.number() }))
type Owed = v.InferOutput<typeof Owed>

const PREFIX = 'x402/owed/'

/** Every purchase looks here, so the few that are owed are held in memory, by the digest of their request. */
const indexes = new WeakMap<Wallet, Map<string, Owed>>()

async function indexOf(wallet: Wallet): Promise<Map<string, Owed>> {
  const known = indexes.get(wallet)
  if (known) return known
  const index = new Map<string, Owed>()
  for (const [call, owed] of await wallet.store.scan({ prefix: PREFIX }, Owed)) {
    if (current(wallet, owed).length > 0) index.set(call, owed)
    else wallet.store.put(PREFIX + call, undefined)
  }
  indexes.set(wallet, index)
  return index
}

const current = ({ clock }: Wallet, owed: Owed = []): Owed =>
  owed.filter(({ until }) => until > clock.proven())

/** What is owed for one HTTP request, oldest first. Call it in a turn. */
export async function owedFor(wallet: Wallet, call: string): Promise<ProposalRecord[]> {
  const index = await indexOf(wallet)
  return Promise.all(current(wallet, index.get(call)).map(({ id }) => wallet.proposals.find(id)))
}

/** Call it in a turn. It returns what stages the change, to be called in the same tick as its cause. */
export async function markOwed(wallet: Wallet, record: ProposalRecord, isOwed: boolean): Promise<() => void> {
  const { id } = record.proposal
  const { call } = purchaseOf(record)
  const index = await indexOf(wallet)
  const owed = current(wallet, index.get(call)).filter((each) => each.id !== id)
  const until = Number(purchaseWorkOf(record).authorization.validBefore) * 1000 + ANSWER_OWED_MS
  if (isOwed) owed.push({ id, until })
  return () => {
    if (owed.length > 0) index.set(call, owed)
    else index.delete(call)
    wallet.store.put(PREFIX + call, index.get(call))
  }
}
