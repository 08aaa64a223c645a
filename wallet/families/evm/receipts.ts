import * as v from 'valibot'
import { messageOf } from '../../../shared/errors.ts'
import { checksummed } from '../../../shared/families/evm/address.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { type Asset, coinIsToken } from '../../../shared/money/assets.ts'
import { dollarsAt } from '../../../shared/money/dollars.ts'
import { MINUTE } from '../../../shared/time.ts'
import { createPoller } from '../../core/poller.ts'
import { lastPrice } from '../../core/prices.ts'
import { addressTopic } from './contracts.ts'
import type { Evm } from './evm.ts'
import { type Readings, readOn } from './log-cursor.ts'
import { readLogsAfter } from './rpc/logs.ts'
import { type Block, readBlock, readCoinBalance, readNonce, TRANSFER_TOPIC } from './rpc/reads.ts'

/** What arrived longer ago gets no dollar value, since today's price is not the one that it had. */
const PRICED_SECONDS = 3600
/** A deep reorg or a lagging node can put a receipt into blocks that were read already. */
const REREAD_BLOCKS = 64
/** Each costs a call, so a backlog is entered in parts. */
const BLOCKS_AT_ONCE = 20
const SAVE_EVERY_MS = 10 * MINUTE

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

export interface Incoming {
  /** Reads on as far as this block, soon. */
  reach(block: number): void
  stop(): void
}

/**
 * Records what arrives, at the confirmation depth, also for the time that the wallet was locked. What comes
 * back from the wallet's own actions is recorded here too, and nowhere else, so that each movement has one entry.
 */
export function watchIncoming(evm: Evm): Incoming {
  const { wallet, address, nonces } = evm
  const { store, clock } = wallet
  const key = `incoming/${evm.chain.chainId}`
  const poller = createPoller(read, clock.elapsed, (error) =>
    wallet.log(`${evm.chain.name}, receipts: ${messageOf(error)}`),
  )
  let cursor: Cursor | undefined
  let readings: Readings | undefined
  let hasSkipped = false
  let safeBlock = 0
  let savedAt = clock.elapsed()

  function record(
    asset: Asset,
    units: bigint,
    { number: block, timestamp }: Block,
    txHash?: string,
    from?: string,
  ): void {
    const arrivedAt = timestamp * 1000
    const { name: chain } = evm.chain
    const amount = formatAmount(fromBaseUnits(units, asset))
    const recent = clock.now() - arrivedAt < PRICED_SECONDS * 1000
    const usd = recent ? dollarsAt(amount, lastPrice(wallet, chain, asset.symbol)) : undefined
    wallet.journal.append({
      type: 'transfer.received',
      summary: `Received ${amount} ${asset.symbol} on ${chain}${from ? ` from ${from}` : ''}`,
      data: { chain, symbol: asset.symbol, amount, usd, from, txHash, block, arrivedAt },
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
    // What a reorg gives back of our own spending has not arrived from anyone.
    if (coin.nonce < from.coin.nonce) return advance({ ...from, coin }, true)
    let surplus = BigInt(coin.balance) - BigInt(from.coin.balance)
    const credits = []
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
    const transfers = logs.filter(({ data }) => /[1-9a-f]/.test(data.slice(2, 66)))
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
    for (const [{ address, data, topics, transactionHash }, block] of arrivals) {
      store.put(`${key}/${transactionHash}`, true)
      const token = tokens.get(address)
      const sender = checksummed(`0x${topics[1]?.slice(-40)}`)
      if (token) record(token, BigInt(data.slice(0, 66)), block, transactionHash, sender)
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
    advance({ ...from, logsBlock: readings.first, rereadBlock: readings.second }, false)
    if (hasMore) return 100
    return readings.first < safeBlock ? 1000 : MINUTE
  }

  async function read(): Promise<number> {
    cursor ??= await store.get(key, Cursor)
    if (!cursor) {
      const block = safeBlock
      advance({ logsBlock: block, openedAt: block, coin: await readCoin(block) }, false)
    }
    try {
      return cursor ? await readTokenArrivals(cursor) : MINUTE
    } finally {
      // The gas coin needs no logs.
      if (cursor) await readCoinArrivals(cursor)
    }
  }

  return {
    stop: poller.stop,
    reach(block) {
      if (block <= safeBlock && cursor) return
      safeBlock = Math.max(0, block)
      poller.wake(cursor ? 1000 : 0)
    },
  }
}
