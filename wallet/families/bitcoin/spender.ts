import type { ProposalRecord } from '../../core/record.ts'
import type { BitcoinSigner } from '../../keys/bitcoin.ts'
import type { Bitcoin } from './bitcoin.ts'
import type { History } from './history.ts'
import type { Outbox } from './outbox.ts'
import type { Proofs } from './proofs.ts'
import { type Attempt, txidOf } from './work.ts'

/** A payment that is signed and not settled. Its attempts are oldest first, and at most one can be mined. */
export interface OpenPayment {
  record: ProposalRecord
  attempts: Attempt[]
}

/** What planning, following and outbidding share. */
export interface Spender {
  bitcoin: Bitcoin
  proofs: Proofs
  history: History
  outbox: Outbox
  /** By proposal id. */
  open: Map<string, OpenPayment>
  signer(): Promise<BitcoinSigner>
}

/** The mined transaction that took a coin which this attempt, or one that it builds on, needs. */
export function rivalOf({ history }: Spender, { claims }: Attempt): string | undefined {
  for (const [outpoint, claimant] of Object.entries(claims)) {
    const taker = history.spenderOf(outpoint)
    if (taker !== undefined && taker !== claimant && history.depthOf(taker) > 0) return taker
  }
  return undefined
}

/** Whether the server lacks the transaction that made one of these coins, as when its sender has double-spent it. */
export function needsMissingCoin({ history }: Spender, claims: Attempt['claims']): boolean {
  // The wallet can send its own transactions again.
  const own = new Set(Object.values(claims))
  return Object.keys(claims)
    .map(txidOf)
    .some((txid) => !own.has(txid) && history.heightOf(txid) === undefined)
}

/** The attempt that is mined, or else the latest that still can be. */
export function leadOf(spender: Spender, { attempts }: OpenPayment): Attempt | undefined {
  return (
    attempts.find(({ txid }) => spender.history.depthOf(txid) > 0) ??
    attempts.findLast((attempt) => rivalOf(spender, attempt) === undefined)
  )
}

/** Its ancestors that later attempts have replaced. It can be mined only if they are, after all. */
export function replacedAncestorsOf(spender: Spender, { txid, claims }: Attempt): string[] {
  const ancestors = new Set(Object.values(claims).filter((each) => each !== txid))
  return [...spender.open.values()].flatMap((payment) =>
    payment.attempts
      .filter((attempt) => ancestors.has(attempt.txid) && attempt !== leadOf(spender, payment))
      .map((attempt) => attempt.txid),
  )
}

/** Whether the server has dropped such an ancestor, so that it cannot take this attempt at any fee. */
export const isEvicted = (spender: Spender, attempt: Attempt): boolean =>
  replacedAncestorsOf(spender, attempt).some((txid) => spender.history.heightOf(txid) === undefined)

/** The payments that wait for a block, each after those whose change it spends. */
export function unminedOf(spender: Spender): { payment: OpenPayment; lead: Attempt }[] {
  const waiting = new Map(
    [...spender.open.values()].flatMap((payment) => {
      const lead = leadOf(spender, payment)
      return lead && spender.history.depthOf(lead.txid) === 0 ? [[lead.txid, { payment, lead }] as const] : []
    }),
  )
  const ordered: ReturnType<typeof unminedOf> = []
  function visit(txid: string): void {
    const entry = waiting.get(txid)
    if (!entry) return
    waiting.delete(txid)
    for (const input of entry.lead.inputs) visit(input.txid)
    ordered.push(entry)
  }
  for (const txid of waiting.keys()) visit(txid)
  return ordered
}
