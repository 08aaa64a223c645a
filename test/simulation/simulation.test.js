import test from 'brittle'
import { SEED } from '../support/seed.js'
import { SAFEGUARDS, simulate } from './simulate.js'

test.configure({ timeout: 600_000 })

test('through 10,000 crashes nothing is paid twice, and no limit or fee ceiling is passed', async (t) => {
  const startedAt = performance.now()
  const { counts, problems, episode } = await simulate({ seed: SEED, crashes: 10_000 })
  t.comment(`${((performance.now() - startedAt) / 1000).toFixed(1)} s: ${JSON.stringify(counts)}`)
  t.alike(problems.slice(0, 3), [], `seed ${SEED}, episode ${episode}`)
  t.is(counts.crashes, 10_000)
  for (const name of ['payments', 'batches', 'retries', 'reorgs', 'lost replies', 'clock jumps'])
    t.ok(counts[name] > 500, name)
})

for (const [without, [expected]] of Object.entries(SAFEGUARDS)) {
  test(`the simulation fails without ${without}`, async (t) => {
    const { problems } = await simulate({ seed: SEED, crashes: 10_000, without })
    t.ok(
      problems.some(([what]) => what === expected),
      expected,
    )
  })
}
