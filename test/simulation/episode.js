// One wallet's story: agents and an owner at work through crashes, reorgs, lost replies and clock jumps.

import { approvalOf } from '../../shared/messages/approval.ts'
import { formatAmount } from '../../shared/money/amount.ts'
import { compilePolicy } from '../../shared/policy/compile.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DAY, HOUR, MINUTE } from '../../shared/time.ts'
import { recordsOf, wholeOf } from '../../wallet/core/batches.ts'
import { footingOf } from '../../wallet/core/cases.ts'
import { createClock } from '../../wallet/core/clock.ts'
import { propose, proposeBatch, spendAsOwner } from '../../wallet/core/money-path.ts'
import { approve, deny } from '../../wallet/owner/approvals.ts'
import { replace } from '../../wallet/owner/replace.ts'
import { createDice } from '../faults/dice.js'
import { createChain, ORDINARY_FEE } from './chain.js'
import { findProblems, limitsWith, TASK_BUDGET } from './checks.js'
import { CHAIN, memoryPlugins, unreachable } from './family.js'
import { createTimeline, openStore } from './machine.js'
import { openWallet, PASSPHRASE } from './wallet.js'

const address = (n) => `0x${digestOf(n).slice(0, 40)}`
const [CONTACT, STRANGER] = [address(1), address(2)]
const policyWith = (monthly) => ({
  sealed: { version: 1, settings: { chains: [CHAIN] } },
  compiled: compilePolicy({
    limits: limitsWith(monthly),
    lists: { 'trusted-recipients': [{ address: CONTACT }] },
    sinks: [],
    rules: [],
  }),
})
/** Under the policy's `duplicate_window`. Past that, only the same key makes a retry safe. */
const RETRY_MS = 5 * MINUTE

