import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import type { ProvedAddresses } from '../../shared/messages/receiving-api.ts'
import { Address, WalletState } from '../../shared/messages/wallet-api.ts'
import { locked, noWallet } from '../../shared/store/vault-file.ts'
import { BY_INVOICE, CONTRADICTED, PROVED } from '../../shared/wording/address.ts'
import { quote } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { OwnerKeys } from '../owner/keys.ts'
import { asAgent } from './as-agent.ts'
import { type Define, examples, exitCodeOf, homeOf, usage } from './command.ts'
import { green, type Line, red, report, table, yellow } from './output.ts'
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
  const warning = contradicted ? [red(CONTRADICTED), 'Run `purser unlock` to start a fresh daemon.'] : []
  const lines = [...addressTable(addresses), '', green(PROVED), ...warning]
  report(command, { ...addresses[0], addresses, verified: true, contradicted }, lines)
  if (contradicted) process.exitCode = exitCodeOf({ code: 'verification_failed' })
}

/** The owner's keys, if the address is to be proved. A person at a terminal is offered that unasked. */
async function keysFor(command: Command): Promise<OwnerKeys | undefined> {
  const { verify, passphraseStdin, json, url, agent } = command.optsWithGlobals()
  if (url !== undefined && (verify || passphraseStdin))
    throw usage('An address from --url cannot be proved.', 'Run it on the server, or on a paired device.')
  if (verify || passphraseStdin) return (await import('./secrets.ts')).secretsOf(command).owner()
  const home = homeOf(command)
  const isPerson = process.stdin.isTTY && process.stdout.isTTY && !json && !url && !agent
  if (!isPerson || !(isPaired(home) || existsSync(home.vault))) return undefined
  const [{ ask }, { ownerKeys }] = await Promise.all([import('./prompt.ts'), import('../owner/keys.ts')])
  const passphrase = await ask('Passphrase, to prove the address (or Enter, to skip that): ', {
    hidden: true,
  })
  return passphrase === '' ? undefined : ownerKeys(home, passphrase)
}

const define: Define = (command) => {
  withAgentOptions(command)
    .argument('[chain]', 'only this chain')
    .option('--verify', 'prove it from your own keys, which needs the passphrase')
    .addHelpText('after', examples('address', 'address plasma --verify'))
    .action(async (chain?: string) => {
      const keys = await keysFor(command)
      await (keys ? showProved(command, keys, chain) : showClaimed(command, chain))
    })
}
export default define
