import type { Command } from 'commander'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'
import { act } from '../../owner/actions.ts'
import { asOwner } from '../../owner/session.ts'
import { type Define, examples, homeOf } from '../command.ts'
import { withDaemon } from '../daemon.ts'
import { green, report, table, timeOf } from '../output.ts'
import { secretsOf } from '../secrets.ts'

async function run({ revoke }: { revoke?: string }, command: Command): Promise<void> {
  const home = homeOf(command)
  const { devices } = await withDaemon(home, ({ wallet }) => wallet('devices', {}))
  if (revoke === undefined) {
    const rows = devices.map(({ id, name, pairedAt, unlocks }) => [
      id,
      name,
      timeOf(pairedAt),
      unlocks ? 'yes' : 'no',
    ])
    const none = ['No device is paired. `purser pair` invites one.']
    return report(
      command,
      { devices },
      rows.length > 0 ? table(rows, ['ID', 'NAME', 'PAIRED', 'UNLOCKS']) : none,
    )
  }

  const device = devices.find(({ id }) => id === revoke.trim().toLowerCase())
  if (!device)
    throw new PurserError('not_found', `There is no device ${quote(revoke)}.`, 'See `purser devices`.')
  const keys = await secretsOf(command).owner()
  await asOwner(home, keys, (owner) => act(owner, { type: 'revoke-device', id: device.id })).catch(
    (cause) => {
      if (device.key !== keys.signing.publicKey.toString('hex') || !hasCode(cause, 'connection_lost'))
        throw cause
      const message = 'The server cut this device off before it answered, as it does on revoking one.'
      throw new PurserError(
        'connection_lost',
        message,
        'Make sure with `purser devices` on the server.',
        cause,
      )
    },
  )
  report(command, { revoked: device.id }, [green(`${quote(device.name)} is revoked and cut off.`)])
}

const define: Define = (command) => {
  command
    .option('--revoke <id>', 'end a pairing at once')
    .addHelpText('after', examples('devices', 'devices --revoke ID'))
    .action(run)
}
export default define
