// The wallet on Solana. It is loaded only where config.json turns Solana on, and WDK only for a signature.

import * as v from 'valibot'
import { parseSolanaAddress } from '../../../shared/families/solana/address.ts'
import { tokenAccountOf } from '../../../shared/families/solana/programs.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import type { Account, Wallet } from '../../core/wallet.ts'
import type { Spender } from './attempts.ts'
import { openHistory } from './history.ts'
import { planPayment } from './payment.ts'
import { openRail } from './rail.ts'
import { openRechecks } from './rechecks.ts'
import { createNodes, readAccounts, unitsIn } from './rpc.ts'
import { moneyOf, type Solana } from './solana.ts'

/** The store is signed, so the address is derived once and read from there ever after. */
async function identify({ store, keys }: Wallet, key: string): Promise<string> {
  const stored = await store.get(key, v.string())
  if (stored) return stored
  if (!keys.signer) throw noWallet()
  const { address } = await keys.signer.solana()
  store.put(key, address)
  return address
}

export async function openSolanaAccount(
  wallet: Wallet,
  chain: Chain,
): Promise<Account & { spender: Spender }> {
  const prefix = `solana/${chain.chainId}/`
  const address = await identify(wallet, `${prefix}address`)
  const tokenAccounts: Record<string, string> = {}
  const solana: Solana = {
    wallet,
    chain,
    nodes: createNodes(chain),
    address,
    prefix,
    accountFor({ address: mint }) {
      if (!mint) return address
      tokenAccounts[mint] ??= tokenAccountOf(address, mint)
      return tokenAccounts[mint]
    },
    follower: () => follower,
  }
  const rechecks = await openRechecks(solana)
  const spender: Spender = {
    solana,
    history: await openHistory(solana, rechecks.add),
    rechecks,
    holds: new Map(),
  }
  const follower = await wallet.tracker.follow(chain.chainId, openRail(spender))

  return {
    spender,
    get chain() {
      return solana.chain
    },
    set chain(next) {
      if (next.rpc.join() !== solana.chain.rpc.join()) solana.nodes = createNodes(next)
      solana.chain = next
    },
    address,
    async balances(assets) {
      if (assets.length === 0) return []
      const { accounts } = await readAccounts(solana.nodes.any, assets.map(solana.accountFor), 'confirmed')
      return assets.map((asset, at) => {
        const { symbol, amount } = moneyOf(asset, unitsIn(accounts[at], asset))
        return { chain: chain.name, symbol, balance: amount }
      })
    },
    parseRecipient: parseSolanaAddress,
    planPayment: (asset, amount, to) => planPayment(spender, asset, amount, to),
    problem: () => solana.nodes.any.problem(),
  }
}
