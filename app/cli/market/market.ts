import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { IdentityState, SwarmState } from '../../../shared/market/view.ts'
import { parse, text } from '../../../shared/schema.ts'
import { notInitialized } from '../../../shared/store/vault-file.ts'
import { DEALS_WHILE_OFF } from '../../../shared/wording/market.ts'
import { readConfig } from '../../home/drafts.ts'
import { setConfigKey } from '../../owner/settings.ts'
import { type Define, examples, homeOf } from '../command.ts'
import { withConsent } from '../consent.ts'
import { withWallet } from '../daemon.ts'
import { count, fields, report, table } from '../output.ts'
import { reportProposal } from '../proposal.ts'
import { spendAsOwner } from '../send.ts'

const ON = 'The marketplace is on. Peers on its network can see this machine’s IP address and your listings.'
const OFF = `The marketplace is off. ${DEALS_WHILE_OFF}`

async function turn(command: Command, enabled: boolean): Promise<void> {
  const home = homeOf(command)
  if (!existsSync(home.config)) throw notInitialized()
  await setConfigKey(home, 'swarm', { ...readConfig(home.config).swarm, enabled })
  report(command, { enabled }, [enabled ? ON : OFF])
}

async function show(command: Command): Promise<void> {
  const [state, identity] = await withWallet(homeOf(command), ({ tool }) =>
    Promise.all([tool('swarm_state', { limit: 1 }, SwarmState), tool('identity_state', {}, IdentityState)]),
  )
  const { announcements: _, next: __, ...own } = state
  const { enabled, peers, boardSize, rooms, economics } = own
  const { agentId, reputation } = identity
  const sums = (totals: typeof economics.earned): string =>
    totals.map(({ amount, symbol }) => `${amount} ${symbol}`).join(', ') || 'nothing'
  const rows = rooms.map(({ title, status, note }) => [title.slice(0, 40), status, note])
  report(command, { ...own, identity }, [
    ...fields([
      [
        'Marketplace',
        enabled ? `on, with ${count(peers.length, 'peer')} and ${count(boardSize, 'listing')}` : 'off',
      ],
      ['Agent id', agentId ?? 'not registered'],
      [
        'Reputation',
        reputation && `${reputation.score} (${reputation.tier}), from ${count(reputation.clients, 'client')}`,
      ],
      ['Earned', enabled ? sums(economics.earned) : undefined],
      ['Spent', enabled ? sums(economics.spent) : undefined],
    ]),
    ...(rows.length > 0 ? ['', ...table(rows, ['LISTING', 'STATUS', 'NOTE'])] : []),
  ])
}

async function register(options: { name: string; chain?: string }, command: Command): Promise<void> {
  const name = parse(text(64), options.name, 'usage', 'Give a name of up to 64 characters.')
  const request = { type: 'register', name, chain: options.chain } as const
  const proposal = await spendAsOwner(command, request)
  reportProposal(command, proposal, ['', '`purser market` shows the agent id once this is confirmed.'])
}

const define: Define = (market) => {
  market.addHelpText('after', examples('market on', 'market register --chain arbitrum', 'market'))
  market
    .command('status', { isDefault: true })
    .description('show peers, reputation, deals and earnings')
    .action((_options, command) => show(command))
  market
    .command('on')
    .description('join the peer-to-peer network')
    .action((_options, command) => turn(command, true))
  market
    .command('off')
    .description('leave it')
    .action((_options, command) => turn(command, false))
  withConsent(market.command('register'))
    .description('get an ERC-8004 agent id, so that peers can rate this wallet')
    .option('--name <name>', 'a public name, kept on chain', 'Purser wallet')
    .option('--chain <chain>', 'ethereum, polygon or arbitrum')
    .action(register)
}
export default define
