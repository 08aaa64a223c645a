import type { Command } from 'commander'
import { OWNER, type Proposal } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { spend } from '../owner/actions.ts'
import { asOwner } from '../owner/session.ts'
import { sendBatch } from './batch.ts'
import { type Define, examples, homeOf } from './command.ts'
import { consent, withConsent } from './consent.ts'
import { reportProposal, withPayment } from './proposal.ts'
import { secretsOf } from './secrets.ts'

/** Spends as the owner, who first agrees to the action and its fee. The command needs `withConsent`. */
export async function spendAsOwner(command: Command, request: Request): Promise<Proposal> {
  return asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
    const simulation = await owner.daemon.wallet('simulate', { agent: OWNER, request })
    const shown = request.type === 'payment' ? { ...request, shownTo: simulation.action?.to } : request
    const word = await consent(command, async () => simulation, 'Send it? It cannot be undone.')
    const { reference } = command.opts()
    const reason = command.getOptionValueSource('reason') === 'default' ? undefined : command.opts().reason
    return spend(owner, shown, { ...word, reason, reference })
  })
}

const define: Define = (command) => {
  withConsent(withPayment(command, 'whole units, or "all"'))
    .option('--reason <text>', 'why, for the books')
    .addHelpText(
      'after',
      examples(
        'send 25 USDT --to Landlord --chain plasma',
        'send all ETH --to 0x… --chain arbitrum',
        'send --batch payroll.csv',
      ),
    )
    .action(async (amount: string, symbol: string, options: { to: string; chain: string }) => {
      if (command.opts().batch !== undefined) return reportProposal(command, await sendBatch(command))
      const request: Request = { type: 'payment', amount, symbol, to: options.to, chain: options.chain }
      reportProposal(command, await spendAsOwner(command, request))
    })
}
export default define
