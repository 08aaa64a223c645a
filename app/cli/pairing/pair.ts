import { type Command, Option } from 'commander'
import { quote } from '../../../shared/wording/text.ts'
import { decodeInvite } from '../../features/pairing/handshake.ts'
import { openInvite } from '../../features/pairing/invite.ts'
import { joinInvite, refuseOwnWallet } from '../../features/pairing/join.ts'
import { forgetServer, refuseOnDevice } from '../../features/pairing/paired.ts'
import { newKeys } from '../../owner/keys.ts'
import { type Define, examples, homeOf, usage } from '../command.ts'
import { bold, green, remark, report, timeOf, yellow } from '../output.ts'
import { confirm, isInteractive, saysYes } from '../prompt.ts'
import { secretsOf } from '../secrets.ts'

/** Whoever reads the home can pose as the locked server, so the owner has to say that no agent does. */
async function mayUnlock(dir: string, command: Command): Promise<boolean> {
  if (!isInteractive(command)) return false
  remark([
    '',
    yellow(
      `An agent that can read ${dir} could pose as this server, and get the wallet's keys when the device unlocks it.`,
    ),
    'Say yes only if your agents run as another user or on another machine.',
  ])
  return saysYes('May the device unlock the wallet?')
}

async function invite(unlock: boolean | undefined, command: Command): Promise<void> {
  const home = homeOf(command)
  refuseOnDevice(home, 'invite another')
  const { invite: text, expiresAt, joined, close } = await openInvite(home, await secretsOf(command).owner())
  try {
    report(command, { invite: text, expiresAt }, [
      `On the other device, before ${timeOf(expiresAt)}, run:`,
      '',
      `  purser pair --join ${text}`,
      '',
      'Or paste the invite into its app. It serves one device. Waiting…',
    ])
    const { name, code, accept } = await joined
    report(command, { name, code }, ['', [`${quote(name)} asks to be paired. The code is `, bold(code), '.']])
    await confirm(command, 'Does your device show the same code?')
    const device = await accept({ unlocks: unlock ?? (await mayUnlock(home.dir, command)) })
    report(command, { device }, [
      green(`Paired as ${device.id}. It can now approve, send and change the policy.`),
      device.unlocks
        ? yellow(`It can unlock too, which is safe only while no agent can read ${home.dir}.`)
        : 'It cannot unlock the wallet. If no agent can read this home, `purser pair --unlock` allows that.',
    ])
  } finally {
    await close()
  }
}

async function join(text: string, name: string | undefined, command: Command): Promise<void> {
  const home = homeOf(command)
  refuseOwnWallet(home)
  decodeInvite(text)
  if (isInteractive(command)) remark(["Choose a passphrase for this device. It need not be the wallet's."])
  const keys = await newKeys(await secretsOf(command).newPassphrase())
  const { code, accept, close } = await joinInvite(home, text, keys, name)
  try {
    report(command, { code }, [['The code is ', bold(code), '. Confirm it on the server too.']])
    await confirm(command, 'Does the server show the same code?')
    await accept()
    report(command, { paired: true }, [green("Paired. Purser's commands and app here now reach the server.")])
  } finally {
    await close()
  }
}

async function forget(command: Command): Promise<void> {
  await confirm(command, "Delete this device's keys? It will need a new invite to reach the wallet.")
  forgetServer(homeOf(command))
  report(command, { paired: false }, [
    green('The server is forgotten.'),
    'If it still lists this device, revoke that there with `purser devices --revoke ID`.',
  ])
}

const define: Define = (command) => {
  command
    .option('--join <invite>', 'on the device: the invite that the server printed')
    .option(
      '--unlock',
      "on the server: let the device unlock too; safe only if no agent can read the wallet's home",
    )
    .option('--name <name>', "with --join: what to call this device (default: the machine's name)")
    .addOption(new Option('--forget', 'on the device: delete its keys').conflicts(['join', 'unlock', 'name']))
    .addHelpText('after', examples('pair', 'pair --unlock', 'pair --join INVITE --name Laptop'))
    .action((options: { join?: string; name?: string; unlock?: boolean; forget?: true }) => {
      if (options.forget) return forget(command)
      if (options.join !== undefined && options.unlock)
        throw usage('The server decides who may unlock.', 'Give --unlock there.')
      if (options.join !== undefined) return join(options.join, options.name, command)
      if (options.name !== undefined) throw usage('A device names itself.', 'Give --name with --join.')
      return invite(options.unlock, command)
    })
}
export default define
