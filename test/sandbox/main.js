// `npm run -s sandbox`: `purser sandbox`, plus the parts that need development packages.
// Each file of parts/ exports a `Part` (see app/sandbox/sandbox.ts) as its default.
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

async function loadParts() {
  const folder = new URL('parts/', import.meta.url)
  const files = readdirSync(folder).filter((file) => file.endsWith('.js'))
  return Promise.all(files.sort().map(async (file) => (await import(new URL(file, folder))).default))
}

const command = sandboxOptions(new Command('npm run -s sandbox --'))
  .option('--peers <number>', 'run this many wallets on the same chains', parsePeers, 1)
  .option('--home <dir>', 'an empty folder for the first wallet')
  .option('--json', 'print one line of JSON when ready')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))

try {
  await runSandbox(command.parse(), { parts: await loadParts(), wallets: command.opts().peers })
} catch (thrown) {
  const error = errorBody(thrown)
  if (command.opts().json) process.stdout.write(jsonLine({ error }))
  else remark([[red('Error: '), error.message], error.hint])
  process.exitCode = exitCodeOf(error)
}
