// The suite runs a copy of the build, so that shipped code has no hook and a rebuild does not disturb a long run.
import { execFileSync } from 'node:child_process'
import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'
import { built } from '../../app/home/install.ts'

/** What can be taken out of the copy, to show that the suite notices: the file, its text, and the replacement. */
export const SAFEGUARDS = {
  repeats: [['wallet/core/repeats.ts', 'if (line === undefined) return run()', 'return run()']],
  budget: [
    ['wallet/core/proposals.ts', 'budget.set(id, charge, earlier)', 'if (!earlier) budget.set(id, charge)'],
  ],
  resend: [['wallet/core/tracker.ts', 'push(wallet, rail, sighting)', 'false']],
}

/** A write past the limit on a file's size then fails as on a full disk, where the signal would end the process. */
const SURVIVE_SIZE_LIMIT = `import Signal from 'bare-signals'
const tooLarge = new Signal('SIGXFSZ')
tooLarge.start()
tooLarge.unref()`

function removeSafeguard(dir, name) {
  for (const folder of ['wallet', 'workers', 'shared'])
    cpSync(built('..', folder), join(dir, folder), { recursive: true })
  for (const [path, text, replacement] of SAFEGUARDS[name]) {
    const source = readFileSync(join(dir, path), 'utf8')
    if (!source.includes(text)) throw new Error(`${path} no longer has "${text}"`)
    writeFileSync(join(dir, path), source.replaceAll(text, replacement))
  }
  execFileSync(process.execPath, [built('..', 'scripts', 'build', 'workers.js')], {
    cwd: dir,
    stdio: 'ignore',
  })
}

/** Puts a file in an entry point's place that moves the clock, and then runs it. */
function moveClock(entry, fs, offsetFile, { before = '', after = '' } = {}) {
  const real = entry.replace(/\.js$/, '-real.js')
  renameSync(entry, real)
  writeFileSync(
    entry,
    `import fs from '${fs}'
const realNow = Date.now
Date.now = () => realNow() + Number(fs.readFileSync(${JSON.stringify(offsetFile)}, 'utf8'))
${before}
await import('./${real.split(/[\\/]/).at(-1)}')
${after}`,
  )
}

/** The parts that an isolate loads only once it needs them. */
const LAZY =
  /^(open-wallet|unlocked|evm|bitcoin|solana|account|gasless|channel|spending|transaction|browser)-/

/** Lets a daemon with `--early` load its code, and its isolate's, ahead of its turn. Returns what each entry adds. */
function loadEarly(dist) {
  const entryPoints = [fileURLToPath(new URL('early.js', import.meta.url))]
  buildSync({ entryPoints, outdir: dist, bundle: true, platform: 'node', format: 'esm' })
  const parts = readdirSync(join(dist, 'workers')).filter((name) => LAZY.test(name))
  return {
    daemon: `if (process.argv.includes('--early')) await import('./early.js')`,
    isolate: `import os from 'bare-os'
if (os.getEnv('LOAD_EARLY')) for (const name of ${JSON.stringify(parts)}) {
  const { openEvmSigner, openBitcoinSigner, openSolanaSigner } = await import('./' + name)
  // The first key of each curve builds its tables.
  await (openEvmSigner ?? openBitcoinSigner ?? openSolanaSigner)?.(Buffer.alloc(64, 1), 'regtest')
}`,
  }
}

export function copyBuild(t, without) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-build-'))
  t.teardown(() => rmSync(dir, { recursive: true }), { order: 1 })
  cpSync(built(), join(dir, 'dist'), { recursive: true })
  cpSync(built('..', 'package.json'), join(dir, 'package.json'))
  symlinkSync(built('..', 'node_modules'), join(dir, 'node_modules'), 'junction')
  if (without) removeSafeguard(dir, without)

  const offsetFile = join(dir, 'clock-offset')
  const daemon = join(dir, 'dist', 'daemon.js')
  const early = loadEarly(join(dir, 'dist'))
  moveClock(daemon, 'node:fs', offsetFile, { before: early.daemon })
  moveClock(join(dir, 'dist', 'workers', 'swarm.js'), 'bare-fs', offsetFile)
  moveClock(join(dir, 'dist', 'workers', 'wallet.js'), 'bare-fs', offsetFile, {
    before: SURVIVE_SIZE_LIMIT,
    after: early.isolate,
  })

  function setClockOffset(ms) {
    writeFileSync(`${offsetFile}.new`, String(ms))
    renameSync(`${offsetFile}.new`, offsetFile)
  }
  setClockOffset(0)
  return { daemon, setClockOffset }
}
