// Runs the real core against a family in memory. It runs a bundle, so that a safeguard can be cut out of the copy.
import { readFileSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'

const CRASHES_PER_EPISODE = 100

/** What can be taken out, to show that the simulation notices: the problem, then each file, its text and the replacement. */
export const SAFEGUARDS = {
  'idempotency keys': ['paid twice', ['repeats.ts', 'if (line === undefined) return run()', 'return run()']],
  'the twin check': ['paid twice', ['repeats.ts', 'if (effects.length === 0) return []', 'return []']],
  'budgets that outlast a crash': [
    'limit passed',
    ['proposals.ts', 'budget.set(id, charge, earlier)', 'if (!earlier) budget.set(id, charge)'],
  ],
  'the task budget': ['task budget passed', ['judge.ts', 'checkBudget(budget, action, agent, total)', '[]']],
  'months that a block bears out': [
    'monthly limit passed',
    ['long-totals.ts', 'const from = provenMonth()', 'const from = monthOf(clock.now())'],
  ],
  'the sync before a broadcast': [
    'ledger differs',
    ['money-path.ts', 'await wallet.store.commit()', ''],
    ['sending.ts', 'await wallet.store.commit()', ''],
  ],
  'one write for a signature and its record': [
    'signature without its record',
    ['signing.ts', 'wallet.store.together(', '((job) => job())('],
  ],
  'the fee ceiling': ['fee ceiling passed', ['judge.ts', 'checkCeiling(action.fee, ceiling)', '[]']],
  'the watch for reorgs': [
    'receipts differ',
    ['reorg-watch.ts', '(await rail.check?.(anchors)) ?? []', '[]'],
  ],
}

/** Ids and nonces come from a counter, so that a seed gives the same run each time. */
const COUNTING_RANDOM = `let count = 0
export default { randomBytes(length) { const bytes = Buffer.alloc(length); bytes.writeUInt32BE(count++); return bytes } }`

/** The core's few limits on real time would keep the process alive after each machine that crashed. */
const UNREFERENCED_TIMERS = 'const setTimeout = (...args) => globalThis.setTimeout(...args).unref()'

async function load(without) {
  const [, ...edits] = SAFEGUARDS[without] ?? []
  const edit = ({ path }) => {
    let contents = readFileSync(path, 'utf8')
    for (const [file, text, replacement] of edits.filter(([file]) => path === resolve('wallet/core', file))) {
      if (!contents.includes(text)) throw new Error(`${file} no longer has "${text}"`)
      contents = contents.replaceAll(text, replacement)
    }
    return { contents, loader: 'ts' }
  }
  const plugin = {
    name: 'simulation',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^hypercore-crypto$/ }, ({ path }) => ({ path, namespace: 'seeded' }))
      onLoad({ filter: /./, namespace: 'seeded' }, () => ({ contents: COUNTING_RANDOM }))
      onLoad({ filter: /wallet.core.[\w-]+\.ts$/ }, edit)
    },
  }
  const outfile = resolve(
    `node_modules/.cache/purser/simulation-${process.pid}-${Object.keys(SAFEGUARDS).indexOf(without)}.mjs`,
  )
  const options = { bundle: true, format: 'esm', platform: 'node', packages: 'external', logLevel: 'error' }
  await build({
    ...options,
    entryPoints: ['test/simulation/episode.js'],
    outfile,
    plugins: [plugin],
    banner: { js: UNREFERENCED_TIMERS },
  })
  return import(pathToFileURL(outfile)).finally(() => rmSync(outfile))
}

/** Stops at the first episode that has a problem, or without a safeguard at the first that has its problem. */
export async function simulate({ seed, crashes, without }) {
  const { runEpisode } = await load(without)
  const counts = {}
  const count = (name, more = 1) => {
    counts[name] = (counts[name] ?? 0) + more
  }
  for (let episode = 0; episode * CRASHES_PER_EPISODE < crashes; episode++) {
    const problems = await runEpisode(`${seed}/${episode}`, CRASHES_PER_EPISODE, count)
    if (problems.some(([what]) => !without || what === SAFEGUARDS[without][0]))
      return { counts, problems, episode }
  }
  return { counts, problems: [] }
}
