import mutexify from 'mutexify/promise.js'
import * as v from 'valibot'
import { receive as enter } from '../../core/arrivals.ts'
import { isBalanceKnown, lullOn } from '../../core/known-balances.ts'
import type { Bitcoin } from './bitcoin.ts'
import { inBtc } from './network.ts'
import type { Contents, Proofs } from './proofs.ts'
import { addressOf } from './transaction.ts'
import { type Coin, outpointOf, sumOf } from './work.ts'

/** The most inputs of one transaction, and so the most coins that are worth knowing. */
export const MAX_INPUTS = 500
const COINBASE_MATURITY = 100
/** Public servers slow down a client that asks for much at once. */
const AT_ONCE = 25

/** The same coins, amount and fee give the same transaction, which would then stand for two payments. */
export const SERVER_BEHIND =
  'The Bitcoin server offers coins that this wallet has already spent, so it is behind.'

const Stranger = v.object({ claimedBy: v.optional(v.string()) })

/** The address's transactions as the server last showed them, compared with the journal. */
export interface History {
  /** Reads the chain anew, records what has arrived, and reports a rollback if the journal lacks a spend. */
  refresh(): Promise<void>
  /** Takes the chain as it stands, unless the journal knows it already. */
  adopt(): Promise<void>
  tip(): { height: number; time: number }
  /** Above 0 in a block, 0 or less in the mempool, and undefined where the server lacks it. */
  heightOf(txid: string): number | undefined
  depthOf(txid: string): number
  spenderOf(outpoint: string): string | undefined
  /** The wallet's coins that a transaction of the journal spends. */
  spendsOf(txid: string): string[]
  /** The proved coins at the confirmation depth. */
  coins(): Coin[]
  /** Notes a transaction as the wallet's own, before it is sent. */
  own(txid: string, outpoints: string[]): void
  /** Whether the journal has this transaction already, other than as a spend that no proposal has taken. */
  isTaken(txid: string): boolean
  isStranger(txid: string): boolean
  /** The spends that the journal lacked, and that no other proposal has taken for its own. */
  strangersFor(id: string): string[]
  /** Takes such a spend for an attempt of this proposal, unless another has taken it. */
  claim(txid: string, id: string): boolean
  /** Records a confirmed arrival, once. */
  receive(txid: string, satoshis: number): Promise<void>
  /** Has an arrival that a reorg undid recorded again if it confirms again. */
  forgetReceipt(txid: string): void
}

async function inBatches<T, R>(items: T[], job: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  for (let at = 0; at < items.length; at += AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + AT_ONCE).map(job))))
  return results
}

