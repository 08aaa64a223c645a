// The limits that are offered with a strategy that lends, since those for payments would hold it to small sums.
import { AUTOPILOT } from '../messages/agents.ts'
import { capsOn, isJudgedApart } from '../policy/caps.ts'
import { compilePolicy } from '../policy/compile.ts'
import type { Policy } from '../policy/document.ts'
import { setLimit } from '../policy/edit.ts'
import type { Lending } from './rules.ts'

type Market = Pick<Lending, 'symbol' | 'chain'>

/** The markets where lending has no limit of its own. */
export function withoutOwnLimit(lend: readonly Market[], policy: Policy): Market[] {
  const compiled = compilePolicy({ ...policy, lists: {} })
  return lend.filter(
    ({ symbol, chain }) => !isJudgedApart(capsOn(compiled, symbol, chain, AUTOPILOT, 'yield')),
  )
}

/** Lets the autopilot alone lend this much a day there. It opens no payment. */
export const allowLending = (text: string, { symbol, chain }: Market, amount: string): string =>
  setLimit(text, { type: 'max_per_day', symbol, amount, chain, action: 'yield', agent: AUTOPILOT })
