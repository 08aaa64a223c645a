import { existsSync } from 'node:fs'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { ifRunning } from '../daemon/client.ts'
import { type Define, homeOf } from './command.ts'
import { report } from './output.ts'

const define: Define = (command) => {
  command.action(async () => {
    const home = homeOf(command)
    const answer = await ifRunning(home, ({ wallet }) => wallet('lock', {}))
    // With a mistyped home, "Locked" would leave the real wallet open.
    if (!answer && !existsSync(home.vault)) throw notInitialized()
    report(command, { locked: true }, [
      'Locked. Agents can spend nothing from the wallet until `purser unlock`.',
    ])
  })
}
export default define
