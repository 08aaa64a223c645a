// A short run of the fault suite. `npm run faults` makes longer ones.
import test from 'brittle'
import { runFaults } from './suite.js'

test.configure({ timeout: 280_000 })

test('through kills and faults nothing is paid twice, no limit is passed and the ledger matches the chains', async (t) => {
  const { kills, problems, transfers } = await runFaults(t, { seed: 1, kills: 14, quick: true })
  t.alike(problems, [])
  t.is(kills, 14)
  t.ok(transfers.filter(({ out }) => out).length >= 10, 'money moved')
})

test('the suite fails a wallet that forgets its budget when it restarts', async (t) => {
  const { problems } = await runFaults(t, { seed: 1, kills: 6, without: 'budget', quick: true })
  t.ok(problems.some(([what]) => what === 'budget refilled'))
})
