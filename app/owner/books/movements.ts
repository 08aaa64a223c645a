// Turns the ledger into movements of money, and tells what came from others from what only came back.
import * as v from 'valibot'
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import { Arrival, arrivalKey, OWN_FUNDS } from '../../../shared/money/books.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { type CompiledPolicy, findContact } from '../../../shared/policy/compile.ts'

/** One line of the books. `amount` and `fee` are never negative; `direction` says which way the amount went. */
export interface Row {
  time: string
  chain: string
  asset: string
  /** Absent on a row that states a balance. */
  direction?: 'in' | 'out'
  amount: string
  usd?: string
  fee: string
  feeAsset?: string
  feeUsd?: string
  counterparty?: string
  counterpartyName?: string
  kind: string
  agent?: string
  reason?: string
  hash?: string
  id: string
  /** The same on every row of one action. */
  proposal?: string
  reference?: string
  label?: string
  balance?: string
}

/** A row with what it was made from. */
export interface Movement {
  row: Row
  /** The journal entry that made it. */
  seq: number
  /** The block of what arrived. */
  block?: number
  /** Set on both rows of a deposit or a withdrawal. */
  lending?: Proposal['action']
}

export const byTime = (a: Movement, b: Movement): number => Date.parse(a.row.time) - Date.parse(b.row.time)

export interface Books {
  /** In the order of their times. */
  movements: Movement[]
  /** The time of the journal's first entry. */
  openedAt?: number
}

/** Undefined where the proposal has moved nothing and cost nothing. */
function outflowOf(proposal: Proposal, seq: number, sentAt: number): Movement | undefined {
  const { id, status, action, feePaid, agent, reason, reference, txHash } = proposal
  const moved = status !== 'failed' && action.spends
  if (!moved && !feePaid) return undefined
  const row: Row = {
    time: new Date(sentAt).toISOString(),
    chain: action.chain,
    asset: action.symbol,
    direction: 'out',
    amount: moved ? action.amount : '0',
    usd: moved ? action.usd : undefined,
    fee: feePaid?.amount ?? '0',
    feeAsset: feePaid?.symbol,
    feeUsd: feePaid?.usd,
    counterparty: action.to,
    counterpartyName: action.toName,
    kind: status === 'failed' ? `failed ${action.type}` : action.toReserve ? OWN_FUNDS : action.type,
    agent,
    reason,
    hash: txHash,
    id,
    proposal: id,
    reference,
  }
  return { row, seq, lending: row.kind === 'yield' ? action : undefined }
}

function receiptOf({ id, seq, at }: LedgerEntry, arrival: Arrival, names?: CompiledPolicy): Movement {
  const { chain, symbol, amount, usd, from, txHash, block, arrivedAt = at } = arrival
  const row: Row = {
    time: new Date(arrivedAt).toISOString(),
    chain,
    asset: symbol,
    direction: 'in',
    amount,
    usd,
    fee: '0',
    counterparty: from,
    counterpartyName: from && names && findContact(names, from)?.name,
    kind: arrival.fromReserve ? OWN_FUNDS : 'receipt',
    hash: txHash,
    id,
  }
  return { row, seq, block }
}

/** The receipt's period may be closed already, so its row stays and this one takes it back. */
function reversalOf({ row, block }: Movement, { id, seq, at }: LedgerEntry): Movement {
  return {
    row: { ...row, time: new Date(at).toISOString(), direction: 'out', kind: 'reversal', id },
    seq,
    block,
  }
}

/** An action from which something comes back to the wallet. */
interface Returning {
  proposal: Proposal
  sentAt: number
}

function linkReturn(movement: Movement, { proposal, sentAt }: Returning): void {
  const { id, action, agent, reason, reference, received } = proposal
  const { row } = movement
  // What comes back on the same chain is part of the same transaction. A bridge's arrives later.
  const at = row.chain === action.chain ? sentAt : Math.max(sentAt, Date.parse(row.time))
  const time = new Date(at).toISOString()
  const usd = row.usd ?? received?.usd
  movement.row = { ...row, time, usd, kind: action.type, agent, reason, proposal: id, reference }
  if (action.type === 'yield') movement.lending = action
}

