// Koinly's universal template: https://support.koinly.io/en/articles/9489976
// The file is one wallet in Koinly, over all chains and with what is lent. So a bridge, a deposit or a
// withdrawal moves nothing there, and only its fee is a cost.
import { formatAmount, parseAmount } from '../../../shared/money/amount.ts'
import type { Money } from '../../../shared/money/proposal.ts'
import { csvLine } from '../ledger-export.ts'
import type { Statement } from './books.ts'
import type { Row } from './movements.ts'

const HEADER = [
  'Date',
  'Sent Amount',
  'Sent Currency',
  'Received Amount',
  'Received Currency',
  'Fee Amount',
  'Fee Currency',
  'Net Worth Amount',
  'Net Worth Currency',
  'Label',
  'Description',
  'TxHash',
]

/** Koinly's tags for deposits (https://support.koinly.io/en/articles/9490023), which the owner's label may name. */
const DEPOSIT_TAGS = ['income', 'salary', 'reward', 'airdrop', 'cashback', 'fee refund', 'loan']

/** What comes back from these is part of the action's own line. */
const OWN_ACTIONS = ['swap', 'bridge', 'yield']

interface Sides {
  sent?: Money
  received?: Money
  fee?: Money
  tag?: string
}

function line(row: Row, { sent, received, fee, tag }: Sides): string {
  const { time, kind, chain, counterparty, counterpartyName, reference, label, reason, hash } = row
  const worth = (sent ?? received)?.usd
  const description = [`${kind} on ${chain}`, counterpartyName ?? counterparty, reference, label, reason]
  return csvLine([
    `${time.slice(0, 19).replace('T', ' ')} UTC`,
    ...[sent, received, fee].flatMap((money) => [money?.amount, money?.symbol]),
    worth,
    worth && 'USD',
    tag,
    description.filter(Boolean).join(' | '),
    hash,
  ])
}

const moneyOf = ({ asset: symbol, amount, usd }: Row): Money => ({ symbol, amount, usd })

/** The wallet cannot know that money from others is income, unless it paid an invoice or the owner says so. */
function tagOf({ kind, reference, label }: Row): string | undefined {
  if (kind === 'interest') return 'lending interest'
  return (
    DEPOSIT_TAGS.find((tag) => tag === label?.toLowerCase()) ??
    (kind === 'receipt' && reference ? 'income' : undefined)
  )
}

/** `back` is what came back from the same action. */
function outflowLines(row: Row, back?: Row): string[] {
  const { kind, asset: symbol, amount, feeAsset, feeUsd } = row
  const fee = feeAsset && row.fee !== '0' ? { symbol: feeAsset, amount: row.fee, usd: feeUsd } : undefined
  if (amount !== '0' && kind !== 'bridge' && kind !== 'yield')
    return [line(row, { sent: moneyOf(row), received: back && moneyOf(back), fee })]
  const lost = kind === 'bridge' && back ? parseAmount(amount) - parseAmount(back.amount) : 0n
  const costs = [fee, lost > 0n ? { symbol, amount: formatAmount(lost) } : undefined]
  return costs.flatMap((sent) => (sent ? line(row, { sent, tag: 'cost' }) : []))
}

export function* koinlyLines({ opening, rows, isFirst }: Statement): Generator<string> {
  yield csvLine(HEADER)
  // Koinly refuses to dispose of what it never saw arrive.
  for (const row of isFirst ? opening : [])
    if (row.balance && row.balance !== '0')
      yield line(row, { received: { symbol: row.asset, amount: row.balance } })

  const isReturn = ({ direction, kind }: Row): boolean => direction === 'in' && OWN_ACTIONS.includes(kind)
  const returns = new Map(rows.filter(isReturn).map((row) => [row.proposal, row]))
  for (const row of rows) {
    if (row.direction === 'out') yield* outflowLines(row, returns.get(row.proposal))
    else if (!isReturn(row)) yield line(row, { received: moneyOf(row), tag: tagOf(row) })
  }
}
