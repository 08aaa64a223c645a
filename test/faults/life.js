// One life of the daemon: from its start to a kill.
import { MINUTE, sleep, within } from '../../shared/time.ts'
import { killNow } from './daemon.js'

// Moments are counted in RPC requests rather than milliseconds, so that a slow machine meets the same ones.
const MOMENTS = { starting: 1, 'at a broadcast': 3, 'at a request': 5, 'after the answers': 1, aimed: 2 }
const DISKS = { sound: 16, 'full from the start': 1, 'filling up': 1, 'torn write': 2 }
const WEATHER_EVERY_MS = 80
/** How long a life outlasts its answers. An aimed kill waits for a slower rail, whose work comes after them. */
const LINGER_MS = { usual: 300, aimed: 2000 }

/**
 * Resolves inside the node's handling of the nth request that fits, before the chain has it or just after.
 * `world.passing` names where a request sends money or the owner's word, if it does.
 */
function nthRequest(world, n, fits, then) {
  let left = n
  return new Promise((resolve) => {
    world.passing = (sentTo) => {
      if (fits(sentTo) && --left === 0) resolve(then(sentTo))
    }
  })
}

async function storm(world, isOver) {
  do {
    for (const rail of world.rails) await rail.storm?.()
    await sleep(WEATHER_EVERY_MS)
  } while (!isOver())
}

async function workUntilKilled(world, dice, owner, { moment, disk, end }) {
  const { pids } = owner
  const victim = dice.pick(['daemon', 'isolate', 'both'])
  let killed = false
  function kill(sentTo) {
    if (killed) return
    if (sentTo) world.count(`kills at a send to ${sentTo}`)
    killed = true
    if (victim === 'both') end()
    else killNow(victim === 'daemon' ? pids.daemon : pids.wallet)
    world.count(`kills of ${victim === 'both' ? victim : `the ${victim}`}`)
  }

  if (disk === 'filling up' && world.disk.fill(dice.between(0, 2) * 4096)) world.count('full disks')
  if (disk === 'torn write' && world.disk.tearWrite(pids.wallet, dice.between(1, 30_000)))
    world.count('torn writes')

  const weather = storm(world, () => killed)
  const aim = moment === 'aimed' ? dice.pick(world.rails.filter(({ sendsTo }) => sendsTo)) : undefined
  const burst = world.traffic.burst(owner, aim && dice.pick(Object.keys(aim.kinds)))
  const lag = dice.between(0, 15)
  const due = {
    'at a broadcast': () => nthRequest(world, dice.between(1, 6), Boolean, kill),
    aimed: () => nthRequest(world, dice.between(1, 2), (sentTo) => sentTo === aim?.sendsTo, kill),
    'at a request': () =>
      nthRequest(
        world,
        dice.between(4, 25 * Object.keys(world.config.chains).length),
        () => true,
        () => sleep(lag),
      ),
    'after the answers': () => burst,
  }[moment]()
  await Promise.race([due, burst.then(() => sleep(aim ? LINGER_MS.aimed : LINGER_MS.usual))])
  kill()
  world.passing = () => {}
  await weather
  // The survivor has to cope: a daemon starts a locked isolate, and an isolate ends by itself.
  if (!(await within(2 * MINUTE, burst))) world.fail('call never answered', `after a kill of ${victim}`)
}

export async function live(world, dice) {
  const [moment, disk] = [dice.weighted(MOMENTS), dice.weighted(DISKS)]
  const full = disk === 'full from the start' && world.disk.fill(dice.between(0, 64) * 4096)
  if (full) world.count('full disks')

  const startedAt = performance.now()
  const { ready, end } = world.launch()
  world.end = end
  const starting = within(2 * MINUTE, ready)
    .then((owner) => owner ?? Promise.reject(new Error('The unlock hangs.')))
    .catch((error) => {
      if (!full && world.end === end) world.fail('does not start', error.message)
    })
  const owner = await (moment === 'starting'
    ? within((world.startMs * dice.between(30, 100)) / 100, starting)
    : starting)

  if (owner) {
    world.startMs = performance.now() - startedAt
    if (owner.unlocked.frozen) world.fail('false freeze', owner.unlocked.frozenReason)
  }
  if (owner && moment !== 'starting') await workUntilKilled(world, dice, owner, { moment, disk, end })
  else world.count('kills during a start')
  world.end = undefined
  await end()
  if (disk !== 'sound') world.disk.free()
  for (const rail of world.rails) await rail.whileDown?.()
}
