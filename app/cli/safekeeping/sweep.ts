import type { Command } from 'commander'
import { PurserError } from '../../../shared/errors.ts'
import { formatAmount, parsePositiveAmount } from '../../../shared/money/amount.ts'
import {
  isSwept,
  remarksOn,
  type SweepPlan,
  type SweepResult,
  type SweepStep,
  verdictOn,
} from '../../../shared/money/sweep.ts'
import { asOwner } from '../../owner/session.ts'
import { sweepPlan } from '../../owner/sweep/plan.ts'
import { sweep } from '../../owner/sweep/sweep.ts'
import { violationLines } from '../approval-card.ts'
import { type Define, examples, homeOf, usage } from '../command.ts'
import { withConsent } from '../consent.ts'
import { bold, dim, green, indent, type Line, red, remark, report, yellow } from '../output.ts'
import { confirm, isInteractive } from '../prompt.ts'
import { secretsOf } from '../secrets.ts'

interface Options {
  to?: string
  btcTo?: string
  solTo?: string
  plan?: true
  maxFee?: string
  acceptRisk?: true
}

const resultLine = ({ status, summary, problem, txHash }: SweepResult): Line => [
  (status === 'confirmed' || status === 'submitted' ? green : red)(`${status}: `),
  [summary, problem ?? txHash].filter(Boolean).join('. '),
]

const stepLines = ({ summary, to, fee, problem }: SweepStep, at: number): Line[] => [
  `${at + 1}. ${summary}${to && !summary.includes(to) ? ` (${to})` : ''}`,
  ...indent(
    [...(fee ? [dim(`Fee: at most ${fee.amount} ${fee.symbol}`)] : []), ...(problem ? [red(problem)] : [])],
    '   ',
  ),
]

const planLines = (plan: SweepPlan): Line[] => [
  bold(plan.steps.length > 0 ? 'The plan:' : 'There is nothing to sweep now.'),
  ...indent(plan.steps.flatMap(stepLines)),
  ...remarksOn(plan).map((text) => yellow(text)),
  ...violationLines(plan.warnings, plan.steps.find(({ to }) => to)?.to),
]

/** A person answers each question. A script has nobody to read a warning, so it must say that it expects one. */
async function agree(
  command: Command,
  { warnings }: SweepPlan,
  { maxFee, acceptRisk }: Options,
): Promise<void> {
  if (warnings.length > 0 && !acceptRisk) {
    if (!isInteractive(command)) {
      const message = warnings.map((warning) => warning.message).join(' ')
      throw new PurserError('refused', message, 'Nothing was sent. If you mean it, add --accept-risk.')
    }
    await confirm(command, 'Have you checked each warning above, and do you mean this address?')
  }
  if (!isInteractive(command)) return
  remark([
    dim(
      maxFee
        ? `No step pays more than ${maxFee} in fees.`
        : 'Should fees rise, a step pays up to twice its fee.',
    ),
  ])
  await confirm(command, 'Can you receive on each of these chains at that address? This cannot be undone.')
}

async function run(options: Options, command: Command): Promise<void> {
  const { to, btcTo, solTo } = options
  if (to === undefined && btcTo === undefined && solTo === undefined)
    throw usage('There is nowhere to sweep to.', 'Give --to, --btc-to or --sol-to.')
  const maxFee = options.maxFee === undefined ? undefined : formatAmount(parsePositiveAmount(options.maxFee))
  await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
    const plan = await sweepPlan(owner.daemon, { evm: to, bitcoin: btcTo, solana: solTo })
    if (options.plan || plan.steps.length === 0) {
      if (plan.unread.length > 0 || (!options.plan && plan.open.length > 0)) process.exitCode = 1
      return report(command, { ...plan, results: [] }, planLines(plan))
    }

    remark(planLines(plan))
    await agree(command, plan, options)
    const consent = { sawFees: isInteractive(command), maxFee }
    const outcome = await sweep(owner, plan, consent, (result) => remark([resultLine(result)]))
    if (!isSwept(outcome)) process.exitCode = 1
    report(command, { ...plan, ...outcome }, [
      (isSwept(outcome) ? green : red)(verdictOn(outcome)),
      ...indent(outcome.left.map(({ summary }) => `Left: ${summary}`)),
    ])
  })
}

const define: Define = (command) => {
  withConsent(command)
    .option('--to <address>', 'where every EVM asset goes')
    .option('--btc-to <address>', 'where the bitcoin goes')
    .option('--sol-to <address>', 'where everything on Solana goes')
    .option('--plan', 'only show the plan')
    .addHelpText('after', examples('sweep --to 0x… --plan', 'sweep --to 0x… --btc-to bc1…'))
    .action(run)
}
export default define
