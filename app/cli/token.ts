import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { refuseOnDevice } from '../features/pairing/paired.ts'
import { agentToken, rotateToken } from '../home/token.ts'
import { type Define, examples, homeOf } from './command.ts'
import { report } from './output.ts'

async function rotate(command: Command): Promise<string> {
  const [{ secretsOf }, { reloadDaemon }] = await Promise.all([
    import('./secrets.ts'),
    import('../daemon/client.ts'),
  ])
  await secretsOf(command).owner()
  const token = rotateToken(homeOf(command))
  await reloadDaemon(homeOf(command))
  return token
}

const define: Define = (command) => {
  command
    .option('--rotate', 'replace it, so that the old one stops working')
    .addHelpText('after', examples('token', 'token --rotate'))
    .action(async (options: { rotate?: true }) => {
      const home = homeOf(command)
      refuseOnDevice(home, "give the agent's token")
      if (!existsSync(home.dir)) throw notInitialized()
      const token = options.rotate ? await rotate(command) : agentToken(home)
      report(command, { token }, [token])
    })
}
export default define
