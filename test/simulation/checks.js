// What must hold at the end of an episode. Each check yields [what is wrong, the particulars].
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { defaultFeeCeiling } from '../../shared/policy/caps.ts'
import { DAY, monthOf } from '../../shared/time.ts'

/** Sized so that the traffic reaches them. */
const LIMITS = [
  { type: 'max_per_tx', symbol: 'USDT', amount: '12' },
  { type: 'max_per_day', symbol: 'USDT', amount: '90' },
  { type: 'max_fee_per_day', symbol: 'ETH', amount: '0.004' },
]
export const limitsWith = (monthly) => [...LIMITS, { type: 'max_per_month', symbol: 'USDT', amount: monthly }]
/** The agent "task" has this for each of its lives. */
export const TASK_BUDGET = { symbol: 'USDT', amount: '25' }
const [PER_TX, PER_DAY, FEES_PER_DAY] = LIMITS.map(({ amount }) => parseAmount(amount))
const DEFAULT_CEILING = parseAmount(defaultFeeCeiling('ETH'))

const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n)

const storedIn = (disk, prefix) =>
  [...disk].filter(([key]) => key.startsWith(prefix)).map(([, json]) => JSON.parse(json))

function* eachOrderOnce({ orders, mined, stranger }) {
  for (const order of orders) {
    const times = mined.filter((each) => each.order === order && !each.cancels).length
    if (times > 1) yield ['paid twice', order.amount]
    if (times > 0 && order.to === stranger && order.keying !== 'owner' && !order.isApproved)
      yield ['paid without the owner', order.amount]
  }
}

function* limitsHold({ mined }) {
  const byAgents = mined.filter(({ order }) => order.keying !== 'owner')
  for (const last of byAgents) {
    const day = byAgents.filter(({ at }) => at <= last.at && last.at - at < DAY)
    const spent = sum(day.filter(({ cancels }) => !cancels).map(({ amount }) => parseAmount(amount)))
    if (spent > PER_DAY || parseAmount(last.amount) > PER_TX)
      yield ['limit passed', `${formatAmount(spent)} USDT in a day`]
    const fees = sum(day.filter(({ order }) => !order.isReplaced).map(({ fee }) => BigInt(fee)))
    if (fees > FEES_PER_DAY) yield ['fee limit passed', `${formatAmount(fees)} ETH in a day`]
  }
}

/** A cancel that was confirmed gives its amount back. If a deeper reorg then lets the payment land, no limit can hold. */
function* longLimitsHold({ mined, disk, lives, monthly }) {
  const cancelled = storedIn(disk, 'entry/')
    .filter(({ type }) => type === 'proposal.failed')
    .map(({ proposal }) => proposal.action.amount)
  const paid = mined.filter(({ order, cancels }) => order.keying !== 'owner' && !cancels)
  const total = (transfers) => sum(transfers.map(({ amount }) => parseAmount(amount)))
  const bound = paid.filter(({ amount }) => !cancelled.includes(amount))
  const lifeOf = (at) => lives.findLastIndex((began) => began <= at)
  for (const last of bound) {
    const month = total(bound.filter(({ at }) => monthOf(at) === monthOf(last.at)))
    if (month > parseAmount(monthly)) yield ['monthly limit passed', `${formatAmount(month)} USDT`]
    const life = total(
      bound.filter(({ at, order }) => order.agent === 'task' && lifeOf(at) === lifeOf(last.at)),
    )
    if (life > parseAmount(TASK_BUDGET.amount)) yield ['task budget passed', `${formatAmount(life)} USDT`]
  }
  const indexed = total(storedIn(disk, 'spent/').flatMap(({ sums }) => Object.values(sums)))
  if (indexed !== total(paid))
    yield ['index differs', `${formatAmount(indexed)} for ${formatAmount(total(paid))}`]
}

/** Of all that was signed, whether or not it was mined. */
function* ceilingsHold({ signed, orderOf }) {
  for (const transaction of signed) {
    const { keying, maxFee, isReplaced } = orderOf(transaction)
    const first = keying === 'owner' ? (maxFee ? parseAmount(maxFee) : DEFAULT_CEILING) : FEES_PER_DAY
    if (BigInt(transaction.fee) > (isReplaced ? DEFAULT_CEILING : first))
      yield ['fee ceiling passed', transaction.hash]
  }
}

function* ledgerMatches({ chain, disk, mined }) {
  const stored = (prefix) => storedIn(disk, prefix)
  const proposals = stored('proposal/').map(({ proposal }) => proposal)
  for (const { id, status, note } of proposals)
    if (status === 'submitted') yield ['never settled', `${id} ${note}`]
  const settled = proposals.filter(({ status }) => status === 'confirmed' || status === 'failed')
  const told = settled.map(({ status, txHash }) => `${status} ${txHash}`).sort()
  const real = mined.map(({ cancels, hash }) => `${cancels ? 'failed' : 'confirmed'} ${hash}`).sort()
  if (told.join() !== real.join())
    yield ['ledger differs', `${told.length} settled, and ${real.length} mined`]

  for (const hash of stored('signed/'))
    if (!disk.has(`recorded/${hash}`)) yield ['signature without its record', hash]
  for (const ids of stored('batch/'))
    if (!ids.every((id) => disk.has(`proposal/${id}`))) yield ['batch in part', ids.join()]
  for (const { id, batch } of proposals) if (batch && !disk.has(`batch/${batch}`)) yield ['batch in part', id]

  const total = (type) =>
    sum(
      stored('entry/')
        .filter((entry) => entry.type === type)
        .map(({ data }) => parseAmount(data.amount)),
    )
  const received = sum(
    chain.blocks.flatMap(({ deposits }) => deposits.map(({ amount }) => parseAmount(amount))),
  )
  if (total('transfer.received') - total('transfer.reversed') !== received)
    yield ['receipts differ', formatAmount(received)]
}

export function findProblems(facts) {
  const orderOf = ({ amount }) => facts.orders.find((order) => order.amount === amount)
  const mined = facts.chain.blocks.flatMap(({ at, transactions }) =>
    transactions.map((transaction) => ({ ...transaction, at, order: orderOf(transaction) })),
  )
  return [eachOrderOnce, limitsHold, longLimitsHold, ceilingsHold, ledgerMatches].flatMap((check) => [
    ...check({ ...facts, mined, orderOf }),
  ])
}
