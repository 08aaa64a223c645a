// Runs test files, each in its own process, and adds up their results.
// Usage: node test/run.js [--tier main|programs|quick] [PART-OF-A-PATH…]
// Parts choose among the files of every tier. TEST_JOBS fixes how many run at once, and TEST_TOTALS names a
// file in which several runs add up their counts.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { bare } from './support/bare.js'
import { bundle } from './support/bundle.js'
import { isLong, TIERS } from './tiers.js'

const FILE_TIMEOUT_MS = 900_000
const BUNDLES = 'node_modules/.cache/purser'
const { TEST_JOBS, TEST_TOTALS } = process.env
const { values, positionals: parts } = parseArgs({
  options: { tier: { type: 'string' } },
  allowPositionals: true,
})
const isInTier = values.tier === undefined ? () => true : TIERS[values.tier]
if (!isInTier) throw new Error(`The tiers are: ${Object.keys(TIERS).join(', ')}`)

const files = readdirSync('test', { recursive: true })
  .map((file) => `test/${file.replaceAll(sep, '/')}`)
  .filter((file) => file.endsWith('.test.js'))
  .filter((file) => (parts.length > 0 ? parts.some((part) => file.includes(part)) : isInTier(file)))
  .sort()
  .sort((a, b) => isLong(b) - isLong(a))

const totals =
  TEST_TOTALS && existsSync(TEST_TOTALS)
    ? JSON.parse(readFileSync(TEST_TOTALS, 'utf8'))
    : { passed: 0, failed: 0, skipped: 0 }

async function onNode(file) {
  mkdirSync(BUNDLES, { recursive: true })
  const folder = mkdtempSync(`${BUNDLES}/test-`)
  try {
    const program = await bundle(file, folder)
    await run(file, process.execPath, [
      '--enable-source-maps',
      '--import',
      './test/support/patience.js',
      program,
    ])
  } catch (error) {
    totals.failed++
    console.log(`${error.message}\nFAIL ${file}`)
  } finally {
    rmSync(folder, { recursive: true })
  }
}

// Shared code runs on both runtimes, the isolate's and the workers' on Bare, and the rest on Node.
const runs = files.flatMap((file) => {
  const both = [() => onNode(file), () => run(`${file} (Bare)`, bare, [file])]
  if (file.startsWith('test/shared/') && !file.endsWith('.node.test.js')) return both
  return /^test\/(wallet|workers)\//.test(file) ? both[1] : both[0]
})

async function run(title, command, args) {
  const started = Date.now()
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], timeout: FILE_TIMEOUT_MS })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))
  const closed = once(child, 'close')
  const [code] = await once(child, 'exit')
  // A test that throws skips its teardown, and what it leaves running may hold the pipes open.
  await Promise.race([closed, sleep(2000, undefined, { ref: false })])
  for (const stream of [child.stdout, child.stderr]) stream.destroy()

  const ok = output.match(/^ok .*/gm) ?? []
  const skipped = ok.filter((line) => / # SKIP/.test(line))
  const broken = code !== 0 || ok.length === 0
  const failed = output.match(/^not ok /gm)?.length ?? Number(broken)
  totals.passed += ok.length - skipped.length
  totals.skipped += skipped.length
  totals.failed += failed

  if (failed > 0) console.log(output.replace(/^ +ok .*\n/gm, ''))
  const seconds = ((Date.now() - started) / 1000).toFixed(1)
  console.log(`${failed > 0 ? 'FAIL' : 'ok  '} ${title} (${ok.length - skipped.length} tests, ${seconds} s)`)
  for (const line of skipped) console.log(`     skipped: ${line.replace(/^ok \d+ - /, '')}`)
}

const idleMs = () => cpus().reduce((total, { times }) => total + times.idle, 0)

/** Whether half a core stands idle for the next second. */
async function hasRoom() {
  const before = idleMs()
  await sleep(1000)
  return idleMs() - before > 500
}

// Many files spend their time waiting for a timeout. One file runs for each core, and more only on idle ones.
const least = Number(TEST_JOBS ?? availableParallelism())
const most = TEST_JOBS ? least : 3 * least
const running = new Set()
while (runs.length > 0) {
  const mayStart =
    running.size < least || ((await Promise.race([hasRoom(), ...running])) && running.size < most)
  if (!mayStart) continue
  const job = runs
    .shift()()
    .finally(() => running.delete(job))
  running.add(job)
}
await Promise.all(running)

if (TEST_TOTALS) writeFileSync(TEST_TOTALS, JSON.stringify(totals))
const skipped = totals.skipped > 0 ? `, ${totals.skipped} skipped` : ''
console.log(`${totals.passed} passed, ${totals.failed} failed${skipped}`)
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0
