import type { Command } from 'commander'
import { walletExists } from '../../shared/store/vault-file.ts'
import { unpairingWarning } from '../../shared/wording/devices.ts'
import { ifRunning } from '../daemon/client.ts'
import { readVaultFile } from '../home/drafts.ts'
import { newKeys, type OwnerKeys } from '../owner/keys.ts'
import { needsBackup } from '../owner/phrase-backup.ts'
import { recordNewPassphrase } from '../owner/session.ts'
import { unlock } from '../owner/unlock.ts'
import { changePassphrase, createWallet, exportPhrase, recoverWallet } from '../owner/vault.ts'
import { backUp, proveBackup, showPhrase } from './backup.ts'
import { type Define, examples, globalsOf, homeOf } from './command.ts'
import { withDaemon } from './daemon.ts'
import { green, type Line, remark, report, yellow } from './output.ts'
import { confirm, isInteractive } from './prompt.ts'
import { secretsOf } from './secrets.ts'
import { unlockedLines } from './unlock.ts'

/** A change to the vault locks the wallet. One that was unlocked is opened again, for the time that it had left. */
async function changeVault(command: Command, keys: OwnerKeys, change: () => Promise<Line[]>): Promise<void> {
  const home = homeOf(command)
  const before = await ifRunning(home, ({ wallet }) => wallet('state', {}))
  const lines = await change()
  const seconds = before?.locksAt && Math.floor((before.locksAt - Date.now()) / 1000)
  if (!before || before.locked || (seconds !== undefined && seconds < 1))
    return report(command, { locked: true }, [
      ...lines,
      'The wallet is locked: open it with `purser unlock`.',
    ])
  const { unlocked } = await unlock(home, keys, { seconds })
  report(command, unlocked, [...lines, ...unlockedLines(unlocked)])
}

/** A device stands on the passphrase that paired it. */
async function agreeToUnpair(command: Command): Promise<void> {
  // A home that is too damaged to list them must still be recoverable.
  const owners = await withDaemon(homeOf(command), ({ wallet }) => wallet('devices', {})).catch(
    () => undefined,
  )
  const warning = unpairingWarning(owners?.devices)
  if (!warning) return
  remark([yellow(warning)])
  await confirm(command, 'Go on?')
}

async function create(options: { import?: true }, command: Command): Promise<void> {
  const home = homeOf(command)
  if (readVaultFile(home).recovery !== undefined) throw walletExists()
  const secrets = secretsOf(command, options.import ? 'all' : 1)
  const keys = await secrets.owner()
  await changeVault(command, keys, async () => {
    const add = (phrase?: string) => createWallet(home, keys, phrase)
    const { phrase } = await (options.import ? secrets.withPhrase(add) : add())
    return [green('The wallet is ready.'), ...(await backUp(command, phrase))]
  })
}

async function exportWallet(_options: object, command: Command): Promise<void> {
  const phrase = await exportPhrase(homeOf(command), await secretsOf(command).owner())
  if (!isInteractive(command) || globalsOf(command).json) return report(command, { phrase }, [phrase])
  await (needsBackup(homeOf(command)) ? proveBackup(command, phrase) : showPhrase(phrase))
}

async function passphrase(_options: object, command: Command): Promise<void> {
  const secrets = secretsOf(command, 2)
  const old = await secrets.owner()
  await agreeToUnpair(command)
  const keys = await newKeys(await secrets.newPassphrase())
  await changeVault(command, keys, async () => {
    await changePassphrase(homeOf(command), old, keys)
    await recordNewPassphrase(homeOf(command), keys)
    return [green('The passphrase is changed.'), 'A copy of the old vault.json still opens with the old one.']
  })
}

async function recover(_options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  readVaultFile(home)
  await agreeToUnpair(command)
  const secrets = secretsOf(command, 'all')
  const keys = await newKeys(await secrets.newPassphrase())
  await changeVault(command, keys, async () => {
    await secrets.withPhrase((phrase) => recoverWallet(home, phrase, keys))
    await recordNewPassphrase(home, keys)
    return [green('The new passphrase is set. The policy, budgets and ledger are as they were.')]
  })
}

const stdinHelp = (lines: string) => `\nWith --passphrase-stdin, ${lines}.`

const define: Define = (command) => {
  command.addHelpText('after', examples('wallet export', 'wallet recover'))
  command
    .command('create')
    .description('add a wallet to a home that has none')
    .option('--import', 'open one from its recovery phrase')
    .addHelpText('after', stdinHelp('line 1 is the passphrase and, for --import, line 2 the phrase'))
    .action(create)
  command.command('export').description('show the recovery phrase').action(exportWallet)
  command
    .command('passphrase')
    .description('change the passphrase')
    .addHelpText('after', stdinHelp('line 1 is the old passphrase and line 2 the new one'))
    .action(passphrase)
  command
    .command('recover')
    .description('set a new passphrase with the recovery phrase')
    .addHelpText('after', stdinHelp('line 1 is the new passphrase and line 2 the phrase'))
    .action(recover)
}
export default define
