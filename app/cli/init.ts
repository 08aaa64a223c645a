import { existsSync } from 'node:fs'
import { type Command, Option } from 'commander'
import { parse } from 'jsonc-parser'
import { parseConfig, walletSettingsOf } from '../../shared/config/config.ts'
import type { Mode } from '../../shared/config/gate.ts'
import { FAUCETS } from '../../shared/config/network.ts'
import { describeChanges } from '../../shared/policy/diff.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { warningsOf } from '../../shared/policy/warnings.ts'
import { field } from '../../shared/schema.ts'
import { alreadyInitialized } from '../../shared/store/vault-file.ts'
import { refuseOnDevice } from '../features/pairing/paired.ts'
import { readConfig } from '../home/drafts.ts'
import { type Home, readText, usualFolder } from '../home/home.ts'
import { newKeys } from '../owner/keys.ts'
import { setConfigKey } from '../owner/settings.ts'
import { firstDraft, initHome, newConfig } from '../owner/vault.ts'
import { backUp } from './backup.ts'
import { changeLines, warningLines } from './change-list.ts'
import { type Define, examples, homeOf } from './command.ts'
import { networkOf, showMark } from './network.ts'
import { dim, fields, green, indent, report, table } from './output.ts'
import { confirm, preview } from './prompt.ts'
import { secretsOf } from './secrets.ts'

interface Options {
  import?: true
  observe?: true
  wallet: boolean
  template: keyof typeof TEMPLATES
}

/** Files that are in the home already get sealed, and anyone could have put them there. */
async function reviewDrafts(command: Command, text: string, testnet: boolean): Promise<void> {
  const home = homeOf(command)
  const settings = walletSettingsOf(parseConfig(newConfig(testnet)))
  const template = { text, settings, policy: parsePolicy(text, settings.chains) }
  const draft = await firstDraft(home, readText(home.policy) ?? text, testnet)
  const changes = describeChanges(template, draft)
  if (changes.length === 0) return
  preview(command, [
    `The files that are already in ${home.dir} differ from the template:`,
    ...changeLines(changes),
    ...warningLines(warningsOf(draft)),
  ])
  await confirm(command, 'Keep and seal them?')
}

/** A config.json that was there already keeps the mode that it states. */
async function settleMode(home: Home, observe?: true): Promise<Mode> {
  const { mode } = readConfig(home.config)
  if (!observe && field(parse(readText(home.config) ?? ''), 'mode') !== undefined) return mode
  const wanted = observe ? 'observe' : 'enforce'
  await setConfigKey(home, 'mode', wanted)
  return wanted
}

async function init(options: Options, command: Command): Promise<void> {
  const home = homeOf(command)
  refuseOnDevice(home, 'hold a wallet')
  if (existsSync(home.vault)) throw alreadyInitialized()
  const secrets = secretsOf(command, options.import ? 'all' : 1)
  const { wallet, template } = options
  const testnet = networkOf(command) === 'testnet'
  await reviewDrafts(command, TEMPLATES[template], testnet)

  const keys = await newKeys(await secrets.newPassphrase())
  const create = (phrase?: string) => initHome(home, keys, { template, wallet, phrase, testnet })
  const { address, phrase } = await (options.import ? secrets.withPhrase(create) : create())
  const mode = await settleMode(home, options.observe)
  showMark(command, testnet ? 'testnet' : undefined)
  const reminder = await backUp(command, phrase)

  const next = wallet
    ? [
        ['purser unlock', 'lets agents propose payments'],
        ['purser connect', 'adds the wallet to your MCP clients'],
        ['purser policy apply', 'seals your edits to the limits and recipients'],
      ]
    : [['purser protect', "shows how the gate would guard your clients' servers"]]
  const faucets = testnet && wallet ? FAUCETS : undefined
  // In any other place, the home is found as it was for this command.
  const flag = testnet && home.dir === usualFolder('testnet') ? ' --network testnet' : ''
  const paths = { home: home.dir, config: home.config, policy: home.policy }
  report(command, { ...paths, address, mode, policyVersion: 1, faucets }, [
    green(wallet ? 'The wallet is ready, and its policy is sealed.' : 'The home is ready, without a wallet.'),
    ...indent(
      fields([
        ['Config', home.config],
        ['Policy', home.policy],
        ['Gate', mode === 'enforce' ? 'enforce' : "observe: records other servers' calls and stops none"],
        ['EVM address', address],
      ]),
    ),
    ...reminder,
    ...(faucets
      ? [
          '',
          dim('Faucets'),
          ...indent(table(faucets.map(({ symbol, chain, url }) => [`${symbol} on ${chain}`, url]))),
        ]
      : []),
    '',
    dim('Next'),
    ...indent(table(next.map(([step, effect = '']) => [`${step}${flag}`, effect]))),
  ])
}

const define: Define = (command) => {
  command
    .addOption(new Option('--import', 'open a wallet from its recovery phrase').conflicts('wallet'))
    .option('--no-wallet', 'set up only the gate')
    .option('--observe', "have the gate record other servers' calls and stop none")
    .addOption(
      new Option('--template <name>', 'the first policy').choices(Object.keys(TEMPLATES)).default('everyday'),
    )
    .addHelpText(
      'after',
      '\nWith --passphrase-stdin, line 1 is the passphrase and, for --import, line 2 the phrase.',
    )
    .addHelpText(
      'after',
      examples('init', 'init --network testnet', 'init --template strict', 'init --import'),
    )
    .action(init)
}
export default define
