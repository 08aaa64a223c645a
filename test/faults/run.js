// npm run faults -- [--seed N] [--kills N] [--without SAFEGUARD]
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { SAFEGUARDS } from './build.js'
import { runFaults } from './suite.js'

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    kills: { type: 'string', default: '100' },
    without: { type: 'string' },
  },
})
const { seed, without } = values
const kills = Number(values.kills)
if (!Number.isInteger(kills) || kills < 1 || (without && !Object.hasOwn(SAFEGUARDS, without))) {
  console.error(`--kills takes a whole number, and --without one of ${Object.keys(SAFEGUARDS).join(', ')}.`)
  process.exit(2)
}

const teardowns = []
const t = { teardown: (undo, { order = 0 } = {}) => teardowns.push({ undo, order }) }
async function tearDown() {
  for (const { undo } of teardowns.splice(0).sort((a, b) => a.order - b.order)) await undo()
}
let interrupted = false
function interrupt() {
  interrupted = true
  tearDown().finally(() => process.exit(1))
}
process.on('SIGINT', interrupt).on('SIGTERM', interrupt)

const startedAt = Date.now()
const seconds = () => Math.round((Date.now() - startedAt) / 1000)

function print(title, counts) {
  const parts = Object.entries(counts).map(([name, count]) => `${name} ${count}`)
  console.log(`${title}: ${parts.sort().join(', ')}`)
}

function tally(names) {
  const counts = {}
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1
  return counts
}

function report({ kills, problems, counts, errors, transfers, proposals, entries, log }) {
  const all = [...proposals.values()]
  print('Faults', counts)
  print('Proposals', tally(all.map(({ status }) => status)))
  print('Refused by', tally(all.flatMap(({ violations: [first] }) => first?.rule ?? [])))
  const done = transfers.filter(({ out, order }) => order && out === (order.kind.leaves ?? true))
  print('On the chains', tally(done.map(({ order }) => order.name)))
  for (const [code, message] of Object.entries(errors)) console.log(`An agent met ${code}: ${message}`)
  for (const [what, particulars] of problems.slice(0, 20)) console.log(`PROBLEM ${what}: ${particulars}`)
  console.log(`Seed ${seed}: ${kills} kills in ${seconds()} s, ${problems.length} problems`)
  if (problems.length === 0) return

  const dir = mkdtempSync(join(tmpdir(), 'purser-faults-'))
  writeFileSync(join(dir, 'ledger.jsonl'), entries.map((entry) => JSON.stringify(entry)).join('\n'))
  writeFileSync(join(dir, 'daemon.log'), log)
  console.log(`The ledger and the daemon's log are in ${dir}`)
  process.exitCode = 1
}

const onRound = ({ round, kills, proposals }) =>
  console.log(`Round ${round + 1}: ${kills} kills, ${proposals.size} proposals, ${seconds()} s`)

// An interruption ends the daemon, which the suite would take for a problem.
await runFaults(t, { seed, kills, without, onRound })
  .then((result) => interrupted || report(result))
  .finally(tearDown)
