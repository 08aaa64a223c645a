import { readFileSync } from 'node:fs'
import { formatAmount } from '../../shared/money/amount.ts'
import { HOUR, MINUTE, sleep, within } from '../../shared/time.ts'
import { NTFY } from '../phone/relays.js'
import { policyFor } from '../support/bitcoin.js'
import { BITCOIND } from '../support/bitcoind.js'
import { createHome } from '../support/purser.js'
import { startBitcoinRail } from './bitcoin.js'
import { copyBuild } from './build.js'
import { createComparison, RECEIPT_MISSING } from './compare.js'
import { launch, launchingAhead } from './daemon.js'
import { createDice } from './dice.js'
import { moveToSmallDisk } from './disk.js'
import { startEvm } from './evm.js'
import { startGasless } from './gasless.js'
import { live } from './life.js'
import { startMarketplace } from './market.js'
import { startPhone } from './phone.js'
import { startReserve } from './reserve.js'
import { startSolanaRail } from './solana.js'
import { createTraffic, LARGEST_ORDER, UNIT } from './traffic.js'
import { startX402 } from './x402.js'

/** Each starts its chains or peers, and gives its kinds of spend, its weather and its record of what moved. */
const QUICK_RAILS = [
  startEvm,
  startX402,
  startReserve,
  startMarketplace,
  ...(BITCOIND ? [startBitcoinRail] : []),
]
/** These lengthen each life, so the short run does without them. */
const SLOW_RAILS = [startSolanaRail, startGasless, ...(NTFY ? [startPhone] : [])]

/** So a day always spans two rounds, and never three. */
const BETWEEN_ROUNDS = 13 * HOUR
const KILLS_PER_ROUND = 25
const DAEMONS_AHEAD = 3
const RECEIPT_SECONDS = 15
/** How many calm blocks may pass with nothing settling before what is open counts as stuck. */
const PATIENCE_BLOCKS = 300

/** Sized so that two rounds of traffic reach the daily limits. */
function limitsFor(kills, symbols) {
  const limit = (type, symbol, units) => ({
    type,
    symbol,
    amount: formatAmount(UNIT[symbol] * BigInt(units)),
  })
  return [
    limit('max_per_tx', 'USDT', LARGEST_ORDER),
    limit('max_per_recipient_per_day', 'USDT', 3 * kills + LARGEST_ORDER),
    ...symbols.map((symbol) => limit('max_per_day', symbol, ({ USDT: 24, USDC: 10 }[symbol] ?? 5) * kills)),
  ]
}

async function createWorld(t, { seed, without, perRound, quick }) {
  const world = {
    t,
    perRound,
    counts: {},
    errors: {},
    problems: [],
    stormy: false,
    passed: 0,
    skew: 0,
    startMs: 500,
    passing() {},
    dice: (name) => createDice(seed, name),
    count(name) {
      world.counts[name] = (world.counts[name] ?? 0) + 1
    },
    noteError({ code, message }) {
      world.errors[code] = message
    },
    fail: (what, particulars) => world.problems.push([what, particulars]),
    build: copyBuild(t, without),
    rails: [],
  }
  for (const start of [...QUICK_RAILS, ...(quick ? [] : SLOW_RAILS)]) world.rails.push(await start(world))
  const merged = (part) => Object.assign({}, ...world.rails.map(part))

  const limits = limitsFor(perRound, [
    ...new Set(['USDT', 'ETH', ...world.rails.flatMap(({ symbols = [] }) => symbols)]),
  ])
  const policy = policyFor(
    [
      ...limits.map(({ type, symbol, amount }) => `type: ${type}, symbol: ${symbol}, amount: ${amount}`),
      'type: max_unvouched_per_day, symbol: USDT, amount: 100000',
      'type: duplicate_window, seconds: 36000',
      ...world.rails.flatMap((rail) => rail.limits ?? []),
    ],
    world.rails.flatMap((rail) => rail.trusted ?? []),
  )
  const names = Object.keys(merged((rail) => rail.config.chains))
  const chains = Object.fromEntries(names.map((name) => [name, merged((rail) => rail.config.chains?.[name])]))
  const config = { ...merged((rail) => rail.config), chains }
  const { home, keys, address } = await createHome(t, { config, policy })
  const disk = moveToSmallDisk(t, home)
  Object.assign(world, { config, disk, home: disk.home, keys, address })
  world.launch = launchingAhead(world, quick ? 0 : DAEMONS_AHEAD)
  t.teardown(() => world.end?.(), { order: -1 })
  for (const rail of world.rails) await rail.open?.()

  world.traffic = createTraffic(
    world,
    merged((rail) => rail.kinds),
  )
  world.compare = createComparison({ rails: world.rails, traffic: world.traffic, limits })
  return world
}

