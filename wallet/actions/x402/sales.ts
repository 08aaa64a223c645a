// The record of what was sold. The money itself enters the journal as "transfer.received", like all that arrives.

import * as v from 'valibot'
import { checksummed } from '../../../shared/families/evm/address.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { MINUTE } from '../../../shared/time.ts'
import { Tally } from '../../../shared/x402/isolate-api.ts'
import type { Sale } from '../../../shared/x402/request.ts'
import { SETTLEMENT } from '../../../shared/x402/request.ts'
import { onArrival } from '../../core/arrivals.ts'
import type { Finding } from '../../core/rail.ts'
import type { Anchor } from '../../core/record.ts'
import type { Follower, Wallet } from '../../core/wallet.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { isReplaced } from '../../families/evm/reorg-watch.ts'
import { readReceipt } from '../../families/evm/rpc/reads.ts'
import { isNearby } from '../../families/nodes.ts'
import type { Payment } from './settlement.ts'
import { count } from './tallies.ts'

/** The sales that one transaction paid for, and whether a reorg has taken it away. */
const Sold = v.object({
  sales: v.array(v.object({ ...Tally.entries, buyer: v.string() })),
  isUndone: v.boolean(),
})
type Sold = v.InferOutput<typeof Sold>

const keyOf = (txHash: unknown): string => `x402/sold/${txHash}`
const followers = new WeakMap<Evm, Follower>()

/** Call it in a turn. It returns what stages a sale's tally and its entry, or their reverse. */
async function enter(
  wallet: Wallet,
  { buyer, ...sale }: Sold['sales'][number],
  txHash: unknown,
  sign: 1 | -1,
) {
  const stageTally = await count(wallet, 'earned', sale, sign)
  const what = `an answer of ${sale.service} to ${buyer} for ${sale.amount} ${sale.symbol}`
  return () => {
    stageTally()
    wallet.journal.append({
      type: sign > 0 ? 'x402.sold' : 'x402.unsold',
      summary: sign > 0 ? `Sold ${what}` : `A reorg undid the sale of ${what}`,
      data: { service: sale.service, buyer, txHash },
    })
  }
}

/** Makes the sales of a transaction follow it out of the chain, or back in. Call it in a turn. */
async function setUndone(wallet: Wallet, txHash: unknown, isUndone: boolean): Promise<void> {
  const sold = await wallet.store.get(keyOf(txHash), Sold)
  if (!sold || sold.isUndone === isUndone) return
  for (const sale of sold.sales) (await enter(wallet, sale, txHash, isUndone ? -1 : 1))()
  wallet.store.put(keyOf(txHash), { ...sold, isUndone })
}

const reopenedKey = (id: string): string => `x402/reopened/${id}`

/** A settlement that a reorg undid may be signed again, and its sales then belong to the new transaction. */
async function moveSales(wallet: Wallet, { id, txHash }: Proposal): Promise<void> {
  const { store } = wallet
  const before = await store.get(reopenedKey(id), v.string())
  const sold = before !== undefined && before !== txHash && (await store.get(keyOf(before), Sold))
  if (!sold) return
  store.put(keyOf(before), undefined)
  store.put(keyOf(txHash), sold)
  await setUndone(wallet, txHash, false)
}

/** From the confirmation depth on, a sale follows the receipt of its money. */
export function followSalesByReceipt(wallet: Wallet): void {
  wallet.journal.listen(({ type, proposal }) => {
    if (proposal?.action.type !== SETTLEMENT) return
    if (type === 'proposal.reopened') wallet.store.put(reopenedKey(proposal.id), proposal.txHash)
    if (type === 'proposal.confirmed') wallet.inTurn(() => moveSales(wallet, proposal))
  })
  onArrival(wallet, ({ txHash }, isReversed) => {
    if (txHash) wallet.inTurn(() => setUndone(wallet, txHash, isReversed))
  })
}

/** A buyer is answered at the first block, so until that depth each sale is watched by itself. */
export async function followShallowSales(evm: Evm): Promise<void> {
  const { wallet } = evm

  async function checkOne([id, anchor]: [string, Anchor]): Promise<Finding[]> {
    const [head, receipt] = await Promise.all([readHead(evm), readReceipt(evm.node(), id, true)])
    if (receipt?.status === 1n)
      return head.number - receipt.blockNumber + 1 >= evm.chain.confirmations ? [{ id, state: 'final' }] : []
    if (head.number < anchor.block) return []
    // With its block still there, the receipt is merely pruned.
    return [{ id, state: (await isReplaced(evm, anchor)) ? 'undone' : 'final' }]
  }

  const follower = await wallet.tracker.follow(evm.chain.chainId, {
    name: 'sales',
    observe: async () => ({ sightings: [], pauseMs: MINUTE }),
    async check(anchors) {
      if (anchors.size > 0)
        follower.wake(isNearby(evm.chain) ? 500 : Math.max(2000, evm.chain.blockSeconds * 1000))
      return (await Promise.all([...anchors].map(checkOne))).flat()
    },
    async reverse(txHash) {
      await setUndone(wallet, txHash, true)
      return () => {}
    },
  })
  followers.set(evm, follower)
}

async function watchSale(evm: Evm, txHash: string): Promise<void> {
  const receipt = await readReceipt(evm.node(), txHash, true)
  const follower = followers.get(evm)
  if (!receipt || !follower) return
  const summary = `A reorg undid ${txHash} on ${evm.chain.name}, which had paid for a sale`
  follower.watch(
    txHash,
    { block: receipt.blockNumber, hashes: [receipt.blockHash] },
    { type: 'chain.reorg', summary },
  )
  follower.wake(500)
}

export async function recordSale(
  { evm, service, asset: { symbol }, key }: Payment,
  { transfer }: Sale,
  txHash: string,
): Promise<void> {
  const { wallet } = evm
  const { store, clock } = wallet
  const { name, price } = service
  const buyer = checksummed(transfer.authorization.from)
  const sale = { service: name, symbol, amount: price, calls: 1, lastAt: clock.now(), buyer }
  await wallet.inTurn(async () => {
    if (await store.get(key, v.string())) return
    await setUndone(wallet, txHash, false)
    const others = (await store.get(keyOf(txHash), Sold))?.sales ?? []
    const stage = await enter(wallet, sale, txHash, 1)
    stage()
    store.put(key, txHash)
    store.put(keyOf(txHash), { sales: [...others, sale], isUndone: false })
  })
  // The buyer's answer does not wait for this.
  watchSale(evm, txHash).catch(() => {})
}
