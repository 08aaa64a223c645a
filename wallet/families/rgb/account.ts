import { PurserError } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset, Chain } from '../../../shared/money/assets.ts'
import type { Account, Wallet } from '../../core/wallet.ts'
import { openComparison } from '../comparison.ts'
import { ask, type Rgb } from './node.ts'
import { openRail } from './rail.ts'
import { listUnknown } from './unknown.ts'

export const contexts = new WeakMap<Account, Rgb>()

function refusePayment(): never {
  throw new PurserError('unsupported_chain', 'RGB pays invoices, and has no addresses.', 'Use rgb_transfer.')
}

export async function openRgbAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  const comparison = await openComparison(wallet, chain, (since) => listUnknown(rgb, since))
  const rgb: Rgb = { wallet, chain, comparison, follower: () => follower }
  const follower = await wallet.tracker.follow(chain.chainId, await openRail(rgb))

  async function balanceOf(asset: Asset) {
    const { settled } = asset.address
      ? await ask(rgb, 'assetbalance', { asset_id: asset.address })
      : (await ask(rgb, 'btcbalance', { skip_sync: true })).vanilla
    return { chain: chain.name, symbol: asset.symbol, balance: formatAmount(fromBaseUnits(settled, asset)) }
  }

  const account: Account = {
    get chain() {
      return rgb.chain
    },
    set chain(next) {
      rgb.chain = next
    },
    address: '',
    balances: (assets) => Promise.all(assets.map(balanceOf)),
    parseRecipient: refusePayment,
    planPayment: refusePayment,
    problem: () => rgb.problem,
  }
  contexts.set(account, rgb)
  return account
}