export async function openHistory(bitcoin: Bitcoin, proofs: Proofs): Promise<History> {
  const { wallet, prefix, scriptHash } = bitcoin
  const { store } = wallet
  // For each transaction that is dealt with, the wallet's coins that it spends. None is left out by its
  // height, which is only a server's word.
  const known = new Map(await store.scan({ prefix: `${prefix}tx/` }, v.array(v.string())))
  const strangers = new Map(await store.scan({ prefix: `${prefix}stranger/` }, Stranger))
  let view = {
    tip: { height: 0, time: 0 },
    heights: new Map<string, number>(),
    spenders: new Map<string, string>(),
    coins: [] as Coin[],
  }

  const depthAt = (tip: number, height = 0): number => (height > 0 ? Math.max(1, tip - height + 1) : 0)

  function note(txid: string, outpoints: string[]): void {
    known.set(txid, outpoints)
    store.put(`${prefix}tx/${txid}`, outpoints)
  }

  function noteStranger(txid: string, claimedBy?: string): void {
    strangers.set(txid, { claimedBy })
    store.put(`${prefix}stranger/${txid}`, { claimedBy })
  }

  const strangersFor = (id: string): string[] =>
    [...strangers].flatMap(([txid, { claimedBy = id }]) => (claimedBy === id ? txid : []))

  async function receive(txid: string, satoshis: number, block: number): Promise<void> {
    const arrivedAt = await proofs.confirmedAt(txid, block)
    const key = `${prefix}received/${txid}`
    if (satoshis === 0 || (await store.get(key, v.boolean()))) return
    store.put(key, true)
    const arrival = { chain: bitcoin.chain.name, ...inBtc(satoshis), txHash: txid, block, arrivedAt }
    enter(wallet, bitcoin.follower(), txid, { block, hashes: [txid] }, arrival)
  }

  /** Only a transaction in the history can have made a coin of ours, and its bytes say whether it did. */
  async function coinsSpentBy(txid: string, heights: Map<string, number>): Promise<string[]> {
    const candidates = (await proofs.contentsOf(txid)).inputs.filter((input) => heights.has(input.txid))
    const ours = await inBatches(candidates, async (input) => {
      const { coins } = await proofs.contentsOf(input.txid)
      return coins.filter(({ index }) => index === input.index).map(outpointOf)
    })
    return ours.flat()
  }

  function markLost(txHash: string, { outputs }: Contents): void {
    for (const { script, value } of outputs) {
      const to = addressOf(bitcoin.network, Buffer.from(script, 'hex'))
      if (to && to !== bitcoin.address) wallet.denials.markLost({ ...inBtc(value), to, txHash })
    }
  }

  async function read(adopting: boolean): Promise<void> {
    const { electrum, chain } = bitcoin
    const lull = (await isBalanceKnown(wallet, chain.name, chain.coin))
      ? undefined
      : lullOn(wallet, chain.name)
    const [head, entries, unspent] = await Promise.all([
      electrum.call('headers.subscribe'),
      electrum.call('scripthash.get_history', scriptHash),
      electrum.call('scripthash.listunspent', scriptHash),
    ])
    const tip = { height: head.height, time: proofs.timeOf(head.hex) }
    const heights = new Map(entries.map(({ tx_hash, height }) => [tx_hash, height]))
    const isDeep = (height: number): boolean => depthAt(tip.height, height) >= chain.confirmations
    if (adopting) {
      store.put(`${prefix}adopted`, true)
      for (const [txid, height] of heights) if (height > 0) note(txid, [])
    }

    const unknown = [...heights].filter(([txid]) => !known.has(txid))
    await inBatches(unknown, async ([txid, height]) => {
      const spends = await coinsSpentBy(txid, heights)
      if (spends.length === 0) {
        if (!isDeep(height)) return
        const { coins } = await proofs.contentsOf(txid)
        await receive(txid, sumOf(coins), height)
      } else if (!adopting) {
        markLost(txid, await proofs.contentsOf(txid))
        noteStranger(txid)
        wallet.authority.reportRollback(
          `On ${chain.name} this wallet's coins were spent, and the journal lacks that: its store is an older copy, or its key is in use elsewhere.`,
        )
      }
      note(txid, spends)
    })
    bitcoin.uncompared = false

    // The server's values only rank the coins. What each is worth comes from its transaction.
    const largest = unspent
      .filter(({ height }) => isDeep(height))
      .sort((a, b) => b.value - a.value)
      .slice(0, MAX_INPUTS)
    const coins = await inBatches(largest, async ({ tx_hash, tx_pos, height }) => {
      const [contents] = await Promise.all([proofs.contentsOf(tx_hash), proofs.confirmedAt(tx_hash, height)])
      const immature = contents.isCoinbase && depthAt(tip.height, height) < COINBASE_MATURITY
      return immature ? [] : contents.coins.filter(({ index }) => index === tx_pos)
    })

    const spenders = new Map<string, string>()
    for (const txid of heights.keys())
      for (const outpoint of known.get(txid) ?? []) spenders.set(outpoint, txid)
    const distinct = new Map(coins.flat().map((coin) => [outpointOf(coin), coin]))
    view = { tip, heights, spenders, coins: [...distinct.values()] }
    wallet.clock.sawBlock(tip.time)
    if (lull?.holds() && entries.every(({ height }) => isDeep(height)))
      lull.keep(chain.coin, BigInt(sumOf(unspent)), tip.height - chain.confirmations + 1)
  }

  // One reading runs at a time, and all who wait for the next one share it.
  const lock = mutexify()
  let next: Promise<void> | undefined

  return {
    refresh() {
      next ??= lock().then((release) => {
        next = undefined
        return read(false).finally(release)
      })
      return next
    },
    async adopt() {
      const release = await lock()
      try {
        if (known.size === 0 && !(await store.get(`${prefix}adopted`, v.boolean()))) await read(true)
      } finally {
        release()
      }
    },
    tip: () => view.tip,
    heightOf: (txid) => view.heights.get(txid),
    depthOf: (txid) => depthAt(view.tip.height, view.heights.get(txid)),
    spenderOf: (outpoint) => view.spenders.get(outpoint),
    spendsOf: (txid) => known.get(txid) ?? [],
    coins: () => view.coins,
    own: note,
    isTaken: (txid) =>
      known.has(txid) && (!strangers.has(txid) || strangers.get(txid)?.claimedBy !== undefined),
    isStranger: (txid) => strangers.has(txid),
    strangersFor,
    claim(txid, id) {
      const isFree = strangersFor(id).includes(txid)
      if (isFree) noteStranger(txid, id)
      return isFree
    },
    forgetReceipt(txid) {
      store.put(`${prefix}received/${txid}`, undefined)
      if (known.get(txid)?.length === 0 && known.delete(txid)) store.put(`${prefix}tx/${txid}`, undefined)
    },
    receive: (txid, satoshis) => receive(txid, satoshis, view.heights.get(txid) ?? 0),
  }
}
