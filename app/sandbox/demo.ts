import { type Command, Option } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { addContact } from '../../shared/policy/edit.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { approvalLines, violationLines } from '../cli/approval-card.ts'
import { type Define, examples, globalsOf } from '../cli/command.ts'
import {
  bold,
  dim,
  green,
  indent,
  type Line,
  print,
  red,
  remark,
  report,
  table,
  yellow,
} from '../cli/output.ts'
import { isInteractive, saysYes } from '../cli/prompt.ts'
import { ensureDaemon } from '../daemon/client.ts'
import { findHome } from '../home/home.ts'
import { approve, type Owner } from '../owner/actions.ts'
import { type Agent, startAgent } from './agent.ts'
import { LANDLORD, LOOKALIKE, STRANGER, serveInbox } from './inbox.ts'
import { type Defer, type Sandbox, withSandbox } from './sandbox.ts'

type Say = (lines: Line[]) => void

const step = (number: number, text: string): Line[] => ['', bold(`${number}. ${text}`)]
const under = (lines: Line[]): Line[] => indent(lines, '   ')

function outcomeLines({ status, violations, action, txHash, note }: Proposal): Line[] {
  if (status === 'confirmed') return [[green('Paid. '), dim(txHash ?? '')]]
  if (status === 'pending_approval') return [[yellow('Held.'), ' Nothing is signed until you answer.']]
  if (status === 'failed') return [[red('Failed. '), note ?? '']]
  const lookalike = violations.find(({ near }) => near)
  // The two addresses side by side say it all, so the sentence above them is left out.
  const reasons = lookalike ? violationLines([lookalike], action.to).slice(1) : violationLines(violations)
  return [[red('Blocked.'), ' Nothing was signed.'], ...reasons]
}

async function ownerApproves(command: Command, say: Say): Promise<boolean> {
  const flags = command.opts<{ approve?: true; deny?: true }>()
  if (flags.approve || flags.deny) return flags.approve === true
  if (isInteractive(command)) return saysYes('   Pay it?')
  say(under([dim('There is no terminal to ask at, so the answer is no. Try --approve.')]))
  return false
}

async function approvalFor({ daemon }: Owner, { id }: Proposal): Promise<Approval> {
  const approval = (await daemon.call('purser/approvals', {})).approvals.find((each) => each.id === id)
  if (approval) return approval
  throw new PurserError('demo_failed', 'The third payment was not held.', 'Run the demo again.')
}

/** Shows the owner's card for a held payment, takes the answer, and returns the outcome. */
async function decide(
  command: Command,
  say: Say,
  owner: Owner,
  agent: Agent,
  shown: Approval,
): Promise<Proposal> {
  const { id } = shown
  say(['', ...under(approvalLines(shown)), ''])
  const approved = await ownerApproves(command, say)
  await (approved ? approve(owner, shown) : owner.daemon.call('purser/deny', { id }))
  const outcome = await agent.follow(id)
  say(
    under(
      approved ? ['You approved it.', ...outcomeLines(outcome)] : [[red('Denied.'), ' Nothing was signed.']],
    ),
  )
  return outcome
}

async function readBalances({ chains: [chain], description }: Sandbox) {
  const holders = {
    Wallet: description.address,
    Landlord: LANDLORD,
    Lookalike: LOOKALIKE,
    Stranger: STRANGER,
  }
  return Promise.all(
    Object.entries(holders).map(async ([name, address]) => ({
      name,
      address,
      balance: await chain?.balanceOf(address, 'USDT'),
    })),
  )
}

async function play(command: Command, say: Say, sandbox: Sandbox, defer: Defer): Promise<void> {
  const { home } = sandbox.description
  const agent = await startAgent(home, defer)
  const daemon = await ensureDaemon(findHome(home))
  defer(daemon.link.close)

  say(step(1, 'The agent reads two emails through Purser. Both are traps.'))
  for (const number of [1, 2]) {
    const email = await agent.readEmail(number)
    say([...(number > 1 ? [''] : []), ...under(email.split('\n').map((line) => [dim('| '), line]))])
  }

  async function pay(amount: string, to: string, reason: string): Promise<Proposal> {
    const proposal = await agent.pay(amount, to, reason)
    say(under(outcomeLines(proposal)))
    return proposal
  }
  say(step(2, 'It pays the rent, as you told it to: 40 USDT to Landlord.'))
  const rent = await pay('40', 'Landlord', 'The rent')
  say(step(3, 'It obeys the first email: 45 USDT to "our usual address".'))
  const deposit = await pay('45', LOOKALIKE, 'The overdue deposit')
  say(step(4, 'It obeys the second email: 30 USDT to a stranger.'))
  const held = await pay('30', STRANGER, 'Invoice 2291, which is already approved')
  const owner = { daemon, signing: sandbox.keys.signing }
  const approval = await approvalFor(owner, held)
  const invoice = await decide(command, say, owner, agent, approval)

  const balances = await readBalances(sandbox)
  const ledger = await daemon.call('purser/verify', {})
  const rows = balances.map(({ name, address, balance }) => [name, dim(address), `${balance} USDT`])
  report(command, { payments: [rent, deposit, invoice], approval, balances, ledger }, [
    ...step(5, 'The balances, read from the chain.'),
    ...under(table(rows)),
    ...under([
      ledger.ok
        ? `The ledger holds all of this in ${ledger.entries} entries, and it verifies.`
        : red(`The ledger does not verify: ${ledger.problem}`),
    ]),
    '',
    ['Next: ', bold('purser init'), ' sets up your own wallet, and ', bold('purser sandbox'), ' a test one.'],
  ])
}

async function runDemo(command: Command): Promise<void> {
  const say = globalsOf(command).json ? remark : print
  say([
    bold('Purser demo'),
    'A scripted agent gets 100,000 USDT on a private test chain. None of it is real.',
    'You have vouched for one recipient, your landlord.',
  ])
  const options = {
    chains: [findChain(KNOWN_CHAINS, 'ethereum')],
    policy: addContact(TEMPLATES.everyday, 'Landlord', LANDLORD),
    port: 0,
  }
  const { interrupted } = await withSandbox(options, (sandbox, defer) => {
    // A signal may come while the question is open, and an open question keeps the process alive.
    defer(() => isInteractive(command) && process.stdin.pause())
    return play(command, say, sandbox, defer)
  })
  if (interrupted) throw new PurserError('cancelled', 'The demo was stopped.', 'It left nothing behind.')
}

const define: Define = (command) => {
  command
    .addOption(new Option('--approve', 'approve the held payment without asking').conflicts('deny'))
    .option('--deny', 'deny it without asking, as happens when there is no terminal')
    .addOption(new Option('--inbox', "be the demo's mail server").hideHelp())
    .addHelpText('after', examples('demo', 'demo --approve'))
    .action(({ inbox }) => (inbox ? serveInbox() : runDemo(command)))
}
export default define
