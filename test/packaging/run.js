// npm run packaging -- [--node 20,22,24] [--from tarball,git]
// Installs the package outside the checkout, as a user would, and uses it. It needs the npm registry.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs, promisify } from 'node:util'
import { built, VERSION } from '../../app/home/install.ts'
import { startChain } from '../support/chain.js'
import { configFor, eventually, PASSPHRASE, policyWith, ROOMY, recipient } from '../support/purser.js'
import { importsOf } from './imports.js'

const { values } = parseArgs({
  options: {
    node: { type: 'string', default: '20,22,24' },
    from: { type: 'string', default: 'tarball,git' },
  },
})
const checkout = built('..')
const scratch = mkdtempSync(join(tmpdir(), 'purser-packaging-'))

// What `npm run` sets would carry the checkout's own settings into the installs.
const userEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)),
)

function run(command, args, { input = '', cwd = scratch, env = userEnv } = {}) {
  const running = promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })
  running.child.stdin.on('error', () => {}).end(input)
  return running
}

/** The folder of a `node` of this major version. */
async function nodeFolder(major) {
  if (process.versions.node.startsWith(`${major}.`)) return join(process.execPath, '..')
  const prefix = join(scratch, `node-${major}`)
  await run('npm', [
    'install',
    '--prefix',
    prefix,
    '--ignore-scripts',
    `node-${process.platform}-${process.arch}@${major}`,
  ])
  return join(prefix, 'node_modules', `node-${process.platform}-${process.arch}`, 'bin')
}

const SOURCES = {
  async tarball() {
    const { stdout } = await run('npm', ['pack', '--json', '--pack-destination', scratch], { cwd: checkout })
    const [{ filename, size }] = JSON.parse(stdout)
    console.log(`The tarball has ${(size / 1e6).toFixed(1)} MB`)
    return join(scratch, filename)
  },
  git: () => `git+${pathToFileURL(checkout)}`,
}

function megabytesIn(dir) {
  const sizes = readdirSync(dir, { recursive: true }).map((path) => lstatSync(join(dir, path)).size)
  return Math.round(sizes.reduce((total, size) => total + size) / 1e6)
}

/** Pays once from the command, and twice from a program: over the socket and over HTTP. */
async function pay(purser, program, home) {
  const chain = await startChain()
  const withSecret = (...args) => purser([...args, '--json', '--passphrase-stdin'], `${PASSPHRASE}\n`)
  mkdirSync(home)
  writeFileSync(join(home, 'config.json'), JSON.stringify(configFor([chain])))
  writeFileSync(join(home, 'policy.yaml'), policyWith(ROOMY))
  try {
    const { address } = JSON.parse(await withSecret('init'))
    await chain.fund(address, { USDT: '100', ETH: '1' })
    await withSecret('start')
    await purser(['pay', '5', 'USDT', '--to', recipient(0), '--chain', 'ethereum'])
    await eventually(async () => (await chain.balanceOf(recipient(0), 'USDT')) === '5')
    const { url } = JSON.parse(await purser(['status', '--json']))
    await program([url, recipient(1)], { AGENT_TOKEN: (await purser(['token'])).trim() })
    assert.equal(await chain.balanceOf(recipient(1), 'USDT'), '5')
    await purser(['ledger', 'verify'])
  } finally {
    await purser(['stop']).finally(chain.stop)
  }
}

/** A payment loads only some of the workers' packages. A peer that is missing would show with the others. */
async function loadOnBare(installed) {
  const script = join(installed, 'load.js')
  const imports = await importsOf(join(installed, 'dist', 'workers'))
  writeFileSync(script, imports.map((path) => `import '${path}'\n`).join(''))
  await run(createRequire(script)(`bare-runtime-${process.platform}-${process.arch}`).bare, [script])
}

async function installAndUse(source, node) {
  const prefix = mkdtempSync(join(scratch, 'user-'))
  // npm cannot build a git package in a global install: it passes --global on to the install inside the clone.
  const [flags, modules, bin] = source.startsWith('git+')
    ? [[], 'node_modules', 'node_modules/.bin']
    : [['--global', '--prefix', prefix], 'lib/node_modules', 'bin']
  const env = { ...userEnv, PATH: [node, join(prefix, bin), userEnv.PATH].join(delimiter) }
  writeFileSync(join(prefix, 'package.json'), '{}')
  const startedAt = Date.now()
  const { stdout, stderr } = await run('npm', ['install', ...flags, source], { env, cwd: prefix })
  const seconds = Math.round((Date.now() - startedAt) / 1000)
  assert.doesNotMatch(stderr, /EBADENGINE/)
  assert(existsSync(join(prefix, bin, 'purser')), 'The command is installed')
  const figures = `${/\d+ packages/.exec(stdout)}, ${megabytesIn(prefix)} MB, installed in ${seconds} s`

  const home = join(prefix, 'home')
  const asUser = { ...env, HOME: prefix, PURSER_HOME: home }
  const purser = async (args, input) => (await run('purser', args, { env: asUser, input })).stdout
  // Beside node_modules, where the package's name is found as it is in a project.
  const script = join(prefix, modules, '..', 'program.mjs')
  copyFileSync(new URL('program.js', import.meta.url), script)
  const program = (args, more) => run('node', [script, ...args], { env: { ...asUser, ...more } })
  assert.equal((await purser(['--version'])).trim(), VERSION)
  await purser(['demo', '--approve'])
  await pay(purser, program, home)
  assert(existsSync(join(prefix, modules, 'purser-wallet/dist/client.d.ts')), 'The client has its types')
  await loadOnBare(join(prefix, modules, 'purser-wallet'))
  rmSync(prefix, { recursive: true })
  return `the demo, a payment and the client library ran; ${figures}`
}

try {
  const sources = []
  for (const name of values.from.split(',')) sources.push([name, await SOURCES[name]()])
  for (const major of values.node.split(',')) {
    const node = await nodeFolder(major)
    const { stdout: version } = await run(join(node, 'node'), ['--version'])
    for (const [name, source] of sources) {
      const result = await installAndUse(source, node).catch((error) => {
        process.exitCode = 1
        return `FAILED ${error.message}${error.stdout ?? ''}`
      })
      console.log(`Node ${version.trim()}, ${name}: ${result}`)
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
