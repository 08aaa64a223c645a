import { replace } from '../owner/actions.ts'
import { asOwner } from '../owner/session.ts'
import { proposalLines } from './approval-card.ts'
import { type Define, homeOf } from './command.ts'
import { consent, withConsent } from './consent.ts'
import { report } from './output.ts'
import { reportProposal } from './proposal.ts'
import { secretsOf } from './secrets.ts'

const WORDS = {
  'speed-up': {
    question: 'Send it again with a higher fee?',
    outcome: 'It was sent again with a higher fee.',
  },
  cancel: {
    question: 'Try to cancel it?',
    outcome: 'It is being cancelled, but the payment may still land first. `purser ledger` will say which.',
  },
}

/** Defines `speed-up` and `cancel`. */
const define: Define = (command) => {
  const how = command.name() === 'cancel' ? 'cancel' : 'speed-up'
  withConsent(command)
    .argument('<id>', 'a payment that is sent and not yet mined, from `purser ledger`')
    .action(async (id: string) => {
      const proposal = await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
        const simulate = () => owner.daemon.wallet('simulateReplacement', { id, how })
        return replace(owner, id, how, await consent(command, simulate, WORDS[how].question))
      })
      if (proposal.status === 'submitted') reportProposal(command, proposal, ['', WORDS[how].outcome])
      else report(command, proposal, proposalLines(proposal))
    })
}
export default define
