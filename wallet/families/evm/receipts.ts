import * as v from 'valibot'
import { formatAmount, fromBaseUnits, parseAmount } from '../../../shared/money/amount.ts'
import { type Asset, type Chain, coinIsToken } from '../../../shared/money/assets.ts'
import { MINUTE } from '../../../shared/time.ts'
import { receive } from '../../core/arrivals.ts'
import type { Finding } from '../../core/rail.ts'
import type { Anchor } from '../../core/record.ts'
import { addressTopic, decode } from './contracts.ts'
import type { Evm } from './evm.ts'
import { learnBalances } from './known-balances.ts'
import { type LogCursor, readOn } from './log-cursor.ts'
import { checkBlocks } from './reorg-watch.ts'
import { isRounding } from './reserve.ts'
import { readLogsAfter } from './rpc/logs.ts'
import {
  type Block,
  type Log,
  readBlock,
  readCoinBalance,
  readNonce,
  readReceipt,
  TRANSFER_TOPIC,
} from './rpc/reads.ts'

/** A deep reorg or a lagging node can put a receipt into blocks that were read already. */
const REREAD_BLOCKS = 64
/** Each costs a call, so a backlog is entered in parts. */
const BLOCKS_AT_ONCE = 20
const SAVE_EVERY_MS = 10 * MINUTE
/** Begins the id of a receipt of the gas coin. */
const COIN = 'coin/'

/** How far the chain has been read. The coin's part is saved with what was found, so nothing is recorded twice. */
const Cursor = v.object({
  logsBlock: v.number(),
  /** How far the second reading has come. */
  rereadBlock: v.optional(v.number()),
  /** The block at which the books opened. */
  openedAt: v.optional(v.number()),
  coin: v.object({ block: v.number(), nonce: v.number(), balance: v.string() }),
})
type Cursor = v.InferOutput<typeof Cursor>

export const receiptsKey = ({ chainId }: Chain): string => `incoming/${chainId}`

export const unitsIn = (data: string): bigint => (data.length === 66 ? decode(['uint256'], data)[0] : 0n)

/** A receipt whose block was replaced still stands if its transaction pays the same in another. */
async function lookAgain(
  evm: Evm,
  id: string,
  { hashes: [, txHash, units = '0'] }: Anchor,
): Promise<Finding> {
  const receipt = txHash ? await readReceipt(evm.node(), txHash, true) : null
  const pays = receipt?.logs.some(
    ({ topics, data }) => topics[0] === TRANSFER_TOPIC && unitsIn(data) === BigInt(units),
  )
  if (!receipt || !pays) return { id, state: 'undone' }
  const anchor = { block: receipt.blockNumber, hashes: [receipt.blockHash, receipt.transactionHash, units] }
  return { id, state: 'moved', anchor }
}

/**
 * Records what arrives, at the confirmation depth, also for the time that the wallet was locked. What comes
 * back from the wallet's own actions is recorded here too, and nowhere else, so that each movement has one entry.
 * It returns what tells it of the latest block at that depth.
 */
