// Every transaction that names the wallet or its token accounts, read once and compared with the journal.
import mutexify from 'mutexify/promise.js'
import QuickLRU from 'quick-lru'
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { type Asset, assetsOf } from '../../../shared/money/assets.ts'
import { receive } from '../../core/arrivals.ts'
import type { Rail } from '../../core/rail.ts'
import { type OnGap, openCursors } from './cursors.ts'
import { type Mined, movementOf, paymentsBy, signatureBy, stepOf } from './mined.ts'
import { type Listed, readFirstSlot, readMined, readTip, requireMined, type Tip } from './rpc.ts'
import { AT_ONCE, moneyOf, type Solana } from './solana.ts'

/** How far the chain moves before an idle wallet notes it on disk: about ten minutes. */
const SAVE_EVERY_SLOTS = 1500

/** What became of one of the wallet's signatures in a finalized block. */
const Landing = v.object({
  txHash: v.string(),
  slot: v.number(),
  /** The runtime's error, where it failed. */
  error: v.optional(v.string()),
  /** All the lamports that left the wallet. */
  spent: v.string(),
})
export type Landing = v.InferOutput<typeof Landing>

const Own = v.union([v.literal('signed'), Landing])
const Stranger = v.object({ slot: v.number(), claimedBy: v.optional(v.string()) })

export interface History extends Required<Pick<Rail, 'isUncompared' | 'gap' | 'adoptHistory'>> {
  /** Reads what is new, records what has arrived, and reports a rollback if the journal lacks a signature. */
  refresh(): Promise<void>
  /** Fails unless the journal has been compared with the chain since the unlock. */
  requireCompared(): Promise<void>
  /** The signatures of the wallet's key that the journal lacked, and that were seen after this slot. */
  strangersAfter(slot: number): string[]
  /** Takes such a signature for an attempt of this proposal, unless another proposal has taken it. */
  claim(signature: string, id: string): boolean
  tip(): Tip
  /** Notes a signature as the wallet's own, before it leaves. It fails for one that the journal has already. */
  own(signature: string): Promise<void>
  /** The slot in which a signature was lately seen, finalized or not. */
  slotOf(signature: string): number | undefined
  landingOf(signature: string): Promise<Landing | undefined>
  /** The last finalized transaction that was read of an account. */
  lastOf(account: string): { slot: number; signature: string } | undefined
  hasRead(txid: string): Promise<boolean>
  /** Reads a finalized transaction that others may have left out. Its success overrules a word that it failed. */
  include(mined: Mined): Promise<void>
  /** If the signature lands after all, the nodes were wrong, and the wallet freezes. */
  noteExpired(signature: string): void
}

