import { Address, WalletState } from '../../shared/messages/wallet-api.ts'
import { locked, noWallet } from '../../shared/store/vault-file.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { asAgent } from './as-agent.ts'
import { type Define, examples } from './command.ts'
import { report, table } from './output.ts'
import { withAgentOptions } from './remote.ts'

async function chainNames(tool: DaemonCalls['tool']): Promise<string[]> {
  const state = await tool('agent_state', {}, WalletState)
  if (!state.hasWallet) throw noWallet()
  if (state.locked) throw locked()
  return state.chains.map(({ name }) => name)
}

const define: Define = (command) => {
  withAgentOptions(command)
    .argument('[chain]', 'only this chain')
    .addHelpText('after', examples('address', 'address plasma'))
    .action(async (chain?: string) => {
      const addresses = await asAgent(command, async (tool) => {
        const chains = chain === undefined ? await chainNames(tool) : [chain]
        return Promise.all(chains.map((name) => tool('wallet_address', { chain: name }, Address)))
      })
      const rows = addresses.map(({ chain, address }) => [chain, address])
      report(command, { ...addresses[0], addresses }, table(rows, ['CHAIN', 'ADDRESS']))
    })
}
export default define
