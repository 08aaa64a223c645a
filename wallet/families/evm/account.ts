import { parseEvmAddress } from '../../../shared/families/evm/address.ts'
import { isEnsName, targetOf } from '../../../shared/families/evm/recipient.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import { type Account, chainsOf, type Wallet } from '../../core/wallet.ts'
import { openLostAmounts } from '../lost-amounts.ts'
import { feedsOf } from './chainlink.ts'
import { contexts, type Evm } from './evm.ts'
import { followOperations } from './fee-choice.ts'
import { openLostSpends } from './lost-spends.ts'
import { openNonces } from './nonces.ts'
import { planPayment } from './payment.ts'
import { transactionRail } from './rail.ts'
import { followReceipts } from './receipts.ts'
import { createNode } from './rpc/node.ts'
import { readBalance } from './tokens.ts'

export async function openEvmAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  if (!wallet.keys.signer) throw noWallet()
  let node = createNode(chain)
  const signer = await wallet.keys.signer.evm()
  const { address } = signer
  const lost = await openLostSpends(wallet, chain, (): Evm => evm)
  const lostAmounts = await openLostAmounts(wallet, chain)
  const nonces = await openNonces(wallet, chain, address, () => node, lost)
  const evm: Evm = {
    wallet,
    chain,
    address,
    signer,
    nonces,
    lost,
    lostAmounts,
    node: () => node,
    holders: [],
  }
  await wallet.tracker.follow(chain.chainId, transactionRail(evm, await followReceipts(evm)))
  await followOperations(evm)

  const account: Account = {
    get chain() {
      return evm.chain
    },
    set chain(next) {
      if (next.rpc.join() !== evm.chain.rpc.join()) node = createNode(next)
      evm.chain = next
    },
    address,
    balances: (assets) =>
      Promise.all(
        assets.map(async (asset) => ({
          chain: evm.chain.name,
          symbol: asset.symbol,
          balance: formatAmount(fromBaseUnits(await readBalance(evm, asset), asset)),
        })),
      ),
    parseRecipient: (text, payment) => parseEvmAddress(targetOf(text, evm.chain, chainsOf(wallet), payment)),
    async resolveName(text, payment) {
      const target = targetOf(text, evm.chain, chainsOf(wallet), payment)
      return isEnsName(target) ? (await import('./ens.ts')).resolveName(evm, target) : undefined
    },
    planPayment: (asset, amount, to) => planPayment(evm, asset, amount, to),
    feeds: feedsOf(evm),
    problem: () => node.problem(),
  }
  contexts.set(account, evm)
  return account
}
