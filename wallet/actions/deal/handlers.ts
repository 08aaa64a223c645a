import { PurserError } from '../../../shared/errors.ts'
import type { MarketIsolateApi } from '../../../shared/market/isolate-api.ts'
import { otherSide, type Terms } from '../../../shared/market/terms.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import { decideSpend } from '../../../shared/policy/spend.ts'
import { factsOf } from '../../core/judge.ts'
import { startValuing } from '../../core/valuation.ts'
import type { Wallet } from '../../core/wallet.ts'
import { checkPayment, onceFor, planDeal, type Reading, readTerms } from './deal.ts'
import { anyEvm, proposalFor, readIdentity } from './identity.ts'
import { readAgent, readStanding } from './registries.ts'
import { checkSignature, isGenuine, signCard, signTerms } from './signatures.ts'

/** Blocks that time or cheaper gas can lift. */
const PASSING = ['time_window', 'cooldown_seconds', 'max_fee_per_day']

/** What would block the payment even on a day with nothing spent. */
async function lastingBlocks(reading: Reading, terms: Terms, agent: string): Promise<Violation[]> {
  const { wallet } = reading.evm
  const { action } = await planDeal(reading, terms)
  await startValuing(wallet, action, agent)(action)
  const facts = { ...factsOf(wallet, action), total: () => 0n }
  return decideSpend(wallet.policies.current().compiled, { action, agent }, facts).filter(
    ({ decision, rule }) => decision === 'block' && !PASSING.includes(rule),
  )
}

export function marketHandlers(wallet: Wallet): Handlers<MarketIsolateApi> {
  return {
    'market/identity': () => readIdentity(wallet),
    async 'market/card'({ key }) {
      const { address, agentId = '' } = await readIdentity(wallet)
      return signCard(anyEvm(wallet), { key, address: address.toLowerCase(), agentId })
    },
    async 'market/sign'({ terms, agent, theirs }) {
      const reading = readTerms(wallet, terms)
      if (theirs) checkSignature(terms, otherSide(reading.side), theirs)
      const frozen = wallet.freeze.reason()
      if (frozen) return { violations: [block('frozen', `A frozen wallet makes no deals. ${frozen}`)] }
      const violations = reading.side === 'buyer' ? await lastingBlocks(reading, terms, agent) : []
      return {
        violations,
        signature: violations.length === 0 ? await signTerms(reading.evm, terms) : undefined,
      }
    },
    async 'market/payment'({ dealId }) {
      const proposal = await proposalFor(wallet, onceFor(dealId))
      await wallet.store.commit()
      return { proposal }
    },
    'market/checkPayment': ({ terms, txHash }) => checkPayment(wallet, terms, txHash),
    'market/standing'(card) {
      if (isGenuine(card)) return readStanding(wallet, card.party)
      throw new PurserError('bad_signature', "The peer's wallet did not sign its card.", 'Leave this peer.')
    },
    'market/reputation': ({ agentId, chain }) => readAgent(wallet, agentId, chain),
  }
}
