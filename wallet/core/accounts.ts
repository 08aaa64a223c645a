import type { Chain } from '../../shared/money/assets.ts'
import { within } from '../../shared/time.ts'
import { refreshPrices } from './prices.ts'
import type { Rail } from './rail.ts'
import type { Account, Wallet } from './wallet.ts'

/** How long a dead chain may hold up the others. */
export const CHAIN_PATIENCE_MS = 2800

/** Makes the accounts match the chains, and returns those that are new or have other nodes. */
export async function configureAccounts(wallet: Wallet, chains: Chain[]): Promise<Account[]> {
  const { accounts, tracker, keys, plugins } = wallet
  const changed: Account[] = []
  // All of these change before the first wait, so that nothing is planned on an old chain under the new policy.
  for (const [chainId, account] of accounts) {
    const chain = chains.find((each) => each.chainId === chainId)
    if (chain) {
      if (account.chain.rpc.join() !== chain.rpc.join()) changed.push(account)
      account.chain = chain
    } else {
      tracker.leave(chainId)
      account.close?.()
      accounts.delete(chainId)
    }
  }
  for (const chain of keys.signer ? chains : []) {
    if (accounts.has(chain.chainId)) continue
    const account = await plugins.openAccount(wallet, chain)
    changed.push(account)
    accounts.set(chain.chainId, account)
  }
  return changed
}

const followersOf = ({ tracker }: Wallet, accounts: Account[]) =>
  accounts.flatMap(({ chain }) => tracker.followersOn(chain.chainId))

const comparisons = new WeakMap<Rail, Promise<unknown>>()

function compare(rail: Rail): Promise<unknown> {
  const comparison = within(CHAIN_PATIENCE_MS, Promise.allSettled([rail.compare?.()]))
  comparisons.set(rail, comparison)
  return comparison
}

/** An unlock for the owner alone compares no chain until this is called. It does not wait for one that is down. */
export async function compareAccounts(
  wallet: Wallet,
  accounts = [...wallet.accounts.values()],
): Promise<void> {
  const followers = followersOf(wallet, accounts)
  await Promise.all(followers.map(({ rail }) => comparisons.get(rail) ?? compare(rail)))
}

/** Compares the journal with each chain, and then keeps watching. It does not wait for a chain that is down. */
export async function startAccounts(wallet: Wallet, accounts: Account[]): Promise<void> {
  const compared = followersOf(wallet, accounts).map(({ rail, wake }) => {
    wake(0)
    return compare(rail)
  })
  const priced = accounts.map((account) => refreshPrices(wallet, account))
  await within(CHAIN_PATIENCE_MS, Promise.allSettled([...compared, ...priced]))
}

export async function adoptHistories(wallet: Wallet, accounts: Account[]): Promise<void> {
  const adopted = followersOf(wallet, accounts).map(({ rail }) => rail.adoptHistory?.())
  await within(CHAIN_PATIENCE_MS, Promise.allSettled(adopted))
}
