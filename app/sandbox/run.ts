import { statSync } from 'node:fs'
import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { quote } from '../../shared/wording/text.ts'
import { type Define, examples, globalsOf, usage } from '../cli/command.ts'
import { bold, dim, fields, indent, type Line, report, table } from '../cli/output.ts'
import { readText } from '../home/home.ts'
import { type Description, type SandboxOptions, withSandbox } from './sandbox.ts'
import { seller } from './seller.ts'
import type { SandboxWallet } from './wallet.ts'

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text)
  throw usage(`${quote(text)} is not a port.`, 'Give a number up to 65535, or 0 for any free port.')
}

function readPolicy(path: string): string {
  const text = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : readText(path)
  if (text === undefined) {
    throw new PurserError(
      'invalid_policy',
      `There is no policy file at ${quote(path, 300)}.`,
      'Check the path.',
    )
  }
  // A mistake shows before anything is started.
  parsePolicy(text, KNOWN_CHAINS)
  return text
}

function walletLines({ home, url, agentToken, passphrase, address }: SandboxWallet): Line[] {
  const lines = fields([
    ['Home', home],
    ['Address', address],
    ['Passphrase', passphrase],
    ['URL', url],
    ['Agent token', agentToken],
  ])
  return ['', ...indent(lines)]
}

function descriptionLines(description: Description): Line[] {
  const { chains, peers = [], home, x402 } = description
  const rows = Object.entries(chains).map(([name, { rpc, tokens }]) => [
    name,
    rpc,
    Object.keys(tokens).join(' '),
  ])
  return [
    [bold('The sandbox is running.'), ' Its money is not real: never send real funds to its address.'],
    ...[description, ...peers].flatMap(walletLines),
    '',
    ...indent(table(rows, ['Chain', 'Node', 'Tokens'])),
    '',
    'In another terminal:',
    `  purser balance --home ${JSON.stringify(home)}`,
    ...(x402 ? [`  purser fetch ${x402.url} --home ${JSON.stringify(home)}`] : []),
    '',
    dim('Ctrl-C stops it all.'),
  ]
}

export function sandboxOptions(command: Command): Command {
  return command
    .option('--policy <file>', 'start with this policy instead of the everyday template')
    .option('--port <number>', 'the HTTP port; 0 picks a free one', parsePort, 3420)
}

/** Runs a sandbox until a signal ends it. */
export async function runSandbox(
  command: Command,
  more?: Pick<SandboxOptions, 'parts' | 'wallets'>,
): Promise<void> {
  const { policy, port } = command.opts<{ policy?: string; port: number }>()
  const options = {
    ...more,
    parts: [seller, ...(more?.parts ?? [])],
    home: globalsOf(command).home || process.env.PURSER_HOME,
    policy: policy === undefined ? TEMPLATES.everyday : readPolicy(policy),
    port,
  }
  await withSandbox(options, ({ description }) => {
    report(command, description, descriptionLines(description))
    return new Promise(() => {})
  })
}

const define: Define = (command) => {
  sandboxOptions(command)
    .addHelpText('after', examples('sandbox', 'sandbox --json --port 0 --policy policy.yaml'))
    .action(() => runSandbox(command))
}
export default define
