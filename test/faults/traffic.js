// Agents and an owner at work. Every order has an amount of its own, by which the chains' transfers name it.
import * as v from 'valibot'
import { approve, replace, spend } from '../../app/owner/actions.ts'
import { formatAmount } from '../../shared/money/amount.ts'
import { sleep } from '../../shared/time.ts'

/** What an order of one is, in each asset. */
export const UNIT = { USDT: 10n ** 18n, USDC: 10n ** 18n, ETH: 10n ** 15n, BTC: 10n ** 14n, SOL: 10n ** 16n }
/** The part of an amount that is the order's number. */
const STEP = { USDT: 10n ** 12n, USDC: 10n ** 12n, ETH: 10n ** 9n, BTC: 10n ** 10n, SOL: 10n ** 9n }
export const LARGEST_ORDER = 12

/** After these the outcome is unknown or nothing was done, so an agent tries again. */
const PASSING = [
  'bundler_overcharges',
  'bundler_refused',
  'bundler_unreachable',
  'bundler_wrong',
  'connection_lost',
  'locked',
  'chain_unreachable',
  'node_refused',
  'node_wrong',
  'overtaken',
  'store_unavailable',
]
const MAX_TRIES = 6

const BATCH = { weight: 4, tool: 'propose_batch' }

const keyOf = ({ amount, symbol }) => `${amount} ${symbol}`