/** Sets the machine's clock so far from the true time. */
function skewClock(world, ms) {
  world.skew = ms
  world.build.setClockOffset(world.passed + ms)
}

async function jumpClock(world, dice) {
  await sleep(dice.between(0, world.startMs + 500))
  const hours = dice.between(-72, 72)
  // No x402 fetch starts under a fast clock (see traffic.js), so one that is under way gets a slow one.
  skewClock(world, (world.traffic.isFetching() ? -Math.abs(hours) : hours) * HOUR)
  world.count('clock jumps')
}

/** Moves the true time on, for the chains and the machine alike. */
async function passTime(world, ms) {
  for (const rail of world.rails) await rail.passTime?.(ms)
  world.passed += ms
  skewClock(world, 0)
}

async function calmBlock(world) {
  for (const rail of world.rails) await rail.calm?.()
}

/** A purchase waits for its draw to be mined, so the chains go on while the agents finish. */
async function finishOrders(world, owner) {
  const finished = world.traffic.finish(owner).then(() => true)
  do await calmBlock(world)
  while (!(await within(200, finished)))
  await calmBlock(world)
}

async function drain(world, owner) {
  let open = []
  for (let idle = 0, quiet = 0; quiet < 5 && idle < PATIENCE_BLOCKS; idle++) {
    await calmBlock(world)
    await sleep(100)
    const unfinished = await world.traffic.unfinished(owner)
    if (unfinished.length < open.length) idle = 0
    open = unfinished
    quiet = open.length === 0 ? quiet + 1 : 0
  }
  for (const each of open) world.fail('never settled', each)
}

/** One life of the daemon with every fault lifted. */
async function inCalm(world, job) {
  const { ready, end } = launch(world)
  world.end = end
  await ready.then(job).catch((error) => world.fail('fails with no fault', error.message))
  await end()
}

async function prepareRound(world, owner, round) {
  for (const rail of world.rails) await rail.prepare?.(owner, round)
}

/** After a reorg the wallet needs a few seconds without a kill before it enters more receipts. */
async function compareOnceRead(world, daemon, round, isLast) {
  for (let seconds = 0; ; seconds++) {
    const result = await world.compare(daemon, round, isLast)
    const isBehind = result.problems.some(([what]) => what === RECEIPT_MISSING)
    if (!isBehind || seconds === RECEIPT_SECONDS) return result
    await calmBlock(world)
    await sleep(1000)
  }
}

/** Lets all that is open end, and compares. */
async function settleUp(world, owner, round, isLast) {
  const { daemon } = owner
  await finishOrders(world, owner)
  // Long enough for an unused authorization to expire.
  await passTime(world, 6 * MINUTE)
  await drain(world, owner)

  const { frozenReason } = await daemon.wallet('state', {})
  if (frozenReason) world.fail('false freeze', frozenReason)
  const { problems, ...facts } = await compareOnceRead(world, daemon, round, isLast)
  world.problems.push(...problems)
  const { ok, problem } = isLast ? await daemon.call('purser/verify', {}) : { ok: true }
  if (!ok) world.fail('ledger does not verify', problem)
  return facts
}

/**
 * Stops after the first round with a problem. `without` names a safeguard to remove from the wallet, and
 * `quick` leaves out the slow rails.
 */
export async function runFaults(t, { seed, kills, without, quick = false, onRound = () => {} }) {
  const perRound = Math.min(KILLS_PER_ROUND, Math.ceil(kills / 2))
  const world = await createWorld(t, { seed, without, perRound, quick })
  const [dice, clockDice] = [world.dice('lives'), world.dice('clock')]
  const { problems, counts, errors } = world
  let done = 0
  let facts = { transfers: [], proposals: new Map(), entries: [] }

  await inCalm(world, (owner) => prepareRound(world, owner, 0))
  for (let round = 0; done < kills && problems.length === 0; round++) {
    world.stormy = true
    for (const last = Math.min(kills, done + perRound); done < last && problems.length === 0; done++) {
      await Promise.all([live(world, dice), dice.chance(0.15) && jumpClock(world, clockDice)])
    }
    world.stormy = false
    skewClock(world, 0)
    await calmBlock(world)
    await inCalm(world, async (owner) => {
      facts = await settleUp(world, owner, round, done === kills)
      onRound({ round, kills: done, ...facts })
      if (done === kills) return
      await passTime(world, BETWEEN_ROUNDS)
      await prepareRound(world, owner, round + 1)
    })
  }
  return { kills: done, problems, counts, errors, ...facts, log: readFileSync(world.home.log, 'utf8') }
}
