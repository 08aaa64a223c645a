import * as v from 'valibot'
import type { LedgerEntry } from '../../shared/messages/ledger.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { type CompiledPolicy, findContact } from '../../shared/policy/compile.ts'
import { csvLine } from './ledger-export.ts'

/** A reorg can undo a row only while it is among this many latest ones. */
const ROWS_HELD_BACK = 10_000

/** One movement of money. `amount` and `fee` are never negative; `direction` says which way the amount went. */
export interface Movement {
  time: string
  chain: string
  asset: string
  direction: 'in' | 'out'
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
}

const COLUMNS = [
  'time',
  'chain',
  'asset',
  'direction',
  'amount',
  'usd',
  'fee',
  'feeAsset',
  'feeUsd',
  'counterparty',
  'counterpartyName',
  'kind',
  'agent',
  'reason',
  'hash',
  'id',
] as const

export const MOVEMENT_HEADER = csvLine(
  COLUMNS.map((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
)
export const movementRow = (movement: Movement): string => csvLine(COLUMNS.map((name) => movement[name]))

const Receipt = v.object({
  chain: v.string(),
  symbol: v.string(),
  amount: v.string(),
  usd: v.optional(v.string()),
  from: v.optional(v.string()),
  txHash: v.optional(v.string()),
  /** The time of its block, which is earlier than its entry's if the wallet was locked. */
  arrivedAt: v.optional(v.number()),
})

function outflowOf(
  { id, status, action, feePaid, agent, reason, txHash }: Proposal,
  at: number,
): Movement | undefined {
  const moved = status === 'confirmed' && action.spends
  if (!moved && !feePaid) return undefined
  return {
    time: new Date(at).toISOString(),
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
    kind: status === 'failed' ? `failed ${action.type}` : action.type,
    agent,
    reason,
    hash: txHash,
    id,
  }
}

function movementOf(
  { type, at, id, proposal, data }: LedgerEntry,
  names?: CompiledPolicy,
): Movement | undefined {
  if (proposal && (type === 'proposal.confirmed' || type === 'proposal.failed'))
    return outflowOf(proposal, at)
  const reversed = type === 'transfer.reversed'
  if (type !== 'transfer.received' && !reversed) return undefined
  const { chain, symbol, amount, usd, from, txHash, arrivedAt = at } = v.parse(Receipt, data)
  const counterpartyName = from && names && findContact(names, from)?.name
  const time = new Date(reversed ? at : arrivedAt).toISOString()
  return {
    time,
    chain,
    asset: symbol,
    direction: reversed ? 'out' : 'in',
    amount,
    usd,
    fee: '0',
    counterparty: from,
    counterpartyName,
    kind: reversed ? 'reversal' : 'receipt',
    hash: txHash,
    id,
  }
}

/** Days in UTC as YYYY-MM-DD, both included. */
export interface Period {
  from?: string
  to?: string
}

const isWithin = ({ time }: Movement, { from = '', to = '9' }: Period): boolean =>
  time >= from && time.slice(0, 10) <= to

/** The settled movements in ledger order. With the opening balances they add up to the closing ones. */
export async function* movements(
  pages: AsyncIterable<LedgerEntry[]>,
  period: Period,
  names?: CompiledPolicy,
): AsyncGenerator<Movement> {
  const held = new Map<string, Movement>()
  for await (const entries of pages) {
    for (const entry of entries) {
      if (entry.log !== 'wallet') continue
      if (entry.type === 'proposal.reopened') held.delete(entry.id)
      const movement = movementOf(entry, names)
      if (movement && isWithin(movement, period)) held.set(movement.id, movement)
    }
    for (const [id, movement] of held) {
      if (held.size <= ROWS_HELD_BACK) break
      held.delete(id)
      yield movement
    }
  }
  yield* held.values()
}