export function createTraffic(world, kinds) {
  const dice = world.dice('traffic')
  const weightsOf = (some) => Object.fromEntries(some.map(([name, { weight }]) => [name, weight]))
  const weights = weightsOf([...Object.entries(kinds), ['batch', BATCH]])
  const partWeights = weightsOf(Object.entries(kinds).filter(([, { tool }]) => tool === 'propose_payment'))
  /** By amount and symbol. A batch is not among them, and each of its payments is. */
  const orders = new Map()
  const invoices = []
  /** The ids of the requests that the owner has approved, at the desk or on the phone. */
  const approved = new Set()
  const unanswered = new Set()
  /** Orders that no try has had an answer to. They get a last one in the calm. */
  const putOff = new Set()
  const scheduled = []
  // An approved fetch holds its amount for a day, unless the agent repeats it.
  const resumable = []
  let fetching = 0

  function invoice(name, kind, args) {
    const keying = dice.weighted(kind.keyings ?? { same: 3, none: 1, new: 1 })
    const order = {
      name,
      kind,
      serial: invoices.length,
      args,
      keying,
      tries: 0,
      calmErrors: 0,
      ids: new Set(),
    }
    invoices.push(order)
    return order
  }

  /** Payments of any kind, so that one batch spans chains and rails. One that needs approval holds up all. */
  function newBatch() {
    const parts = Array.from({ length: dice.between(2, 4) }, () => newOrder(dice.weighted(partWeights)))
    const [asks, onPhone] = ['asks', 'onPhone'].map((trait) => parts.some(({ kind }) => kind[trait]))
    const batch = invoice('batch', { ...BATCH, onPhone }, { payments: parts.map(({ args }) => args) })
    for (const part of parts)
      Object.assign(part, { name: 'payment in a batch', kind: { ...part.kind, asks, onPhone }, batch })
    return Object.assign(batch, { parts })
  }

  function newOrder(name = dice.weighted(weights)) {
    if (name === 'batch') return newBatch()
    const args = kinds[name].args()
    const [unit, step] = [UNIT[args.symbol], STEP[args.symbol]]
    args.amount = formatAmount(
      unit * BigInt(dice.between(1, LARGEST_ORDER)) + BigInt(invoices.length + 1) * step,
    )
    const order = Object.assign(invoice(name, kinds[name], args), args)
    if (orders.has(keyOf(order))) return newOrder(name)
    orders.set(keyOf(order), order)
    return order
  }

  function place(owner, { kind, serial, keying, tries, args }) {
    if (kind.byOwner) return spend(owner, { type: 'payment', ...args })
    const idempotencyKey = { same: `invoice ${serial}`, new: `invoice ${serial}, try ${tries}` }[keying]
    const grounds = { reason: `Invoice ${serial}`, confidence: 0.9, idempotencyKey }
    const call = (tool, given) => owner.daemon.tool(tool, given, v.any())
    return kind.place ? kind.place(call, args) : call(kind.tool, { ...args, ...grounds })
  }

  /** With no fault left, an error that should pass must pass. Otherwise a rail could be dead unnoticed. */
  async function tryAgainInCalm(order, { message }) {
    if (++order.calmErrors === MAX_TRIES) world.fail('fails with no fault', `${order.name}: ${message}`)
    await sleep(200)
    if (order.calmErrors < MAX_TRIES && !order.kind.byOwner) unanswered.add(order)
  }

  async function attempt(owner, order) {
    // On a test chain, a fast clock adds up to a day to an authorization, which would outlast the round.
    if (order.kind.repeatable && world.skew > 0) return
    if (order.tries++ > 0) world.count('retries')
    if (order.kind.repeatable) fetching++
    try {
      const proposal = await place(owner, order)
      if (proposal) order.ids.add(proposal.id)
      for (const [at, { id }] of proposal?.payments?.entries() ?? []) order.parts[at].ids.add(id)
      // The answer may be lost on its way to the model, too.
      if (dice.chance(0.8)) return
    } catch (error) {
      if (!PASSING.includes(error.code)) world.noteError(error)
      else if (!world.stormy) return await tryAgainInCalm(order, error)
    } finally {
      if (order.kind.repeatable) fetching--
    }
    // An owner looks at the ledger, and does not just send again.
    if (order.kind.byOwner) return
    if (order.tries < MAX_TRIES) unanswered.add(order)
    else if (world.stormy && order.ids.size === 0) putOff.add(order)
  }

  async function work(owner, order) {
    const impatient = !order.kind.byOwner && dice.chance(0.15)
    await Promise.all([attempt(owner, order), impatient && attempt(owner, order)])
  }

  /** A plan that takes many requests seldom gets through a storm at the first try. */
  async function insist(owner, order) {
    do await attempt(owner, order)
    while (order.ids.size === 0 && order.tries < MAX_TRIES / 2 && unanswered.delete(order))
  }

  function retry(owner) {
    const due = [...unanswered]
    unanswered.clear()
    return Promise.all(due.map((order) => work(owner, order)))
  }

  /** The owner denies what is shown as a repeat, and approves most other asks. */
  function approves(id, isRepeat) {
    if (isRepeat || dice.chance(0.15)) return false
    approved.add(id)
    return true
  }

  const orderOf = (money) => orders.get(keyOf(money))
  const askedFor = ({ action, rows }) => orderOf(action ?? rows[0].action)
  const isOnPhone = (shown) => askedFor(shown)?.kind.onPhone
  const listAsks = async ({ daemon }) => (await daemon.call('purser/approvals', {})).approvals

  const asksAtDesk = async (owner) => (await listAsks(owner)).filter((shown) => !isOnPhone(shown))

  async function answerAsks(owner) {
    const atTheDesk = await asksAtDesk(owner)
    await Promise.allSettled(
      atTheDesk.map((shown) => {
        const isRepeat = shown.violations.some(({ rule }) => rule === 'duplicate_window')
        if (!approves(shown.id, isRepeat)) return owner.daemon.call('purser/deny', { id: shown.id })
        if (askedFor(shown)?.kind.repeatable) resumable.push(askedFor(shown))
        return approve(owner, shown)
      }),
    )
  }

  async function meddle(owner) {
    const { proposals } = await owner.daemon.wallet('openProposals', {})
    if (proposals.length === 0) return
    await replace(owner, dice.pick(proposals).id, dice.pick(['speed-up', 'cancel']))
    world.count('speed-ups and cancels')
  }

  return {
    orders,
    orderOf,
    invoice: (serial) => invoices[serial],
    approved,
    approves,
    newOrder,
    /** What is still under way, and what waits for the phone. */
    async unfinished(owner) {
      const asks = (await listAsks(owner)).filter(isOnPhone)
      const { proposals } = await owner.daemon.wallet('openProposals', {})
      return [
        ...asks.map(({ id, summary }) => `${id}: ${summary}. It waits for the phone.`),
        ...proposals.map(({ id, action, note = '' }) => `${id}: ${action.summary}. ${note}`),
      ]
    },
    isFetching: () => fetching > 0,
    /** Has one of the round's lives place this order. */
    schedule: (order) => scheduled.push(order),
    /** One life's work: what is still unanswered, some new orders and the owner's answers, all at once. */
    burst: (owner, extraKind) =>
      Promise.allSettled([
        extraKind && insist(owner, newOrder(extraKind)),
        retry(owner),
        scheduled.length > 0 && dice.chance(0.3) && work(owner, scheduled.pop()),
        ...Array.from({ length: dice.between(2, 5) }, async () => {
          await sleep(dice.between(0, 60))
          await work(owner, newOrder())
        }),
        dice.chance(0.6) && answerAsks(owner),
        dice.chance(0.2) && meddle(owner),
      ]),
    async finish(owner) {
      for (const order of [...scheduled.splice(0), ...putOff]) unanswered.add(order)
      putOff.clear()
      while (unanswered.size > 0) await retry(owner)
      // An approval may be asked again, and a repeated fetch may be asked about.
      for (
        let answers = 0;
        answers === 0 || (answers < 10 && (await asksAtDesk(owner)).length > 0);
        answers++
      ) {
        await answerAsks(owner)
        for (const order of resumable.splice(0)) await attempt(owner, order)
        while (unanswered.size > 0) await retry(owner)
      }
      // A repeat may have taken up an earlier authorization. The wallet cancels only one that it has not signed.
      const { proposals } = await owner.daemon.wallet('openProposals', {})
      const fetches = proposals.filter(({ action }) => action.type === 'x402')
      await Promise.allSettled(fetches.map(({ id }) => replace(owner, id, 'cancel')))
    },
  }
}
