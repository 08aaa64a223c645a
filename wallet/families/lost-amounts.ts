// A lost swap, bridge, deposit or Lightning payment shows no recipient by which to know it, so its amount must do.
import * as v from 'valibot'
import type { Chain } from '../../shared/money/assets.ts'
import { ask, type Money } from '../../shared/money/proposal.ts'
import type { LostSpend } from '../core/denials.ts'
import type { Plan } from '../core/plan.ts'
import { effectOf } from '../core/proposals.ts'
import type { Wallet } from '../core/wallet.ts'

const HASHES_NAMED = 3

/** The latest lost transactions that sent an amount, and the effects that the owner has since signed for. */
const Mark = v.object({ txHashes: v.array(v.string()), answered: v.array(v.string()) })

export interface LostAmounts {
  mark(spend: LostSpend): void
  /** Has a plan asked about if a lost transaction sent its amount, until the owner signs for one like it. */
  guard(plan: Plan): Plan
}

export async function openLostAmounts({ store, names }: Wallet, { chainId }: Chain): Promise<LostAmounts> {
  const prefix = `lost-amount/${chainId}/`
  // In memory, so that a decision sees a mark that was made after its plan.
  const marks = new Map(await store.scan({ prefix }, Mark))
  const keyOf = ({ amount, symbol }: Money): string => `${amount} ${symbol}`

  function save(key: string, mark: v.InferOutput<typeof Mark>): void {
    marks.set(key, mark)
    store.put(prefix + key, mark)
  }

  return {
    mark(spend) {
      const txHashes = [...new Set([...(marks.get(keyOf(spend))?.txHashes ?? []), spend.txHash])]
      save(keyOf(spend), { txHashes: txHashes.slice(-HASHES_NAMED), answered: [] })
    },
    guard(plan) {
      const { action, objections, sign } = plan
      const [keys, effect = ''] = [names.aliasesOf(action).map(keyOf), effectOf(action)]
      const unanswered = () =>
        keys.flatMap((key) => {
          const mark = marks.get(key)
          return mark && !mark.answered.includes(effect) ? { key, mark } : []
        })
      plan.objections = (earlier) => {
        const hashes = unanswered()[0]?.mark.txHashes.join(' and ')
        const message = `${keyOf(action)} also left the wallet in ${hashes}, which the journal may lack. This may do the same twice.`
        return [...objections(earlier), ...(hashes ? [ask('lost_spend', message)] : [])]
      }
      // Only the owner's word gets a plan signed that is asked about.
      plan.sign = async (grant, earlier) => {
        const work = await sign(grant, earlier)
        for (const { key, mark } of unanswered()) save(key, { ...mark, answered: [...mark.answered, effect] })
        return work
      }
      return plan
    },
  }
}
