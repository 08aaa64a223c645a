import * as v from 'valibot'
import type { Chain } from '../../../shared/money/assets.ts'
import { ordered } from '../../../shared/store/store.ts'
import type { Wallet } from '../../core/wallet.ts'
import type { Node } from './rpc/node.ts'
import { readCode, readNonce, readReceipt } from './rpc/reads.ts'
import { workOf } from './work.ts'

/** How many settled transactions back holds are kept. */
const HOLDS_KEPT = 4096
/** How many lower counts in a row outweigh one that was adopted. */
const DOUBTS_TO_LOWER = 3

const LOANS_KEPT = 8

/** The gas coin that an action brought back, which leaves no log of its own. */
export const Credit = v.object({ units: v.string(), txHash: v.string(), block: v.number() })
export type Credit = v.InferOutput<typeof Credit>

const Loans = v.array(v.tuple([v.number(), v.string()]))

/** Which proposal took a nonce and, once settled, how much of the gas coin that cost. */
const Use = v.object({
  id: v.string(),
  debit: v.optional(v.string()),
  credit: v.optional(Credit),
})
type Use = v.InferOutput<typeof Use>

/** The account's nonces, which only the isolate hands out, and the funds that unmined transactions hold. */
export interface Nonces {
  next(): number
  /** Whether the journal has any word of this chain. */
  known(): boolean
  record(nonce: number, use: Use): void
  useOf(nonce: number): Promise<Use | undefined>
  /**
   * Notes that a signed delegation (EIP-7702) may take this nonce, and leave the account with this code. Others
   * decide whether it ever lands, so the nonce is still handed out, and whichever comes first takes it.
   */
  lend(nonce: number, code: string): void
  lentFor(nonce: number): string | undefined
  /** Takes the chain's count as it stands. */
  adopt(count: number): void
  /** Reports a rollback if the chain has seen transactions that the journal has not. */
  compare(count: number): Promise<void>
  /** Whether a count has been compared since the unlock. */
  compared(): boolean
  hold(nonce: number, needs: Record<string, string>): void
  /** What the transactions from this nonce on will take of an asset. */
  held(symbol: string, fromNonce: number): bigint
}

export async function openNonces(
  wallet: Wallet,
  chain: Chain,
  address: string,
  node: () => Node,
  lost: { report(reason: string, first: number, end: number): void; dropFrom(count: number): void },
): Promise<Nonces> {
  const { store } = wallet
  const prefix = `nonce/${chain.chainId}/`
  const floorKey = `nonce-floor/${chain.chainId}`
  const loansKey = `nonce-loans/${chain.chainId}`
  const [[last], floor, lent] = await Promise.all([
    store.scan({ prefix, reverse: true, limit: 1 }, Use),
    store.get(floorKey, v.number()),
    store.get(loansKey, Loans),
  ])
  /** One past the last nonce that the journal has. */
  let own = last ? Number(last[0]) + 1 : 0
  let next = Math.max(own, floor ?? 0)
  let doubts = 0
  let firstHeld = Number.POSITIVE_INFINITY
  let compared = false
  let known = last !== undefined || floor !== undefined
  const holds = new Map<number, Record<string, string>>()

  const loans = new Map(lent)

  function adopt(count: number): void {
    next = Math.max(own, count)
    doubts = 0
    known = true
    store.put(floorKey, next)
  }

  /** Whether this nonce was lent to an undoing of the delegation that a cancel has replaced. */
  async function isLoanCancelled(nonce: number): Promise<boolean> {
    const use = loans.get(nonce) === '0x' ? await store.get(prefix + ordered(nonce - 1), Use) : undefined
    if (!use) return false
    const { transactions } = workOf(await wallet.proposals.find(use.id))
    const { attempts = [], outcome } = transactions.find((each) => each.nonce === nonce - 1) ?? {}
    const cancels = attempts.filter((each) => each.cancels)
    if (outcome) return cancels.some(({ hash }) => hash === outcome.hash)
    return (await Promise.all(cancels.map(({ hash }) => readReceipt(node(), hash, true)))).some(Boolean)
  }

  /** Whether the wallet's own delegations explain a count above the journal's. Once mined, they are taken up. */
  async function isExplainedByLoans(count: number): Promise<boolean> {
    for (let nonce = next; nonce < count; nonce++)
      if (!loans.has(nonce) || (await isLoanCancelled(nonce))) return false
    const [mined, code] = await Promise.all([readNonce(node(), address, 'latest'), readCode(node(), address)])
    if (mined <= next) return true
    if (loans.get(mined - 1) !== code) return false
    adopt(mined)
    return true
  }

  return {
    adopt,
    lend(nonce, code) {
      known = true
      store.put(loansKey, [...loans.set(nonce, code)].slice(-LOANS_KEPT))
    },
    lentFor: (nonce) => loans.get(nonce),
    next: () => next,
    known: () => known,
    record(nonce, use) {
      own = Math.max(own, nonce + 1)
      next = Math.max(next, own)
      known = true
      store.put(prefix + ordered(nonce), use)
      // A hold outlives its settling, for a plan whose balance was read before the transaction was mined.
      if (use.debit !== undefined) holds.delete(nonce - HOLDS_KEPT)
    },
    useOf: (nonce) => store.get(prefix + ordered(nonce), Use),
    compared: () => compared,
    async compare(said) {
      // One answer may be wrong, so a count above the journal's is asked for again.
      const count = said > next ? Math.min(said, await readNonce(node(), address, 'pending')) : said
      compared ||= count === said || count > next
      // A transaction from elsewhere can be dropped, and a node can be wrong. Signing past the gap that
      // this leaves would hold up every later transaction for good.
      doubts = count < next && next > own ? doubts + 1 : 0
      if (doubts >= DOUBTS_TO_LOWER) {
        adopt(count)
        lost.dropFrom(next)
      }
      if (count <= next || (await isExplainedByLoans(count))) return
      const unknown = count - next
      if (unknown <= 0) return
      adopt(count)
      lost.report(
        `On ${chain.name} this wallet has sent ${count} transactions, and the journal lacks ${unknown} of them: its store is an older copy, or its key is in use elsewhere.`,
        count - unknown,
        count,
      )
    },
    hold(nonce, needs) {
      holds.set(nonce, needs)
      firstHeld = Math.min(firstHeld, nonce)
    },
    held(symbol, fromNonce) {
      let total = 0n
      for (let nonce = Math.max(fromNonce, firstHeld); nonce < own; nonce++) {
        total += BigInt(holds.get(nonce)?.[symbol] ?? 0)
      }
      return total
    },
  }
}
