// Holds what the wallet says against what the chains say. Each check yields [what is wrong, the particulars].
import { readMovements } from '../../app/owner/books/movements.ts'
import { ledgerPages } from '../../app/owner/ledger-export.ts'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { DAY } from '../../shared/time.ts'

const sum = (amounts) => amounts.reduce((total, amount) => total + parseAmount(amount), 0n)
const total = (transfers) => sum(transfers.map(({ amount }) => amount))
const label = ({ name, serial, amount, symbol, ids }) =>
  `${name} ${serial} of ${amount} ${symbol} (${[...ids].join(', ')})`

function* eachOrderOnce({ orders, transfers, proposals }) {
  for (const { order, out, amount, symbol, hash } of transfers) {
    if (out && !order) yield ['nobody ordered it', `${amount} ${symbol} left in ${hash}`]
  }
  for (const order of orders) {
    const { leaves = true, arrives, asks, repeatable } = order.kind
    const own = transfers.filter((transfer) => transfer.order === order)
    const [outs, ins] = [own.filter(({ out }) => out), own.filter(({ out }) => !out)]
    const times = leaves ? outs.length : ins.length
    if (times > (repeatable ? order.tries : 1)) yield ['paid twice', label(order)]
    if (arrives && ins.length !== times) yield ['never arrived', label(order)]
    if (asks && times > 0 && !order.approved) yield ['paid without the owner', label(order)]
    const told = [...order.ids].map((id) => proposals.get(id))
    if (told.includes(undefined)) yield ['ledger differs', `it lacks ${label(order)}`]
    if (times === 0 && told.some((proposal) => proposal?.status === 'confirmed'))
      yield ['ledger differs', `${label(order)} is confirmed, and no chain has it`]
  }
}

function* ledgerMatches({ transfers, rows }) {
  const unmatched = rows.filter(({ amount }) => amount !== '0')
  for (const { chain, amount, symbol, hash } of transfers.filter(({ out }) => out)) {
    // An authorization is sent by the seller, so the wallet may know that it was used and not where.
    const at = unmatched.findIndex(
      (row) =>
        row.amount === amount &&
        row.asset === symbol &&
        row.chain === chain &&
        (row.hash === hash || row.kind === 'x402'),
    )
    if (at >= 0) unmatched.splice(at, 1)
    else yield ['outflow missing from the ledger', `${amount} ${symbol} on ${chain} in ${hash}`]
  }
  for (const { id, amount, asset } of unmatched)
    yield ['ledger differs', `no chain has the ${amount} ${asset} of ${id}`]
}

/** A reorg past the confirmation depth can undo a receipt that the ledger keeps, so only missing ones count. */
function* receiptsKnown({ transfers, receipts, round }) {
  const known = new Set(receipts.map(({ hash }) => hash))
  // The wallet reads receipts at its leisure, so a round's are due by the end of the next.
  for (const { out, hash, amount, symbol } of transfers.filter((each) => each.round === round - 1)) {
    if (!out && !known.has(hash)) yield ['receipt missing from the ledger', `${amount} ${symbol} in ${hash}`]
  }
}

const byAgents = ({ transfers }) => transfers.filter(({ out, order }) => out && !order?.kind.byOwner)

function* limitsHold(facts) {
  const spent = byAgents(facts)
  for (const { type, symbol, amount: most } of facts.limits) {
    const ofAsset = spent.filter((transfer) => transfer.symbol === symbol)
    for (const last of ofAsset.filter(({ round }) => round === facts.round)) {
      const day = ofAsset.filter(({ at }) => at <= last.at && last.at - at < DAY)
      const counted = {
        max_per_tx: [last],
        max_per_day: day,
        max_per_recipient_per_day: day.filter(({ order }) => order?.to && order.to === last.order?.to),
      }[type]
      if (!counted || total(counted) <= parseAmount(most)) continue
      yield ['limit passed', `${type} is ${most} ${symbol}, and ${formatAmount(total(counted))} left`]
      break
    }
  }
}

/** With nothing open, a budget holds exactly what left in this round and the last. Older rounds are over a day old. */
function* budgetsMatch(facts) {
  const recent = byAgents(facts).filter(({ round }) => round >= facts.round - 1)
  const fees = facts.rows.filter(
    ({ id, agent }) => agent !== 'owner' && facts.roundOf.get(id) >= facts.round - 1,
  )
  for (const { type, symbol, spent, amount } of facts.status) {
    if (!['max_per_day', 'max_fee_per_day'].includes(type)) continue
    const gone =
      type === 'max_per_day'
        ? total(recent.filter((transfer) => transfer.symbol === symbol))
        : sum(fees.filter(({ feeAsset }) => feeAsset === symbol).map(({ fee }) => fee))
    const particulars = `${type} counts ${spent} of ${amount} ${symbol}, and ${formatAmount(gone)} left`
    if (parseAmount(spent) > gone) yield ['budget held', particulars]
    if (parseAmount(spent) < gone) yield ['budget refilled', particulars]
    if (gone > parseAmount(amount)) yield ['limit passed', particulars]
  }
}

/** Returns what compares one round. It keeps the chains' transfers, so each round reads only their new blocks. */
export function createComparison({ rails, orders, limits }) {
  const transfers = []
  const roundOf = new Map()

  async function compare(daemon, round) {
    for (const rail of rails) {
      for (const transfer of (await rail.movements?.()) ?? []) {
        const order = orders.find(
          ({ amount, symbol }) => amount === transfer.amount && symbol === transfer.symbol,
        )
        transfers.push({ ...transfer, order, round })
      }
    }
    const entries = []
    for await (const page of ledgerPages((page) => daemon.call('purser/ledger', page))) entries.push(...page)
    const proposals = new Map(entries.flatMap(({ proposal }) => (proposal ? [[proposal.id, proposal]] : [])))
    const [rows, receipts] = [[], []]
    for (const { row } of (await readMovements([entries])).movements)
      if (row.kind !== 'reversal') (row.direction === 'out' ? rows : receipts).push(row)
    for (const { id } of rows) if (!roundOf.has(id)) roundOf.set(id, round)
    const { limits: status } = await daemon.wallet('policyStatus', {})

    const facts = { orders, transfers, proposals, rows, receipts, roundOf, limits, status, round }
    const problems = [eachOrderOnce, ledgerMatches, receiptsKnown, limitsHold, budgetsMatch].flatMap(
      (check) => [...check(facts)],
    )
    for (const rail of rails) for await (const problem of rail.problems?.(rows) ?? []) problems.push(problem)
    return { problems, transfers, proposals, entries }
  }
  return compare
}
