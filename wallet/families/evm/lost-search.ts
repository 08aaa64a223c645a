// Finds what the wallet paid in the blocks that an older journal lacks: tokens by their logs, the gas coin by nonce.
import * as v from 'valibot'
import { hasCode } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { type Asset, coinIsToken } from '../../../shared/money/assets.ts'
import { DAY, HOUR } from '../../../shared/time.ts'
import type { LostSpend } from '../../core/denials.ts'
import { paymentEffect } from '../../core/proposals.ts'
import { addressTopic, decode } from './contracts.ts'
import type { Evm } from './evm.ts'
import { REFUSALS_BEFORE_SKIPPING } from './log-cursor.ts'
import { unitsIn } from './receipts.ts'
import { firstBlockWhere, lastBlockBefore, readTaker } from './rpc/bisect.ts'
import { readLogsAfter } from './rpc/logs.ts'
import { readBlock, readNonce, TRANSFER_TOPIC } from './rpc/reads.ts'

/** A failure that is no refusal is more likely to pass. */
const FAILURES_BEFORE_SKIPPING = 10

export const Unread = v.object({
  /** The last block that the older journal had reached: null if none, and absent until that is looked up. */
  since: v.nullish(v.number()),
  /** How far the logs have been read since. */
  logsBlock: v.optional(v.number()),
  /** The account's nonces that transactions outside the journal have taken. */
  nonces: v.array(v.number()),
  /** Set when all else is read, and those transactions are still in the pool. */
  isPooled: v.optional(v.boolean()),
})
export type Unread = v.InferOutput<typeof Unread>

interface Search {
  /** What is left to read, if anything. */
  rest?: Unread
  /** Whether only a later block can take the search further. */
  isWaiting?: boolean
  /** Stages what was found. */
  mark(): void
}

const spendOf = (asset: Asset, units: bigint, topic: string, txHash: string): LostSpend => ({
  amount: formatAmount(fromBaseUnits(units, asset)),
  symbol: asset.symbol,
  to: decode(['address'], topic)[0],
  txHash,
})

/** A journal that has read no block is still no older than its policy. The hour is for a clock that is off. */
const blockBeforeSeal = ({ wallet, node }: Evm, head: number): Promise<number> =>
  lastBlockBefore(node(), wallet.policies.current().sealed.sealedAt - HOUR, head)

async function readTokenSpends(evm: Evm, after: number, head: number) {
  const tokens = new Map(evm.chain.tokens.map((token) => [token.address?.toLowerCase() ?? '', token]))
  if (tokens.size === 0) return { spends: [], reached: head }
  const filter = { address: [...tokens.keys()], topics: [TRANSFER_TOPIC, addressTopic(evm.address)] }
  const { logs, reached } = await readLogsAfter(evm.node(), filter, after, head)
  const spends = logs.flatMap(({ address, topics: [, , to], data, transactionHash }) => {
    const [token, units] = [tokens.get(address), unitsIn(data)]
    return token && to && units > 0n ? spendOf(token, units, to, transactionHash) : []
  })
  return { spends, reached }
}

async function readCoinSpend(evm: Evm, nonce: number, since: number, head: number): Promise<LostSpend[]> {
  // A node that has pruned a block may still have the later one that used the nonce.
  const isUsed = (block: number) =>
    readNonce(evm.node(), evm.address, block).then(
      (count) => count > nonce,
      (error) => (hasCode(error, 'node_refused') ? false : Promise.reject(error)),
    )
  const { taker } = await readTaker(
    evm.node(),
    evm.address,
    nonce,
    await firstBlockWhere(isUsed, since, head),
  )
  if (!taker?.to || !taker.value) return []
  return [spendOf(evm.chain.coin, taker.value, addressTopic(taker.to), taker.hash)]
}

const markedKey = (spend: LostSpend): string => `lost-spend/${spend.txHash}/${paymentEffect(spend)}`

/** Neither marked before, and so perhaps answered, nor among the journal's payments of the last day. */
async function isNew({ wallet: { store, proposals } }: Evm, spend: LostSpend): Promise<boolean> {
  if (await store.get(markedKey(spend), v.boolean())) return false
  const twins = await Promise.all(proposals.recent(paymentEffect(spend), DAY).map(proposals.find))
  return !twins.some(({ proposal }) => proposal.txHash === spend.txHash)
}

/** Takes the search one step on. After enough `failures`, it passes over what a node that answers does not serve. */
export async function searchOn(evm: Evm, unread: Unread, failures: number): Promise<Search> {
  const { wallet, chain } = evm
  // The count comes first, so that the head is at or past each transaction that it counts.
  const mined = await readNonce(evm.node(), evm.address, 'latest')
  const head = (await readBlock(evm.node(), 'latest')).number

  const orSkip = <T>(reading: Promise<T>, instead: T): Promise<T> =>
    reading.catch((error) => {
      const most = hasCode(error, 'node_refused') ? REFUSALS_BEFORE_SKIPPING : FAILURES_BEFORE_SKIPPING
      if (failures + 1 < most) throw error
      return instead
    })

  // A height that the chain has not reached was a wrong node's.
  const known = unread.since ?? Number.POSITIVE_INFINITY
  const since = known <= head ? known : await orSkip(blockBeforeSeal(evm, head), 0)
  const after = unread.logsBlock ?? since
  // Nodes prune the oldest blocks, so the later half may still be served.
  const laterHalf = { spends: [], reached: Math.ceil((after + head) / 2) }
  const { spends, reached } = await orSkip(readTokenSpends(evm, after, head), laterHalf)

  // A transaction in the pool has logged nothing yet.
  const { nonces } = unread
  const due = reached < head ? [] : nonces.filter((nonce) => nonce < mined)
  const lookups = coinIsToken(chain) ? [] : due.map((nonce) => readCoinSpend(evm, nonce, since, head))
  const found = [...spends, ...(await Promise.all(lookups.map((lookup) => orSkip(lookup, [])))).flat()]
  const fresh = await Promise.all(found.map((spend) => isNew(evm, spend)))

  const rest = { since, logsBlock: reached, nonces: nonces.filter((nonce) => !due.includes(nonce)) }
  return {
    rest: reached < head || rest.nonces.length > 0 ? { ...rest, isPooled: reached >= head } : undefined,
    isWaiting: reached === after,
    mark() {
      for (const spend of found.filter((_, at) => fresh[at])) {
        wallet.store.put(markedKey(spend), true)
        wallet.denials.markLost(spend)
        evm.lostAmounts.mark(spend)
      }
    },
  }
}
