// Tells interest from principal. Withdrawals repay the principal first, and what comes back beyond it is interest.
import { formatAmount, parseAmount, smaller } from '../../../shared/money/amount.ts'
import { valuedLike } from '../../../shared/money/dollars.ts'
import type { Movement, Row } from './movements.ts'

/** The principal that is lent in one market from this time on. */
export interface Lent {
  time: string
  chain: string
  asset: string
  amount: bigint
}

interface Position {
  principal: bigint
  /** All that was ever lent, which bounds the interest where the ledger does not say what was lent before it began. */
  deposited: bigint
  isOpeningKnown: boolean
}

function partOf(row: Row, amount: bigint): Pick<Row, 'amount' | 'usd'> {
  const symbol = row.asset
  const { usd } = valuedLike({ symbol, amount: formatAmount(amount), usd: undefined }, { ...row, symbol })
  return { amount: formatAmount(amount), usd }
}

function withInterest(withdrawal: Movement, interest: bigint): Movement[] {
  const { row } = withdrawal
  const principal = parseAmount(row.amount) - interest
  if (interest === 0n) return [withdrawal]
  const earned = {
    ...withdrawal,
    row: { ...row, ...partOf(row, interest), kind: 'interest', id: `${row.id}-interest` },
  }
  return principal === 0n ? [earned] : [{ ...withdrawal, row: { ...row, ...partOf(row, principal) } }, earned]
}

/** Gives interest a row of its own. `lent` is in the order of time. */
export function splitInterest(all: Movement[]): { movements: Movement[]; lent: Lent[] } {
  const positions = new Map<string, Position>()
  const lent: Lent[] = []

  const movements = all.flatMap((movement) => {
    const { row, lending } = movement
    if (!lending) return movement
    const { time, chain, asset, direction } = row
    const amount = parseAmount(row.amount)
    let position = positions.get(`${chain} ${asset}`)
    if (!position) {
      // Version 0.1.0 did not record what was lent already.
      const before = lending.details?.lent
      const principal = parseAmount(before ?? '0')
      position = { principal, deposited: principal, isOpeningKnown: before !== undefined }
      positions.set(`${chain} ${asset}`, position)
      lent.push({ time: '', chain, asset, amount: principal })
    }
    if (direction === 'out') {
      position.principal += amount
      position.deposited += amount
      lent.push({ time, chain, asset, amount: position.principal })
      return movement
    }
    const repaid = smaller(amount, position.principal)
    // Aave rounds against the lender, so withdrawing everything can bring a unit less than was lent.
    position.principal = lending.summary.startsWith('Withdraw all ') ? 0n : position.principal - repaid
    lent.push({ time, chain, asset, amount: position.principal })
    const isInterest = position.isOpeningKnown || amount - repaid < position.deposited
    return withInterest(movement, isInterest ? amount - repaid : 0n)
  })
  return { movements, lent }
}
