import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import type { ProvedAddresses } from '../../shared/messages/receiving-api.ts'
import { Address, WalletState } from '../../shared/messages/wallet-api.ts'
import { locked, noWallet } from '../../shared/store/vault-file.ts'
import { BY_INVOICE } from '../../shared/wording/address.ts'
import { quote } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import type { OwnerKeys } from '../owner/keys.ts'
import { asAgent } from './as-agent.ts'
import { type Define, examples, exitCodeOf, homeOf } from './command.ts'
import { type Line, report, table, yellow } from './output.ts'
import { keysToProve, proofLines, verifyOption } from './proof.ts'
import { withAgentOptions } from './remote.ts'

async function chainNames(tool: DaemonCalls['tool']): Promise<string[]> {
  const state = await tool('agent_state', {}, WalletState)
  if (!state.hasWallet) throw noWallet()
  if (state.locked) throw locked()
  return state.chains.map(({ name }) => name)
}

const NOT_PROVED =
  'Not proved: this is what answers on the socket, where an agent could put a false address. Before a deposit, run `purser address --verify`.'

type Addresses = ProvedAddresses['addresses']

const addressTable = (addresses: Addresses): Line[] =>
  table(
    addresses.map(({ chain, address }) => [chain, address || BY_INVOICE]),
    ['CHAIN', 'ADDRESS'],
  )

async function showClaimed(command: Command, chain?: string): Promise<void> {
  const addresses = await asAgent(command, async (tool) => {
    const chains = chain === undefined ? await chainNames(tool) : [chain]
    return Promise.all(chains.map((name) => tool('wallet_address', { chain: name }, Address)))
  })
  const lines = [...addressTable(addresses), '', yellow(NOT_PROVED)]
  report(command, { ...addresses[0], addresses, verified: false }, lines)
}

async function showProved(command: Command, keys: OwnerKeys, chain?: string): Promise<void> {
  const { proveAddresses } = await import('../owner/addresses.ts')
  const { addresses: all, contradicted } = await proveAddresses(homeOf(command), keys)
  const addresses = all.filter((each) => chain === undefined || each.chain === chain.trim().toLowerCase())
  if (chain !== undefined && addresses.length === 0) {
    const hint = `Use one of: ${all.map((each) => each.chain).join(', ')}.`
    throw new PurserError('unknown_chain', `The wallet has no chain ${quote(chain)}.`, hint)
  }
  const lines = [...addressTable(addresses), '', ...proofLines(contradicted)]
  report(command, { ...addresses[0], addresses, verified: true, contradicted }, lines)
  if (contradicted) process.exitCode = exitCodeOf({ code: 'verification_failed' })
}

const define: Define = (command) => {
  withAgentOptions(command)
    .argument('[chain]', 'only this chain')
    .option(...verifyOption)
    .addHelpText('after', examples('address', 'address plasma --verify'))
    .action(async (chain?: string) => {
      const keys = await keysToProve(command)
      await (keys ? showProved(command, keys, chain) : showClaimed(command, chain))
    })
}
export default define