export async function followReceipts(evm: Evm): Promise<(safeBlock: number) => void> {
  const { wallet, address, nonces } = evm
  const { store, clock } = wallet
  const key = receiptsKey(evm.chain)
  const enteredUpTo = learnBalances(evm)
  let cursor: Cursor | undefined
  let readings: LogCursor | undefined
  let hasSkipped = false
  let safeBlock = -1
  let savedAt = clock.elapsed()

  function record(asset: Asset, units: bigint, block: Block, txHash?: string, log?: Log): void {
    const amount = formatAmount(fromBaseUnits(units, asset))
    const from = log && decode(['address'], log.topics[1] ?? '0x')[0]
    const id = log ? `${txHash}/${log.logIndex}` : `${COIN}${block.hash}/${txHash}`
    const anchor = { block: block.number, hashes: [log?.blockHash ?? block.hash, txHash ?? '', `${units}`] }
    const when = { block: block.number, arrivedAt: block.timestamp * 1000 }
    receive(wallet, follower, id, anchor, {
      chain: evm.chain.name,
      symbol: asset.symbol,
      amount,
      from,
      fromReserve: (from !== undefined && from === evm.chain.reserve) || undefined,
      txHash,
      ...when,
    })
  }

  const withBlocks = <T>(items: T[], numberOf: (item: T) => number): Promise<[T, Block][]> =>
    Promise.all(items.map(async (item) => [item, await readBlock(evm.node(), numberOf(item))]))

  function advance(next: Cursor, found: boolean): void {
    if (found || !cursor || clock.elapsed() - savedAt > SAVE_EVERY_MS) {
      store.put(key, next)
      savedAt = clock.elapsed()
    }
    cursor = next
  }

  async function readCoin(block: number): Promise<Cursor['coin']> {
    const [nonce, balance] = await Promise.all([
      readNonce(evm.node(), address, block),
      readCoinBalance(evm.node(), address, block),
    ])
    return { block, nonce, balance: `${balance}` }
  }

  /** The gas coin leaves no log, so what arrived is the part of the balance that our own spending does not explain. */
  async function readCoinArrivals(from: Cursor): Promise<void> {
    if (safeBlock <= from.coin.block || coinIsToken(evm.chain)) return
    const coin = await readCoin(safeBlock)
    // What a reorg took away is reversed first, or its loss would pass for a change of the balance.
    if (coin.balance !== from.coin.balance && !(await follower.review())) return
    // What a reorg gives back of our own spending has not arrived from anyone.
    if (coin.nonce < from.coin.nonce) return advance({ ...from, coin }, true)
    let surplus = BigInt(coin.balance) - BigInt(from.coin.balance)
    const credits = evm.readCredits ? await evm.readCredits(from.coin.block, coin.block) : []
    if (!credits) return
    for (const { units } of credits) surplus -= BigInt(units)
    for (let nonce = from.coin.nonce; nonce < coin.nonce; nonce++) {
      const use = await nonces.useOf(nonce)
      if (use && use.debit === undefined) return
      surplus += BigInt(use?.debit ?? 0) - BigInt(use?.credit?.units ?? 0)
      if (use?.credit) credits.push(use.credit)
    }
    const unexplained = surplus > 0n ? [{ units: `${surplus}`, block: coin.block, txHash: undefined }] : []
    const arrivals = await withBlocks([...credits, ...unexplained], ({ block }) => block)
    for (const [{ units, txHash }, block] of arrivals) record(evm.chain.coin, BigInt(units), block, txHash)
    advance({ ...from, coin }, arrivals.length > 0)
  }

  /** Returns the last block that it has entered whole. */
  async function enterTransfers(after: number, last: number, openedAt: number): Promise<number> {
    const tokens = new Map(evm.chain.tokens.map((token) => [token.address?.toLowerCase() ?? '', token]))
    if (tokens.size === 0) return Math.max(after, last)
    const filter = { address: [...tokens.keys()], topics: [TRANSFER_TOPIC, null, addressTopic(address)] }
    const overlap = Math.min(REREAD_BLOCKS, after - openedAt)
    const { logs, reached } = await readLogsAfter(evm.node(), filter, after, last, overlap)
    // Transfers of nothing are how lookalike addresses get into a history.
    const transfers = logs.filter((log) => unitsIn(log.data) > 0n && !isRounding(evm, log))
    // Blocks are read twice, and a deep reorg brings a transaction again in a later one.
    const known = await Promise.all(
      transfers.map((log) => store.get(`${key}/${log.transactionHash}`, v.boolean())),
    )
    const fresh = transfers.filter((_, at) => !known[at])
    const upTo = [...new Set(fresh.map(({ blockNumber }) => blockNumber))][BLOCKS_AT_ONCE - 1] ?? reached
    const arrivals = await withBlocks(
      fresh.filter(({ blockNumber }) => blockNumber <= upTo),
      (log) => log.blockNumber,
    )
    if (arrivals.length > 0 && !(await follower.review())) throw new Error('A reorg is being looked into.')
    for (const [log, block] of arrivals) {
      store.put(`${key}/${log.transactionHash}`, true)
      const token = tokens.get(log.address)
      if (token) record(token, unitsIn(log.data), block, log.transactionHash, log)
    }
    return Math.max(after, upTo)
  }

  function noteSkipped(from: number, to: number): void {
    if (hasSkipped) return
    hasSkipped = true
    wallet.journal.append({
      type: 'chain.unread',
      summary: `No node of ${evm.chain.name} serves the logs of blocks ${from} to ${to}. Tokens that arrived in them are entered once one does.`,
      data: { chain: evm.chain.name, from, to },
    })
  }

  /** Returns how long to wait before reading on. */
  async function readTokenArrivals(from: Cursor): Promise<number> {
    const { logsBlock, rereadBlock = logsBlock, openedAt = logsBlock } = from
    readings ??= { first: logsBlock, second: rereadBlock }
    const enter = (after: number, last: number) => enterTransfers(after, last, Math.min(after, openedAt))
    const hasMore = await readOn(evm, readings, safeBlock, enter, noteSkipped)
    advance({ ...(cursor ?? from), logsBlock: readings.first, rereadBlock: readings.second }, false)
    if (hasMore) return 100
    return readings.first < safeBlock ? 1000 : MINUTE
  }

  async function read(): Promise<number> {
    if (safeBlock < 0) return MINUTE
    cursor ??= await store.get(key, Cursor)
    evm.lost.noteReached(cursor?.logsBlock)
    if (!cursor) {
      const block = safeBlock
      advance({ logsBlock: block, openedAt: block, coin: await readCoin(block) }, false)
    }
    try {
      return cursor ? await readTokenArrivals(cursor) : MINUTE
    } finally {
      // The gas coin needs no logs.
      if (cursor) await readCoinArrivals(cursor)
      const block = coinIsToken(evm.chain) ? cursor?.logsBlock : cursor?.coin.block
      if (block === safeBlock && cursor?.logsBlock === block) await enteredUpTo(block)
    }
  }

  /** Has the same money entered again if it lands in another block. */
  function forget(id: string, { txHash, block, amount }: Record<string, unknown>): void {
    if (!cursor) return
    const before = Math.max(0, Math.min(cursor.logsBlock, safeBlock, Number(block) - 1))
    if (id.startsWith(COIN)) {
      const balance = `${BigInt(cursor.coin.balance) - parseAmount(String(amount))}`
      advance(
        { ...cursor, coin: { ...cursor.coin, block: Math.min(cursor.coin.block, before), balance } },
        true,
      )
    } else {
      store.put(`${key}/${txHash}`, undefined)
      if (readings) readings.first = before
      advance({ ...cursor, logsBlock: before }, true)
    }
  }

  const follower = await wallet.tracker.follow(evm.chain.chainId, {
    name: 'receipts',
    observe: async () => ({ sightings: [], pauseMs: await read() }),
    async check(anchors) {
      const findings = await checkBlocks(evm, anchors, safeBlock + evm.chain.confirmations - 1)
      return Promise.all(
        findings.map((finding) => {
          const anchor = finding.state === 'undone' && anchors.get(finding.id)
          return anchor ? lookAgain(evm, finding.id, anchor) : finding
        }),
      )
    },
    reverse: async (id, data) => () => forget(id, data),
  })

  return (block) => {
    if (block === safeBlock && cursor) return
    safeBlock = Math.max(0, block)
    follower.wake(cursor ? 1000 : 0)
  }
}
