// A request names its assets by symbol, and is planned again when it is approved.
import { assetsOf, type Chain } from '../../shared/money/assets.ts'
import { type Action, block } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'

export const REDEFINED = block('asset_changed', 'The owner has changed or removed its chain or its asset.')

function meaningIn(chains: readonly Chain[], named: Pick<Action, 'chain' | 'symbol'>): string {
  const chain = chains.find(({ name }) => name === named.chain)
  const asset = chain && assetsOf(chain).find(({ symbol }) => symbol === named.symbol)
  return digestOf([chain?.chainId, chain?.network, asset?.address, asset?.decimals])
}

/** Whether what an action sends or gets back is something else under the later settings. */
export const isRedefined = (action: Action, before: readonly Chain[], after: readonly Chain[]): boolean =>
  [action, action.receive ?? action].some((named) => meaningIn(before, named) !== meaningIn(after, named))
