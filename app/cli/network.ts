import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { type Mark, markOf, Network } from '../../shared/config/network.ts'
import { parse } from '../../shared/schema.ts'
import { within } from '../../shared/time.ts'
import { connectDaemon } from '../daemon/client.ts'
import { type Home, usualFolder } from '../home/home.ts'
import { claimedMark } from '../home/mark.ts'
import { globalsOf, homeOf, usage } from './command.ts'
import { inverse, remark } from './output.ts'

/** These speak a protocol, or make a home of their own. */
const UNMARKED = ['mcp', 'wrap', 'serve', 'hook', 'demo', 'sandbox']
const OPEN_THE_APP = ['app', 'ui']
const ANSWER_MS = 2000

const WARNINGS: Record<Mark, string> = {
  testnet: 'These coins have no value. Send no real funds to this wallet.',
  sandbox: 'These chains are local. Send no real funds to this wallet.',
}

export function networkOf(command: Command): Network | undefined {
  const { network } = globalsOf(command)
  return network === undefined ? network : parse(Network, network, 'usage', 'Correct --network.')
}

/**
 * An agent could edit the vault's open fields so that real money looks like none. Such a vault does not
 * unlock, and a wallet that is open already is asked.
 */
async function confirmedMark(home: Home): Promise<Mark | undefined> {
  const claimed = claimedMark(home)
  const daemon = claimed && existsSync(home.vault) && (await connectDaemon(home))
  if (!daemon) return claimed
  const state = daemon.wallet('state', {}).catch(() => undefined)
  return markOf(await within(ANSWER_MS, state).finally(daemon.link.close))
}

/** Marks what a command prints from here on. */
export function showMark(command: Command, mark: Mark | undefined): void {
  if (!mark || globalsOf(command).mark) return
  command.setOptionValue('mark', mark)
  if (!globalsOf(command).json) remark([[inverse(` ${mark.toUpperCase()} `), ` ${WARNINGS[mark]}`]])
}

/** Runs before each command: finds the home that --network means, and says if its money is not real. */
export async function enterNetwork(program: Command, name: string, action: Command): Promise<void> {
  const network = networkOf(program)
  if (network && !globalsOf(program).home && !process.env.PURSER_HOME)
    program.setOptionValue('home', usualFolder(network))
  // With --url the wallet is not this home's.
  const isRemote = action.optsWithGlobals().url !== undefined
  if (isRemote || (!network && UNMARKED.includes(name))) return
  const home = homeOf(program)
  if (network === 'testnet' && OPEN_THE_APP.includes(name) && !existsSync(home.vault))
    (await import('../owner/vault.ts')).draftTestnet(home)
  const mark = await confirmedMark(home)
  if (network && existsSync(home.vault) && (mark ?? 'mainnet') !== network) {
    throw usage(
      `The wallet in ${home.dir} is a ${mark ?? 'mainnet'} one, and --network says ${network}.`,
      'Give the right --home, or leave out --home and PURSER_HOME.',
    )
  }
  if (!UNMARKED.includes(name)) showMark(program, mark)
}
