import { messageOf } from '../../../shared/errors.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import type { Account, Wallet } from '../../core/wallet.ts'
import { openComparison } from '../comparison.ts'
import { openLostAmounts } from '../lost-amounts.ts'
import { inBtc } from './bolt11.ts'
import { readUnpaid } from './invoices.ts'
import { contexts, type Lightning } from './lightning.ts'
import { type LightningNode, openNode } from './node.ts'
import { parseRecipient, planPayment } from './payment.ts'
import { openRail } from './rail.ts'
import { listUnknown } from './unknown.ts'

export async function openLightningAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  const { network = 'mainnet' } = chain
  let node: LightningNode | undefined
  const lightning: Lightning = {
    wallet,
    chain,
    network,
    node() {
      node ??= openNode(wallet, lightning.chain)
      return node
    },
    follower: () => follower,
    comparison: await openComparison(
      wallet,
      chain,
      (since) => listUnknown(lightning, since),
      () => lightning.node().answeredAt(),
    ),
    lost: await openLostAmounts(wallet, chain),
    taken: new Map(),
    unpaid: await readUnpaid(wallet, network),
  }
  const follower = await wallet.tracker.follow(chain.chainId, await openRail(lightning))

  const account: Account = {
    get chain() {
      return lightning.chain
    },
    set chain(next) {
      const { rpc, connection } = lightning.chain
      lightning.chain = next
      if (next.rpc.join() === rpc.join() && next.connection === connection) return
      node?.close()
      node = undefined
    },
    address: '',
    async balances(assets) {
      if (assets.length === 0) return []
      const [{ balance }] = await Promise.all([
        lightning.node().call('get_balance'),
        lightning.node().identify(),
      ])
      return [{ chain: chain.name, symbol: chain.coin.symbol, balance: inBtc(balance) }]
    },
    parseRecipient: (text, payment) => parseRecipient(lightning, text, payment?.amount),
    planPayment: (_, amount, to) => planPayment(lightning, amount, to),
    problem() {
      try {
        return lightning.node().problem()
      } catch (error) {
        return messageOf(error)
      }
    },
    close: () => node?.close(),
  }
  contexts.set(account, lightning)
  return account
}
