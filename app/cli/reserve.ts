import type { Command } from 'commander'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import {
  describeAllowance,
  describeExposure,
  EXPOSURE,
  exposureOf,
  surplusOf,
} from '../../shared/reserve/exposure.ts'
import { type Reserve, WORKING_BALANCE } from '../../shared/reserve/reserve.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { inspectSafe, setReserve } from '../owner/reserve.ts'
import { asOwner } from '../owner/session.ts'
import { agreeAndSend } from './batch.ts'
import { type Define, examples, homeOf } from './command.ts'
import { withConsent } from './consent.ts'
import { withDaemon } from './daemon.ts'
import { bold, green, indent, type Line, report, timeOf, yellow } from './output.ts'
import { confirm, preview } from './prompt.ts'
import { reportProposal } from './proposal.ts'
import { secretsOf } from './secrets.ts'

const reserveLines = ({ chain, safe, allowances, problem }: Reserve): Line[] => [
  bold(`The Safe ${safe} on ${chain}`),
  ...indent([
    ...allowances.map((each) => describeAllowance(each, timeOf)),
    ...(problem ? [yellow(problem)] : []),
  ]),
]

const readAll = ({ wallet }: DaemonCalls) => Promise.all([wallet('balances', {}), wallet('reserves', {})])

async function status(_options: object, command: Command): Promise<void> {
  const [balances, { reserves }] = await withDaemon(homeOf(command), readAll)
  const exposure = exposureOf(balances, reserves)
  report(command, { reserves, exposure }, [
    ...(reserves.length > 0
      ? reserves.flatMap(reserveLines)
      : ['There is no reserve. See `purser help reserve`.']),
    '',
    [`${EXPOSURE}: `, bold(describeExposure(exposure))],
  ])
}

async function add(address: string, { chain }: { chain: string }, command: Command): Promise<void> {
  const home = homeOf(command)
  const reserve = await asOwner(home, await secretsOf(command).owner(), async (owner) => {
    const found = await inspectSafe(owner, chain, address)
    preview(command, reserveLines(found))
    await confirm(command, `Is ${found.safe} your own Safe? Your surplus will be sent there.`)
    await setReserve(home, owner, chain, address)
    return found
  })
  report(command, reserve, [green(`The wallet now draws what a payment lacks from ${reserve.safe}.`)])
}

async function remove(chain: string, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  await asOwner(home, await secretsOf(command).owner(), (owner) => setReserve(home, owner, chain, undefined))
  report(command, { chain }, [
    green('The wallet no longer draws there.'),
    yellow("Its key still can, until you remove the spending limit in Safe's app."),
  ])
}

async function sendBack({ keep }: { keep: string }, command: Command): Promise<void> {
  const dollars = formatAmount(parseAmount(keep))
  const proposal = await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
    const [balances, { reserves }] = await readAll(owner.daemon)
    const payments = surplusOf(balances, reserves, dollars)
    return payments.length > 0 ? agreeAndSend(command, owner, payments) : undefined
  })
  if (proposal) reportProposal(command, proposal)
  else report(command, { payments: [] }, [`No token that a reserve gives is above $${dollars}.`])
}

const define: Define = (command) => {
  command.addHelpText(
    'after',
    examples('reserve', 'reserve add 0x… --chain arbitrum', 'reserve return --keep 50'),
  )
  command
    .command('status', { isDefault: true })
    .description('show what is left, and what could be lost')
    .action(status)
  command
    .command('add')
    .description("name a Safe that has given the wallet's address a spending limit")
    .argument('<safe>', "the Safe's address")
    .requiredOption('--chain <chain>', 'the chain that it is on')
    .action(add)
  command.command('remove').description('stop drawing on a chain').argument('<chain>').action(remove)
  withConsent(command.command('return'))
    .description('send the surplus back to the Safe')
    .option('--keep <dollars>', 'what stays of each token', WORKING_BALANCE)
    .action(sendBack)
}
export default define