export async function runEpisode(seed, crashes, count) {
  const dice = createDice(seed, 'simulation')
  // A monthly limit that is reached would hide other faults, so only some episodes have one. Most cross into February.
  const monthly = createDice(seed, 'month').chance(0.3) ? '110' : '400'
  const policy = policyWith(monthly)
  const timeline = createTimeline(Date.UTC(2027, 0, 30, 12))
  const chain = createChain(timeline, dice)
  const disk = new Map()
  const orders = []
  const signed = []
  /** When each life of the agent "task" began. */
  const lives = [0]
  let [skew, isStormy] = [0, true]

  function ask(read) {
    const fate = isStormy ? dice.weighted({ answered: 18, lost: 1, 'reply lost': 1 }) : 'answered'
    if (fate === 'reply lost') count('lost replies')
    return new Promise((resolve, reject) =>
      timeline.after(dice.between(1, 30), () => {
        const answer = fate === 'lost' ? undefined : read()
        return fate === 'answered' ? resolve(answer) : reject(unreachable())
      }),
    )
  }

  async function boot() {
    const bootedAt = timeline.now()
    const clock = createClock({
      now: () => timeline.now() + skew,
      elapsed: () => timeline.now() - bootedAt,
      after: timeline.after,
    })
    const store = openStore(disk, timeline, dice)
    // One answer in twenty suggests a fee that is a thousand times too high.
    const suggestedFee = () => chain.marketFee * (isStormy && dice.chance(0.05) ? 1000n : 1n)
    const wallet = await openWallet({
      clock,
      store,
      policy,
      budgetOf: (agent) => (agent === 'task' ? TASK_BUDGET : undefined),
      plugins: memoryPlugins({ chain, ask, suggestedFee, onSigned: (each) => signed.push(each) }),
    })
    for (const { wake } of wallet.tracker.followersOn(CHAIN.chainId)) wake(0)
    return wallet
  }

  /** Each order has an amount of its own, by which the chain's transfers name it. */
  function newOrder() {
    const amount = formatAmount(
      BigInt(dice.between(1, 12)) * 10n ** 18n + BigInt(orders.length + 1) * 10n ** 12n,
    )
    const keying = dice.weighted({ same: 3, none: 1, new: 1, owner: 1 })
    const order = { amount, keying, to: dice.chance(0.2) ? STRANGER : CONTACT, at: timeline.now(), tries: 0 }
    order.agent = dice.chance(0.3) ? 'task' : 'agent'
    if (keying === 'owner' && dice.chance(0.5)) order.maxFee = formatAmount(3n * ORDINARY_FEE)
    orders.push(order)
    return order
  }

  function newBatch() {
    const keying = dice.pick(['same', 'none', 'new'])
    const batch = Array.from({ length: dice.between(2, 3) }, newOrder)
    for (const order of batch)
      Object.assign(order, { keying, batch, agent: batch[0].agent, maxFee: undefined })
    return batch[0]
  }

  const requestOf = ({ amount, to }) => ({ type: 'payment', chain: CHAIN.name, symbol: 'USDT', amount, to })

  function place(wallet, chosen) {
    const order = chosen.batch?.[0] ?? chosen
    const { amount, keying, maxFee, batch } = order
    const request = requestOf(order)
    order.tries++
    if (keying === 'owner') return spendAsOwner(wallet, request, { maxFee }, PASSPHRASE)
    const idempotencyKey = { same: amount, new: `${amount} ${order.tries}` }[keying]
    const asker = { agent: order.agent, reason: 'An invoice' }
    if (!batch) return propose(wallet, { ...asker, request, idempotencyKey })
    const jobs = batch.map((each) => ({
      intent: wallet.plugins.parse(wallet, requestOf(each)),
      asker,
      footing: footingOf(wallet, asker),
    }))
    return proposeBatch(wallet, jobs, idempotencyKey)
  }

  function retry(wallet) {
    const order = dice.pick(orders.slice(-12))
    if (
      !order ||
      order.keying === 'owner' ||
      (order.keying !== 'same' && timeline.now() - order.at > RETRY_MS)
    )
      return undefined
    count('retries')
    return place(wallet, order)
  }

  const orderOf = ({ action }) => orders.find(({ amount }) => amount === action.amount)
  const openAs = (wallet, status) =>
    [...wallet.proposals.open.values()]
      .map(({ proposal }) => proposal)
      .filter((each) => each.status === status)

  /** The owner denies what is shown as a repeat, and approves most other asks. */
  async function answer(wallet, proposal = dice.pick(openAs(wallet, 'pending_approval'))) {
    if (!proposal) return undefined
    const id = proposal.batch ?? proposal.id
    const rows = (await recordsOf(wallet, id)).filter((each) => each.proposal.status === 'pending_approval')
    if (rows.length === 0) return undefined
    const shown = wholeOf(rows)
    if (shown.violations.some(({ rule }) => rule === 'duplicate_window') || dice.chance(0.15))
      return deny(wallet, id)
    const leaveOut = rows.length > 1 && dice.chance(0.3) ? [rows[0].proposal.id] : []
    for (const row of rows.slice(leaveOut.length)) orderOf(row.proposal).isApproved = true
    return approve(wallet, { id, shown: digestOf(approvalOf(shown)), leaveOut }, PASSPHRASE)
  }

  function meddle(wallet, proposal = dice.pick(openAs(wallet, 'submitted'))) {
    if (!proposal) return undefined
    orderOf(proposal).isReplaced = true
    return replace(wallet, proposal.id, dice.pick(['speed-up', 'cancel']), {}, PASSPHRASE)
  }

  const EVENTS = {
    order: [6, (wallet) => place(wallet, newOrder())],
    batches: [2, (wallet) => place(wallet, newBatch())],
    retry: [6, retry],
    answer: [4, (wallet) => answer(wallet)],
    meddle: [1, (wallet) => meddle(wallet)],
    block: [12, () => chain.mine(dice.chance(0.2))],
    deposit: [1, () => chain.deposit(`${dice.between(1, 99)}`)],
    reorgs: [2, () => chain.reorg(dice.between(1, 5))],
    'dropped pools': [1, chain.dropPool],
    fees: [
      2,
      () =>
        Object.assign(chain, {
          marketFee: ORDINARY_FEE * dice.pick([1n, 1n, 2n, 8n]),
          floorFee: ORDINARY_FEE * dice.pick([0n, 0n, 2n]),
        }),
    ],
    'clock jumps': [1, () => (skew = dice.between(-72, 72) * dice.pick([HOUR, DAY]))],
  }
  const weights = Object.fromEntries(Object.entries(EVENTS).map(([name, [weight]]) => [name, weight]))

  /** Refusals are the wallet at work. Any other error is a fault of its own. */
  const errors = []
  const attempt = async (job) => {
    try {
      await job()
    } catch (error) {
      if (error.name !== 'PurserError' || error.code === 'no_grant') errors.push(['error', error.stack])
    }
  }

  /** A life with every fault lifted, in which all that is open ends. */
  async function calm() {
    ;[isStormy, skew] = [false, 0]
    Object.assign(chain, { marketFee: ORDINARY_FEE, floorFee: 0n })
    const wallet = await boot()
    for (let quiet = 0, blocks = 0; quiet < 8 && blocks < 100; blocks++) {
      await timeline.run(500)
      chain.mine()
      for (const proposal of openAs(wallet, 'pending_approval')) attempt(() => answer(wallet, proposal))
      quiet = wallet.proposals.open.size === 0 ? quiet + 1 : 0
    }
    if (dice.chance(0.4)) {
      wallet.proposals.beginLife('task')
      lives.push(timeline.now() + 1)
    }
    await timeline.run(500)
    timeline.crash()
    chain.finalize()
    isStormy = true
  }

  for (let crash = 1; crash <= crashes; crash++) {
    const wallet = await boot()
    for (let step = dice.between(1, 5); step > 0; step--) {
      const name = dice.weighted(weights)
      count(name)
      attempt(() => EVENTS[name][1](wallet))
      await timeline.run(dice.between(0, 70))
    }
    timeline.crash()
    count('crashes')
    if (crash % 25 > 0 && crash < crashes) continue
    await calm()
    await timeline.run(dice.between(HOUR, DAY))
    chain.mine()
    chain.finalize()
  }
  count('payments', chain.count())
  return [...errors, ...findProblems({ chain, disk, orders, signed, lives, monthly, stranger: STRANGER })]
}
