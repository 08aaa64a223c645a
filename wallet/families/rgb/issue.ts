import { PurserError } from '../../../shared/errors.ts'
import type { RgbIssueRequest } from '../../../shared/families/rgb/chain.ts'
import { formatAmount, parsePositiveAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { ask as askOwner } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Intent } from '../../core/plan.ts'
import { accessOf, ask, EVERY_ASSET, type Rgb, request } from './node.ts'
import { RAIL, type RgbWork, unsent } from './work.ts'

const MAX_SUPPLY = 2n ** 64n - 1n

/** Issuing takes one of the node's coins for the new asset, and pays no fee. */
export function parseIssue(rgb: Rgb, given: RgbIssueRequest): Intent {
  const { ticker, name, precision } = given
  const amount = parsePositiveAmount(given.amount)
  const supply = toBaseUnits(amount, { symbol: ticker, decimals: precision })
  if (supply > MAX_SUPPLY)
    throw new PurserError(
      'invalid_amount',
      'The supply does not fit in 64 bits.',
      'Lower it, or the precision.',
    )
  const total = formatAmount(amount)

  return {
    request: { ...given, amount: total },
    async plan() {
      const { chain } = rgb
      const { nia } = await ask(rgb, 'listassets', EVERY_ASSET)
      const like = nia.filter((each) => each.ticker === ticker)
      const again =
        like.length > 0 ? [askOwner('ticker_taken', 'The node already has an asset with this ticker.')] : []
      const summary = `Issue ${total} of a new RGB token with the ticker ${ticker}, named ${quote(name)}`
      return {
        action: {
          type: 'rgb-issue',
          summary,
          chain: chain.name,
          symbol: 'BTC',
          amount: '0',
          spends: false,
          details: { ticker, supply: total, precision: `${precision}` },
        },
        objections: () => [askOwner('rgb_issue', 'Issuing a token cannot be undone.'), ...again],
        async sign(grant) {
          const authorized = accessOf(rgb).spend(grant, { chainId: chain.chainId }, 'issueassetnia')
          const facts: RgbWork = {
            node: chain.rpc[0] ?? '',
            known: like.map(({ asset_id }) => asset_id),
            ticker,
            name,
            supply: `${supply}`,
          }
          const work = { rail: RAIL, ...facts }
          unsent.set(work, () => request(rgb, authorized, { amounts: [supply], ticker, name, precision }))
          return work
        },
      }
    },
  }
}
