// Activity's reads, on a new home and on one with a long ledger, in alternation.
import { DAY } from '../../shared/time.ts'
import { ENTRIES, newAndLarge } from './homes.js'
import { benchmark, median, report, timed } from './measure.js'

const PAGE = 41
const ROUNDS = 21

async function pageOf(home, query) {
  const { request } = (await home.daemon()).link
  let before
  for (let wanted = PAGE; wanted > 0; ) {
    const { rows, next } = await request('gate/activity', { ...query, limit: wanted, before })
    if (next === undefined) return
    wanted -= rows.length
    before = next
  }
}

await benchmark(async (t) => {
  const homes = await newAndLarge(t)
  // These entries were written past the daemon, as if by an earlier release, so nothing has indexed them yet.
  const seconds = (await timed(() => pageOf(homes[1], { text: 'nowhere' }))) / 1000
  console.log(`The first search indexes all ${ENTRIES} entries, once: ${seconds.toFixed(1)} s`)
  for (const home of homes) {
    await home.unlock()
    home.recent = await home.outcome(await home.pay('0.77'))
  }
  const queries = {
    'the first page': () => ({}),
    'a word that no entry has': () => ({ text: 'nowhere' }),
    'the start of a hash': ({ recent }) => ({ text: recent.txHash.slice(0, 10) }),
    'a day without entries': () => ({ since: Date.now() - 2 * DAY, until: Date.now() - DAY }),
  }
  for (const [what, queryOf] of Object.entries(queries)) {
    const runs = homes.map(() => [])
    for (let round = 0; round < ROUNDS; round++) {
      for (const [at, home] of homes.entries()) runs[at].push(await timed(() => pageOf(home, queryOf(home))))
    }
    const [small, large] = runs.map(median)
    report(`Activity, ${what}, ms`, `against ${small.toFixed(1)} ms on a new home`, large, { atMost: 200 })
  }
})
