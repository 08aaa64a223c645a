import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { feeTokensOf } from '../../shared/families/evm/gasless.ts'
import { type Chain, findChain } from '../../shared/money/assets.ts'
import { OWNER } from '../../shared/money/proposal.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { describeGasless, GASLESS_TERMS } from '../../shared/wording/gasless.ts'
import { spend } from '../owner/actions.ts'
import { setGasless, switched } from '../owner/gasless.ts'
import { asOwner } from '../owner/session.ts'
import { type Define, examples, homeOf } from './command.ts'
import { consent, withConsent } from './consent.ts'
import { withDaemon } from './daemon.ts'
import { bold, green, indent, report, table } from './output.ts'
import { confirm, preview } from './prompt.ts'
import { reportProposal } from './proposal.ts'
import { secretsOf } from './secrets.ts'

async function sealedChains(command: Command): Promise<Chain[]> {
  const { sealed } = await withDaemon(homeOf(command), ({ wallet }) => wallet('sealed', {}))
  if (sealed) return sealed.settings.chains
  throw notInitialized()
}

/** Without the URL's path, which often holds an API key. */
const stateOf = ({ name, gasless }: Chain) => ({
  chain: name,
  on: gasless !== undefined,
  bundler: gasless && new URL(gasless).host,
})

async function status(_options: object, command: Command): Promise<void> {
  const chains = (await sealedChains(command)).filter((chain) => feeTokensOf(chain).length > 0)
  // A locked wallet asks no node.
  const known = await withDaemon(homeOf(command), async ({ wallet }) =>
    (await wallet('state', {})).locked ? [] : (await wallet('delegations', {})).chains,
  )
  const delegatedOn = ({ name }: Chain) => known.find(({ chain }) => chain === name)?.delegated
  const states = chains.map((chain) => ({ ...stateOf(chain), delegated: delegatedOn(chain) }))
  const rows = chains.map((chain) => [chain.name, describeGasless(chain, delegatedOn(chain))])
  report(command, { chains: states }, table(rows))
}

async function turnOn(name: string, { url }: { url?: string }, command: Command): Promise<void> {
  const home = homeOf(command)
  const wanted = switched(findChain(await sealedChains(command), name), url ?? true)
  preview(command, [bold(describeGasless(wanted)), ...indent(GASLESS_TERMS)])
  await confirm(command, `Turn it on for ${wanted.name}?`)
  const keys = await secretsOf(command).owner()
  const chain = await asOwner(home, keys, (owner) => setGasless(home, owner, name, wanted.gasless ?? true))
  report(command, stateOf(chain), [green(`On ${chain.name}: ${describeGasless(chain)}`)])
}

async function turnOff(name: string, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const keys = await secretsOf(command).owner()
  const chain = await asOwner(home, keys, (owner) => setGasless(home, owner, name, false))
  report(command, stateOf(chain), [
    green(`On ${chain.name}: ${describeGasless(chain)}`),
    `A delegation stays until \`purser gasless undo ${chain.name}\`.`,
  ])
}

async function undo(chain: string, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const request = { type: 'undelegate', chain } as const
  const proposal = await asOwner(home, await secretsOf(command).owner(), async (owner) => {
    const simulation = await owner.daemon.wallet('simulate', { agent: OWNER, request })
    // While it cannot be undone it stays on, since it may be the only way to buy the gas coin.
    const refusal = simulation.violations.find(({ decision }) => decision === 'block')
    if (refusal) throw new PurserError(refusal.rule, refusal.message, 'Nothing was changed.')
    const word = await consent(command, async () => simulation, 'Undo it?')
    await setGasless(home, owner, chain, false)
    return spend(owner, request, word)
  })
  reportProposal(command, proposal)
}

const define: Define = (command) => {
  const chain = ['<chain>', 'such as base'] as const
  command.addHelpText(
    'after',
    examples('gasless', 'gasless on base', 'gasless on arbitrum --url https://…', 'gasless undo base'),
  )
  command.command('status', { isDefault: true }).description('show where it is on').action(status)
  command
    .command('on')
    .description('pay fees in USDC or USDT whenever the gas coin is lacking')
    .argument(...chain)
    .option('--url <url>', "a bundler and token paymaster (default: Candide's public one)")
    .action(turnOn)
  command
    .command('off')
    .description('pay fees only in the gas coin')
    .argument(...chain)
    .action(turnOff)
  withConsent(command.command('undo'))
    .description('turn it off, and make the address a plain account again')
    .argument(...chain)
    .action(undo)
}
export default define
