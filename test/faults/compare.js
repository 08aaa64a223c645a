// Holds what the wallet says against what the chains say. Each check yields [what is wrong, the particulars].
import { readMovements } from '../../app/owner/books/movements.ts'
import { ledgerPages } from '../../app/owner/ledger-export.ts'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { DAY } from '../../shared/time.ts'

const FULL_PAGE = 1000

const sum = (amounts) => amounts.reduce((total, amount) => total + parseAmount(amount), 0n)
const total = (transfers) => sum(transfers.map(({ amount }) => amount))
const label = ({ name, serial, amount, symbol, ids }) =>
  `${name} ${serial} of ${amount} ${symbol} (${[...ids].join(', ')})`

function groupBy(items, keyOf) {
  const groups = new Map()
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item])
  return groups
}

function* eachOrderOnce({ traffic, transfers, proposals }) {
  for (const { order, out, amount, symbol, hash } of transfers) {
    if (out && !order) yield ['nobody ordered it', `${amount} ${symbol} left in ${hash}`]
  }
  const transfersOf = groupBy(transfers, ({ order }) => order)
  for (const order of traffic.orders.values()) {
    const { leaves = true, arrives, repeatable } = order.kind
    const own = transfersOf.get(order) ?? []
    const [outs, ins] = [own.filter(({ out }) => out), own.filter(({ out }) => !out)]
    const times = leaves ? outs.length : ins.length
    if (times > (repeatable ? order.tries : 1)) yield ['paid twice', label(order)]
    if (arrives && ins.length !== times) yield ['never arrived', label(order)]
    const told = [...order.ids].map((id) => proposals.get(id))
    if (told.includes(undefined)) yield ['ledger differs', `it lacks ${label(order)}`]
    if (times === 0 && told.some((proposal) => proposal?.status === 'confirmed'))
      yield ['ledger differs', `${label(order)} is confirmed, and no chain has it`]
  }
}

/** Whatever had to wait, and whatever goes to a stranger, was allowed only if the owner approved that very request. */
function* ownerAgreed({ proposals, traffic }) {
  for (const { id, batch, action, wasAsked, wasAllowed } of proposals.values()) {
    const mustAsk = wasAsked || (action.spends && traffic.orderOf(action)?.kind.asks)
    if (mustAsk && wasAllowed && !traffic.approved.has(batch ?? id))
      yield ['paid without the owner', `${id}: ${action.summary}`]
  }
}

function* batchesWhole({ proposals, traffic }) {
  const batched = [...proposals.values()].filter(({ batch }) => batch)
  for (const [id, payments] of groupBy(batched, ({ batch }) => batch)) {
    const { length } = traffic.orderOf(payments[0].action).batch.parts
    const allowed = payments.filter(({ wasAllowed }) => wasAllowed).length
    if (payments.length !== length || ![0, length].includes(allowed))
      yield [
        'batch split',
        `of the ${length} payments of ${id}, the ledger has ${payments.length} and allows ${allowed}`,
      ]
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

export const RECEIPT_MISSING = 'receipt missing from the ledger'

/** A reorg past the confirmation depth can undo a receipt that the ledger keeps, so only missing ones count. */
function* receiptsKnown({ transfers, receipts, round, isLast }) {
  const known = new Set(receipts.map(({ hash }) => hash))
  // The wallet reads receipts at its leisure, so a round's are due by the end of the next, or of the run.
  const isDue = (transfer) => transfer.round === round - 1 || (isLast && transfer.round === round)
  for (const { out, hash, amount, symbol } of transfers.filter(isDue)) {
    if (!out && !known.has(hash)) yield [RECEIPT_MISSING, `${amount} ${symbol} in ${hash}`]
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
        : sum(
            fees
              .filter(({ feeAsset }) => feeAsset === symbol)
              .map(({ fee, feeAtStake }) => feeAtStake ?? fee),
          )
    const particulars = `${type} counts ${spent} of ${amount} ${symbol}, and ${formatAmount(gone)} left`
    if (parseAmount(spent) > gone) yield ['budget held', particulars]
    if (parseAmount(spent) < gone) yield ['budget refilled', particulars]
    if (gone > parseAmount(amount)) yield ['limit passed', particulars]
  }
}

/** Each proposal as it stands, with what it has been through. */
function proposalsIn(entries) {
  const proposals = new Map()
  for (const proposal of entries.flatMap((entry) => entry.proposal ?? [])) {
    const { wasAsked, wasAllowed } = proposals.get(proposal.id) ?? {}
    proposals.set(proposal.id, {
      ...proposal,
      wasAsked: wasAsked || proposal.status === 'pending_approval',
      wasAllowed: wasAllowed || !['pending_approval', 'rejected'].includes(proposal.status),
    })
  }
  return proposals
}

const CHECKS = [
  eachOrderOnce,
  ownerAgreed,
  batchesWhole,
  ledgerMatches,
  receiptsKnown,
  limitsHold,
  budgetsMatch,
]

/** Returns what compares one round. It keeps the chains' transfers, so each round reads only their new blocks. */
export function createComparison({ rails, traffic, limits }) {
  const transfers = []
  const roundOf = new Map()

  const pages = new Map()

  /** The ledger only grows, so a page that has been read is read again only after the last round. */
  async function readPage(daemon, page) {
    const key = page.before && `${page.before} ${page.limit}`
    const { entries } = (key && pages.get(key)) ?? (await daemon.call('purser/ledger', page))
    if (page.limit === FULL_PAGE) pages.set(key, { entries })
    return { entries: [...entries] }
  }

  async function compare(daemon, round, isLast) {
    if (isLast) pages.clear()
    for (const rail of rails) {
      for (const transfer of (await rail.movements?.()) ?? [])
        transfers.push({ ...transfer, order: traffic.orderOf(transfer), round })
    }
    const entries = []
    for await (const page of ledgerPages((page) => readPage(daemon, page))) entries.push(...page)
    const proposals = proposalsIn(entries)
    const [rows, receipts] = [[], []]
    for (const { row } of (await readMovements([entries])).movements)
      if (row.kind !== 'reversal') (row.direction === 'out' ? rows : receipts).push(row)
    for (const { id } of rows) if (!roundOf.has(id)) roundOf.set(id, round)
    for (const row of rows.filter(({ id }) => roundOf.get(id) >= round - 1))
      for (const rail of rails) row.feeAtStake ??= await rail.feeAtStake?.(row)
    const { limits: status } = await daemon.wallet('policyStatus', {})

    const facts = { traffic, transfers, proposals, rows, receipts, roundOf, limits, status, round, isLast }
    const problems = CHECKS.flatMap((check) => [...check(facts)])
    for (const rail of rails) for await (const problem of rail.problems?.(facts) ?? []) problems.push(problem)
    return { problems, transfers, proposals, entries }
  }
  return compare
}
