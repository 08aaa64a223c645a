// `npm run -s sandbox`: `purser sandbox`, plus the parts that need development packages.
// Each file of parts/ and with/ exports a `Part` (see app/sandbox/sandbox.ts) as its default. Those of
// with/ are slower, and run only when --with names them.
import { readdirSync } from 'node:fs'
import { Command } from 'commander'
import { exitCodeOf, usage } from '../../app/cli/command.ts'
import { jsonLine, red, remark } from '../../app/cli/output.ts'
import { runSandbox, sandboxOptions } from '../../app/sandbox/run.ts'
import { errorBody } from '../../shared/errors.ts'
import { quote } from '../../shared/wording/text.ts'

const MAX_WALLETS = 16

function parsePeers(text) {
  if (/^\d+$/.test(text) && text >= 1 && text <= MAX_WALLETS) return Number(text)
  throw usage(`${quote(text)} is not a number of wallets.`, `Give a number from 1 to ${MAX_WALLETS}.`)
}

const partsIn = (folder) =>
  readdirSync(new URL(folder, import.meta.url))
    .filter((file) => file.endsWith('.js'))
    .map((file) => file.slice(0, -'.js'.length))
    .sort()

const OPTIONAL_PARTS = partsIn('with')

function parseWith(text, earlier) {
  const names = text.split(',').flatMap((name) => name.trim().toLowerCase() || [])
  const unknown = names.find((name) => !OPTIONAL_PARTS.includes(name))
  if (unknown === undefined) return [...earlier, ...names]
  throw usage(`The sandbox has no part named ${quote(unknown)}.`, `Use any of: ${OPTIONAL_PARTS.join(', ')}.`)
}

function loadParts(wanted) {
  const paths = [
    ...partsIn('parts').map((name) => `./parts/${name}.js`),
    ...OPTIONAL_PARTS.filter((name) => wanted.includes(name)).map((name) => `./with/${name}.js`),
  ]
  return Promise.all(paths.map(async (path) => (await import(path)).default))
}

const command = sandboxOptions(new Command('npm run -s sandbox --'))
  .option('--peers <number>', 'run this many wallets on the same chains', parsePeers, 1)
  .option('--with <parts>', `add slower parts, with commas: ${OPTIONAL_PARTS.join(', ')}`, parseWith, [])
  .option('--home <dir>', 'an empty folder for the first wallet')
  .option('--json', 'print one line of JSON when ready')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))

try {
  const options = command.parse().opts()
  await runSandbox(command, { parts: await loadParts(options.with), wallets: options.peers })
} catch (thrown) {
  const error = errorBody(thrown)
  if (process.argv.includes('--json')) process.stdout.write(jsonLine({ error }))
  else remark([[red('Error: '), error.message], error.hint])
  process.exitCode = exitCodeOf(error)
}
