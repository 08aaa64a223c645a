// What the node has received of the assets that the owner has named, since it was connected.
import * as v from 'valibot'
import { messageOf } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { receive } from '../../core/arrivals.ts'
import { proposalFor } from '../../core/repeats.ts'
import { onceFor, type Rgb, type Transfer, transfersOf } from './node.ts'

/** What was assigned, which may differ from what the invoice asked for. A right to inflate is no amount. */
const unitsOf = ({ assignments }: Transfer): bigint =>
  assignments.reduce((sum, { type, value = 0n }) => (type === 'Fungible' ? sum + value : sum), 0n)

/** Returns one look, which never fails: what it could not read is entered by a later one. */
export function openReceipts(rgb: Rgb): () => Promise<void> {
  const { store, clock, log } = rgb.wallet
  /** By asset id, so that an outage is logged once. */
  const problems = new Map<string, string>()

  /** The books lack the sending half of what the owner moves within the node by hand. */
  async function isOwnMove({ txid, recipient_id }: Transfer, all: Transfer[]): Promise<boolean> {
    const isOwn = all.some((each) => each.kind === 'Send' && each.txid === txid)
    if (!isOwn) return false
    const status = (await proposalFor(rgb.wallet, onceFor(recipient_id ?? '')))?.status
    return status !== 'submitted' && status !== 'confirmed'
  }

  async function enter(asset: Asset, assetId: string): Promise<void> {
    const transfers = await transfersOf(rgb, assetId)
    for (const transfer of transfers) {
      const { kind, status, txid, recipient_id } = transfer
      const settledAt = Number(transfer.updated_at ?? transfer.created_at)
      const units = unitsOf(transfer)
      if (!kind.startsWith('Receive') || status !== 'Settled' || !txid || units === 0n) continue
      if (settledAt < rgb.comparison.since) continue
      // A restored node may number its transfers anew.
      const id = `${assetId}/${txid}/${recipient_id}`
      const key = `rgb/${rgb.chain.chainId}/received/${id}`
      if ((await store.get(key, v.boolean())) || (await isOwnMove(transfer, transfers))) continue
      store.put(key, true)
      const arrival = {
        chain: rgb.chain.name,
        symbol: asset.symbol,
        amount: formatAmount(fromBaseUnits(units, asset)),
        txHash: txid,
        block: 0,
        arrivedAt: Math.min(settledAt * 1000, clock.now()),
      }
      receive(rgb.wallet, rgb.follower(), id, { block: 0, hashes: [txid] }, arrival)
    }
  }

  return async () => {
    for (const asset of rgb.chain.tokens) {
      const { address = '', symbol } = asset
      try {
        await enter(asset, address)
        problems.delete(address)
      } catch (error) {
        if (problems.get(address) !== messageOf(error))
          log(`Receipts of ${symbol} on RGB are not read: ${messageOf(error)}`)
        problems.set(address, messageOf(error))
      }
    }
  }
}
