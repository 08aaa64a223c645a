// The books of a period: opening balances, movements and closing balances.
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import { formatAmount, parseAmount } from '../../../shared/money/amount.ts'
import type { KnownBalance } from '../../../shared/money/books.ts'
import type { CompiledPolicy } from '../../../shared/policy/compile.ts'
import { csvLine } from '../ledger-export.ts'
import { type Lent, splitInterest } from './lending.ts'
import { byTime, type Movement, type Row, readMovements } from './movements.ts'

/** Days in UTC as YYYY-MM-DD, both included. */
export interface Period {
  from?: string
  to?: string
}

export interface Statement {
  opening: Row[]
  rows: Row[]
  closing: Row[]
  /** Whether the books began in this period, so that no earlier export holds its opening balances. */
  isFirst: boolean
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
  'proposal',
  'reference',
  'label',
  'balance',
] as const

export const BOOKS_HEADER = csvLine(
  COLUMNS.map((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
)
export const booksLine = (row: Row): string => csvLine(COLUMNS.map((name) => row[name]))

/** The sum of what these movements did to each balance, by "CHAIN ASSET". */
function changesOf(movements: Movement[]): Map<string, bigint> {
  const changes = new Map<string, bigint>()
  const add = (key: string, change: bigint) => changes.set(key, (changes.get(key) ?? 0n) + change)
  for (const { chain, asset, direction, amount, fee, feeAsset } of movements.map(({ row }) => row)) {
    add(`${chain} ${asset}`, direction === 'in' ? parseAmount(amount) : -parseAmount(amount))
    if (feeAsset) add(`${chain} ${feeAsset}`, -parseAmount(fee))
  }
  return changes
}

/** What the wallet held before its first movement. */
function firstBalanceOf(known: KnownBalance, movements: Movement[]): bigint {
  const counted = movements.filter(({ row, seq, block }) => {
    if (row.chain !== known.chain) return false
    return block === undefined ? seq <= known.seq : block <= known.block
  })
  return parseAmount(known.amount) - (changesOf(counted).get(`${known.chain} ${known.symbol}`) ?? 0n)
}

/** Where a later reading of a balance differs from what the movements give, the journal lacks that much. */
function unrecordedIn(known: KnownBalance[], movements: Movement[]): Movement[] {
  const latest = new Map<string, bigint>()
  return known.flatMap((reading): Movement[] => {
    const { chain, symbol: asset, seq, block, at } = reading
    const first = firstBalanceOf(reading, movements)
    const change = first - (latest.get(`${chain} ${asset}`) ?? first)
    latest.set(`${chain} ${asset}`, first)
    if (change === 0n) return []
    const row: Row = {
      time: new Date(at).toISOString(),
      chain,
      asset,
      direction: change > 0n ? 'in' : 'out',
      amount: formatAmount(change > 0n ? change : -change),
      fee: '0',
      kind: 'unrecorded',
      reason: 'The sum of what moved and is not in the journal, as after a restore.',
      id: `unrecorded-${chain}-${asset}-${block}`,
    }
    return [{ row, seq, block }]
  })
}

/** Its amount is 0 and it has no direction, so a sum over all rows counts only movements. */
function balanceRow(kind: string, time: string, chain: string, asset: string, balance: bigint): Row {
  const id = `${kind} ${chain} ${asset}`.replaceAll(' ', '-')
  return { time, chain, asset, amount: '0', fee: '0', kind, id, balance: formatAmount(balance) }
}

function lentRows(kind: string, time: string, lent: Lent[], isCounted: (lent: Lent) => boolean): Row[] {
  const latest = new Map(lent.filter(isCounted).map((each) => [`${each.chain} ${each.asset}`, each]))
  return [...latest.values()]
    .filter(({ amount }) => amount > 0n)
    .map(({ chain, asset, amount }) => balanceRow(kind, time, chain, asset, amount))
}

/** An asset of which no balance is known yet has its movements, and no balance rows. */
export async function readStatement(
  pages: AsyncIterable<LedgerEntry[]>,
  known: KnownBalance[],
  { from, to }: Period,
  names?: CompiledPolicy,
): Promise<Statement> {
  const books = await readMovements(pages, names)
  const { movements: recorded, lent } = splitInterest(books.movements)
  const movements = [...recorded, ...unrecordedIn(known, recorded)].sort(byTime)
  const now = Date.now()
  const times = [books.openedAt ?? now, now].map((at) => new Date(at).toISOString())
  const span = [...times, movements[0]?.row.time, movements.at(-1)?.row.time].filter(Boolean).sort()
  const [first = '', last = ''] = [span[0], span.at(-1)]
  const start = from && from > first ? `${from}T00:00:00.000Z` : first
  const end = to && to < last.slice(0, 10) ? `${to}T23:59:59.999Z` : last
  if (end < start) return { opening: [], rows: [], closing: [], isFirst: false }

  const within = movements.filter(({ row }) => row.time >= start && row.time <= end)
  const [earlier, during] = [changesOf(movements.filter(({ row }) => row.time < start)), changesOf(within)]
  const [opening, closing]: [Row[], Row[]] = [[], []]
  // With what is unrecorded among the movements, any one reading of an asset gives the same balances.
  for (const [key, balance] of new Map(known.map((each) => [`${each.chain} ${each.symbol}`, each]))) {
    const { chain, symbol } = balance
    const before = firstBalanceOf(balance, movements) + (earlier.get(key) ?? 0n)
    if (before === 0n && !during.has(key)) continue
    opening.push(balanceRow('opening balance', start, chain, symbol, before))
    closing.push(balanceRow('closing balance', end, chain, symbol, before + (during.get(key) ?? 0n)))
  }
  return {
    opening: [...opening, ...lentRows('opening lent', start, lent, ({ time }) => time < start)],
    rows: within.map(({ row }) => row),
    closing: [...closing, ...lentRows('closing lent', end, lent, ({ time }) => time <= end)],
    isFirst: start === first,
  }
}
