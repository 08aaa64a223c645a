import { resolve } from 'node:path'
import { refuseOnDevice } from '../../features/pairing/paired.ts'
import { BACKUP_SUFFIX, backUp } from '../../owner/backup/backup.ts'
import { type Define, examples, homeOf } from '../command.ts'
import { count, green, report } from '../output.ts'
import { secretsOf } from '../secrets.ts'

const define: Define = (command) => {
  command
    .argument('[file]', 'where to write it (default: a dated name in this folder)')
    .addHelpText('after', examples('backup', `backup /media/usb/wallet${BACKUP_SUFFIX}`))
    .action(async (given?: string) => {
      const home = homeOf(command)
      refuseOnDevice(home, "back up the server's home")
      const file = resolve(
        given ?? `${new Date().toISOString().slice(0, 19).replaceAll(':', '-')}${BACKUP_SUFFIX}`,
      )
      const { entries } = await backUp(home, await secretsOf(command).owner(), file)
      report(command, { file, entries }, [
        green(`Wrote ${file}, with ${count(entries, 'ledger entry', 'ledger entries')}.`),
        "It opens with today's passphrase, also after you change that. Keep it off this machine.",
      ])
    })
}
export default define
