import { PurserError } from '../../../shared/errors.ts'
import type { MarketIsolateApi } from '../../../shared/market/isolate-api.ts'
import { otherSide } from '../../../shared/market/terms.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import { judgeStatement } from '../../core/judge.ts'
import { proposalFor } from '../../core/repeats.ts'
import { startValuing } from '../../core/valuation.ts'
import type { Wallet } from '../../core/wallet.ts'
import { checkPayment, onceFor, planDeal, readTerms } from './deal.ts'
import { anyEvm, readIdentity } from './identity.ts'
import { readAgent, readStanding } from './registries.ts'
import { checkSignature, isGenuine, signParty, signTerms } from './signatures.ts'

export function marketHandlers(wallet: Wallet): Handlers<MarketIsolateApi> {
  return {
    'market/identity': () => readIdentity(wallet),
    async 'market/card'({ key }) {
      const { address, agentId = '' } = await readIdentity(wallet)
      const party = { key, address: address.toLowerCase(), agentId }
      const { signature = '' } = await judgeStatement(wallet, (grant) =>
        signParty(anyEvm(wallet), grant, party),
      )
      return { party, signature }
    },
    async 'market/sign'({ terms, theirs, ...asker }) {
      const reading = readTerms(wallet, terms)
      if (theirs) checkSignature(terms, otherSide(reading.side), theirs)
      const payment = reading.side === 'buyer' ? (await planDeal(reading, terms)).action : undefined
      if (payment) await startValuing(wallet, payment, asker.agent)(payment)
      return judgeStatement(wallet, (grant) => signTerms(reading.evm, grant, terms), { asker, payment })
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