/** Where an action's return is, or until it is confirmed, where it will be if it comes in the same transaction. */
function returnKeyOf({ action, received, txHash }: Proposal): string | undefined {
  const where = received ?? (action.receive && { ...action.receive, txHash })
  return where?.txHash && `${where.chain} ${where.symbol} ${where.txHash}`
}

/** The part of an invoice's or a label's entry that is about one receipt, named by its `seq`. */
const Note = v.object({ receipt: v.number(), invoice: v.nullish(v.string()), label: v.nullish(v.string()) })

function annotate({ row }: Movement, { invoice, label }: v.InferOutput<typeof Note>): void {
  if (invoice !== undefined) row.reference = invoice ?? undefined
  if (label !== undefined) row.label = label ?? undefined
  row.kind = row.label === OWN_FUNDS ? OWN_FUNDS : 'receipt'
}

/** A bridge has moved the money once it has departed, though it is confirmed only on arrival. */
const MOVED = ['proposal.confirmed', 'proposal.failed', 'proposal.departed']

export async function readMovements(
  pages: AsyncIterable<LedgerEntry[]>,
  names?: CompiledPolicy,
): Promise<Books> {
  const sentAt = new Map<string, number>()
  const outflows = new Map<string, Movement>()
  const receipts = new Map<number, Movement>()
  const latestReceipts = new Map<string, Movement>()
  const reversals = new Map<Movement, Movement>()
  // One transaction can deliver several bridges, and pay the wallet something else too.
  const returns = new Map<string, Map<string, Returning>>()
  let openedAt: number | undefined

  function enter(entry: LedgerEntry): void {
    const { type, at, seq, id, proposal, data } = entry
    if (proposal) {
      if (proposal.status === 'submitted' && !sentAt.has(id)) sentAt.set(id, at)
      if (type === 'proposal.reopened') outflows.delete(id)
      const outflow = MOVED.includes(type) && outflowOf(proposal, seq, sentAt.get(id) ?? at)
      if (outflow) outflows.set(id, outflow)
      const key = returnKeyOf(proposal)
      if (key)
        returns.set(key, (returns.get(key) ?? new Map()).set(id, { proposal, sentAt: sentAt.get(id) ?? at }))
    } else if (type === 'transfer.received') {
      const arrival = v.parse(Arrival, data)
      const receipt = receiptOf(entry, arrival, names)
      receipts.set(seq, receipt)
      latestReceipts.set(arrivalKey(arrival), receipt)
    } else if (type === 'transfer.reversed') {
      const receipt = latestReceipts.get(arrivalKey(v.parse(Arrival, data)))
      if (receipt) reversals.set(receipt, reversalOf(receipt, entry))
    } else if (v.is(Note, data)) {
      const receipt = receipts.get(data.receipt)
      if (receipt && !reversals.has(receipt)) annotate(receipt, data)
    }
  }

  for await (const entries of pages) {
    for (const entry of entries.filter(({ log }) => log === 'wallet')) {
      openedAt ??= entry.at
      enter(entry)
    }
  }
  // A return and its action are entered by different readers, so in either order.
  for (const receipt of receipts.values()) {
    const { chain, asset, hash, amount } = receipt.row
    const candidates = returns.get(`${chain} ${asset} ${hash}`)
    const isReversed = reversals.has(receipt)
    const returning = [...(candidates?.values() ?? [])].find(
      ({ proposal }) => isReversed || (proposal.received?.amount ?? amount) === amount,
    )
    if (!returning) continue
    if (isReversed) {
      // The same reorg took the action's own row away.
      reversals.delete(receipt)
      receipts.delete(receipt.seq)
    } else {
      candidates?.delete(returning.proposal.id)
      linkReturn(receipt, returning)
    }
  }
  const movements = [...outflows.values(), ...receipts.values(), ...reversals.values()]
  return { movements: movements.sort(byTime), openedAt }
}