export async function openHistory(solana: Solana, onGap: OnGap): Promise<History> {
  const { wallet, prefix, address } = solana
  const { store } = wallet
  const cursors = await openCursors(solana, onGap)
  const hasSigned = (await store.scan({ prefix: `${prefix}own/`, limit: 1 }, Own)).length > 0
  let savedSlot = await store.get(`${prefix}compared`, v.number())
  const strangers = new Map(await store.scan({ prefix: `${prefix}stranger/` }, Stranger))
  let isCompared = false
  let unserved: { from: number; to: number } | undefined
  let tip = { slot: 0, height: 0, timeMs: 0 }
  // By transaction, what is confirmed and not yet finalized. It is made anew at each reading, as a fork may end.
  let unfinalized = new Map<string, { slot: number; signature?: string }>()
  const finalized = new QuickLRU<string, number>({ maxSize: 4000 })

  const watched = (): string[] => assetsOf(solana.chain).map(solana.accountFor)
  const hasRead = async (txid: string) => (await store.get(`${prefix}read/${txid}`, v.boolean())) ?? false

  function saveCompared(slot: number): void {
    savedSlot = slot
    store.put(`${prefix}compared`, slot)
  }

  function saveStranger(signature: string, stranger: v.InferOutput<typeof Stranger>): void {
    strangers.set(signature, stranger)
    store.put(`${prefix}stranger/${signature}`, stranger)
  }

  /** Enters what a transaction brought to one of the accounts, once. */
  async function enter(txid: string, mined: Mined, asset: Asset): Promise<void> {
    const { units, from } = movementOf(mined, solana.accountFor(asset), asset.address)
    const id = `${txid}/${asset.symbol}`
    if (units <= 0n || (await store.get(`${prefix}received/${id}`, v.boolean()))) return
    store.put(`${prefix}received/${id}`, true)
    const [block, arrivedAt] = [mined.slot, mined.blockTime ? mined.blockTime * 1000 : tip.timeMs]
    const arrival = {
      chain: solana.chain.name,
      ...moneyOf(asset, units),
      from,
      txHash: txid,
      block,
      arrivedAt,
    }
    receive(wallet, solana.follower(), id, { block, hashes: [txid] }, arrival)
  }

  /** Gives the wallet's signature in a transaction, if it has one. */
  async function compare(txid: string, mined: Mined, isFinal: boolean): Promise<string | undefined> {
    const signature = signatureBy(mined, address)
    const key = `${prefix}own/${signature}`
    if (signature && (await store.get(`${prefix}expired/${signature}`, v.boolean()))) {
      wallet.freeze.set(
        `On ${solana.chain.name}, ${txid} is in a block, which the nodes had shown as expired. Its payment may have been made twice. Use another node.`,
      )
      store.put(`${prefix}expired/${signature}`, undefined)
    }
    const own = signature && (await store.get(key, Own))
    if (signature && !own) {
      wallet.authority.reportRollback(
        `On ${solana.chain.name} this wallet signed ${txid}, and the journal lacks that: its store is an older copy, or its key is in use elsewhere.`,
      )
      store.put(key, 'signed')
      saveStranger(signature, { slot: mined.slot })
      for (const asset of assetsOf(solana.chain))
        for (const { to, units } of paymentsBy(mined, address, asset.address))
          wallet.denials.markLost({ ...moneyOf(asset, units), to, txHash: txid })
    }
    const hasSucceeded = typeof own === 'object' && !own.error
    if (signature && isFinal) {
      const { slot, meta } = mined
      const error = meta.err ? JSON.stringify(meta.err).slice(0, 200) : undefined
      if (!hasSucceeded)
        store.put(key, { txHash: txid, slot, error, spent: `${-movementOf(mined, address).units}` })
      finalized.set(signature, slot)
    }
    if (!isFinal) return signature
    for (const asset of assetsOf(solana.chain)) await enter(txid, mined, asset)
    store.put(`${prefix}read/${txid}`, true)
    return signature
  }

  /** `done` has what this reading has compared for another account. */
  async function readAccount(
    asset: Asset,
    listed: Listed[],
    seen: typeof unfinalized,
    done: QuickLRU<string, Mined>,
  ): Promise<void> {
    const account = solana.accountFor(asset)
    let isUnbroken = true
    for (let at = 0; at < listed.length; at += AT_ONCE) {
      const batch = listed.slice(at, at + AT_ONCE)
      const fetching = batch.map(async ({ signature: txid, slot, confirmationStatus }) => {
        const isFinal = confirmationStatus === 'finalized'
        const known = seen.get(txid) ?? unfinalized.get(txid)
        if (!isFinal && known) return void seen.set(txid, { ...known, slot })
        return done.get(txid) ?? (isFinal ? requireMined : readMined)(solana.nodes.any, txid)
      })
      const fetched = await Promise.all(fetching)
      for (const [index, entry] of batch.entries()) {
        const { signature: txid, slot, confirmationStatus } = entry
        const [mined, isFinal] = [fetched[index], confirmationStatus === 'finalized']
        const signature = mined && !done.has(txid) ? await compare(txid, mined, isFinal) : undefined
        if (mined && isFinal) done.set(txid, mined)
        else if (mined) seen.set(txid, { slot, signature })
        isUnbroken &&= isFinal
        if (mined && isUnbroken) cursors.move(account, entry, stepOf(mined, account, asset.address))
      }
    }
  }

  async function read(): Promise<void> {
    const node = solana.nodes.any
    const assets = assetsOf(solana.chain).toReversed()
    const [head, first, ...lists] = await Promise.all([
      readTip(node),
      isCompared ? 0 : readFirstSlot(node),
      ...assets.map((asset) => cursors.listNew(node, solana.accountFor(asset), hasRead)),
    ])
    tip = head
    // A saved slot far past the tip was a wrong node's, and would hide a gap.
    const lastRead = [...cursors.all.values()].map(({ slot }) => slot).filter((slot) => slot <= tip.slot)
    const isAhead = savedSlot !== undefined && savedSlot > tip.slot + SAVE_EVERY_SLOTS
    const comparedTo = isAhead ? Math.max(0, ...lastRead) : savedSlot
    const seen: typeof unfinalized = new Map()
    const done = new QuickLRU<string, Mined>({ maxSize: 1000 })
    for (const [at, asset] of assets.entries()) await readAccount(asset, lists[at] ?? [], seen, done)
    unfinalized = seen
    wallet.clock.sawBlock(tip.timeMs)
    unserved =
      comparedTo !== undefined && first > comparedTo + 1 ? { from: comparedTo + 1, to: first - 1 } : undefined
    if (unserved) return
    isCompared = true
    if (savedSlot === undefined || isAhead || tip.slot >= savedSlot + SAVE_EVERY_SLOTS) saveCompared(tip.slot)
  }

  // One reading runs at a time, and all who wait for the next one share it.
  const lock = mutexify()
  let next: Promise<void> | undefined
  function refresh(): Promise<void> {
    next ??= lock().then((release) => {
      next = undefined
      return read().finally(release)
    })
    return next
  }

  async function adopt(): Promise<void> {
    if (savedSlot === undefined && cursors.all.size === 0) await cursors.adopt(watched())
  }

  return {
    refresh,
    hasRead,
    lastOf(account) {
      const cursor = cursors.all.get(account)
      return cursor && { slot: cursor.slot, signature: cursor.signature }
    },
    async include(mined) {
      const release = await lock()
      await compare(mined.transaction.signatures[0] ?? '', mined, true).finally(release)
    },
    noteExpired: (signature) => store.put(`${prefix}expired/${signature}`, true),
    async requireCompared() {
      if (!isCompared) await refresh()
      if (!unserved) return
      const { name } = solana.chain
      throw new PurserError(
        'not_compared',
        `The node of ${name} no longer serves slots ${unserved.from} to ${unserved.to}, so the journal cannot be compared with them.`,
        `The owner adds a node that does, or runs \`purser accept-gap ${name}\`.`,
      )
    },
    strangersAfter: (after) =>
      [...strangers].flatMap(([signature, { slot }]) => (slot > after ? signature : [])),
    claim(signature, id) {
      const stranger = strangers.get(signature)
      if (stranger && !stranger.claimedBy) saveStranger(signature, { ...stranger, claimedBy: id })
      return strangers.get(signature)?.claimedBy === id
    },
    tip: () => tip,
    async own(signature) {
      const key = `${prefix}own/${signature}`
      // The chain would take the two for one transaction, and both proposals would count as paid by it.
      if (await store.get(key, Own))
        throw new PurserError(
          'same_transaction',
          'This would be the very transaction that an earlier payment made, so nothing was sent.',
          'Try again.',
        )
      store.put(key, 'signed')
    },
    slotOf: (signature) =>
      finalized.get(signature) ??
      [...unfinalized.values()].find((each) => each.signature === signature)?.slot,
    async landingOf(signature) {
      const own = await store.get(`${prefix}own/${signature}`, Own)
      return own === 'signed' ? undefined : own
    },
    isUncompared: () => hasSigned && !isCompared,
    gap() {
      const gap = unserved
      function accept(): void {
        // All that the node still has was read, and its history keeps getting shorter.
        saveCompared(tip.slot)
        unserved = undefined
      }
      return gap && { ...gap, accept }
    },
    adoptHistory: () => lock().then((release) => adopt().finally(release)),
  }
}
