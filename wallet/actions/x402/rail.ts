// The rail of EIP-3009 authorizations. The seller sends them to the chain, so this only watches.
import * as v from 'valibot'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import { FETCH_MS } from '../../../shared/x402/request.ts'
import type { Conclusion, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { checkBlocks } from '../../families/evm/reorg-watch.ts'
import { type Block, readBlock } from '../../families/evm/rpc/reads.ts'
import { isNearby, noteUnknown } from '../../families/nodes.ts'
import { openReleased } from '../../families/released.ts'
import { doubtAbout } from './expiry.ts'
import { markOwed } from './owed.ts'
import { openUsage } from './rollback-check.ts'
import { count, noteUndelivered, spendingOf, uncount } from './tallies.ts'
import { isUsed } from './token.ts'
import { type AuthorizationWork, authorizationOf, endNote, RAIL } from './work.ts'

const IDLE_MS = 15_000
/** A backlog is proved in parts, so that a failure loses little progress. */
const PROOFS_AT_ONCE = 10
/** Behind a cache or a load balancer, the logs may always trail the head by this much. */
const TRAILING_BLOCKS = 2

interface Held {
  record: ProposalRecord
  work: AuthorizationWork
  amount: bigint
  used?: { block: number; txHash?: string }
  /** While its expiry is in doubt, when to ask again on the steady clock. */
  askAt?: number
}

/** The account's authorizations, as its purchases see them. */
export interface Authorizations {
  /** What authorizations that were unused at this block can still take of an asset. */
  held(symbol: string, block: number): bigint
  /** Enters a signed nonce in the journal. */
  own(nonce: string): void
  /** Marks an authorization as carried by a fetch, or with false as no longer so. */
  carry(nonce: string, carried: boolean): void
  isCarried(nonce: string): boolean
  /** Reads the chain up to its head. It never fails: `problem` says what stood in the way. */
  look(): Promise<void>
  /** Why the journal has not been compared with the chain since the unlock, if it has not. */
  problem(): { message: string; hint: string } | undefined
}

const attached = new WeakMap<Evm, Authorizations>()

export function authorizationsOn(evm: Evm): Authorizations {
  const authorizations = attached.get(evm)
  if (!authorizations) throw new Error(`${evm.chain.name} has no rail for authorizations`)
  return authorizations
}

export async function followAuthorizations(evm: Evm): Promise<void> {
  const { wallet } = evm
  const { clock, store } = wallet
  const usage = await openUsage(evm)
  const open = new Map<string, Held>()
  // A hold outlives its settling, for a plan whose balance was read before the transfer was mined.
  const settled = new Set<Held>()
  const carriedUntil = new Map<string, number>()
  // Authorizations take no nonce, so the journal notes by itself that the chain has had one.
  const authorizedKey = `authorized/${evm.chain.chainId}`
  let hasAuthorized = (await store.get(authorizedKey, v.boolean())) ?? false
  let unread: string | undefined = 'It has not begun.'
  let headNumber = 0
  let lookers: (() => void)[] = []
  const released = await openReleased(wallet, evm.chain, RAIL, (record) => {
    const { token, authorization } = authorizationOf(record)
    return isUsed(evm, token, authorization, headNumber)
  })
  /** The blocks in which the logs show released authorizations used, by nonce. */
  const lateUses = new Map<string, number>()

  const isCarried = (nonce: string): boolean => (carriedUntil.get(nonce) ?? 0) > clock.elapsed()
  const pause = (): number => (isNearby(evm.chain) ? 250 : Math.max(1000, evm.chain.blockSeconds * 500))

  function hold(record: ProposalRecord): void {
    const work = authorizationOf(record)
    if (!hasAuthorized) store.put(authorizedKey, true)
    hasAuthorized = true
    if (!work.signature) record.proposal.stage = 'awaiting_agent'
    open.set(work.authorization.nonce, { record, work, amount: parseAmount(record.proposal.action.amount) })
  }

  function release(record: ProposalRecord): void {
    const { nonce } = authorizationOf(record).authorization
    open.delete(nonce)
    carriedUntil.delete(nonce)
  }

  /** Whether it was delivered goes into the record, so one whose fetch is under way waits for the end. */
  const mayEnd = ({ work, used }: Held): boolean => !(used && isCarried(work.authorization.nonce))

  async function conclude(entry: Held, head: Block, safe: Block): Promise<Conclusion | undefined> {
    if (!mayEnd(entry)) return undefined
    const { record, work, used } = entry
    const stageTally = used && (await count(wallet, 'spent', spendingOf(record)))
    const stageDebt = used && !work.delivered ? await markOwed(wallet, record, true) : undefined
    work.endedIn = used?.block ?? safe.number
    return {
      outcome: {
        status: used ? 'confirmed' : 'failed',
        txHash: used?.txHash,
        note: endNote(work, used !== undefined),
      },
      blockTimeMs: head.timestamp * 1000,
      anchor: work.signature ? { block: safe.number, hashes: [safe.hash] } : undefined,
      stage() {
        stageTally?.()
        stageDebt?.()
        if (stageDebt) noteUndelivered(wallet, record)
        release(record)
        if (!used && work.signature) released.watch(record, work.authorization.nonce)
        if (!used) return
        settled.add(entry)
        clock.after(MINUTE, () => settled.delete(entry))
      },
    }
  }

  /**
   * A log can be missing, or be of a block that is gone. The proof is the token's own state in a final block:
   * used, or unused after the expiry.
   */
  async function isDecided(entry: Held, safe: Block, head: Block): Promise<boolean> {
    const { token, authorization } = entry.work
    const used = await isUsed(evm, token, authorization, safe.number).catch((error) => {
      // The depth may exceed the state that the nodes keep. A final log and the present state then do.
      if (!entry.used || !hasCode(error, 'node_refused')) throw error
      return isUsed(evm, token, authorization, head.number)
    })
    if (used) {
      entry.used ??= { block: safe.number }
      return true
    }
    if (entry.used) {
      usage.rewind(entry.used.block)
      return false
    }
    const doubt = await doubtAbout(evm, entry.work, safe)
    if (!doubt) return true
    noteUnknown(entry.record, `A node shows it expired unused, and ${doubt}.`)
    entry.askAt = clock.elapsed() + 4 * pause()
    return false
  }

  async function findDecided(head: Block, safeBlock: number): Promise<Sighting[]> {
    const dueAt = ({ timestamp }: Block): Held[] =>
      [...open.values()]
        .filter(({ work, used, askAt = 0 }) =>
          used
            ? used.block <= safeBlock
            : Number(work.authorization.validBefore) <= timestamp && askAt <= clock.elapsed(),
        )
        .filter(mayEnd)
        .sort((a, b) => (a.askAt ?? 0) - (b.askAt ?? 0))
    if (dueAt(head).length === 0) return []
    // Its hash is read before what it vouches for, so a reorg in between shows at the next look.
    const safe = await readBlock(evm.node(), safeBlock)
    const due = dueAt(safe).slice(0, PROOFS_AT_ONCE)
    const decided = await Promise.all(due.map((entry) => isDecided(entry, safe, head)))
    return due
      .filter((_, at) => decided[at])
      .map((entry) => ({
        record: entry.record,
        state: 'decided',
        conclude: () => conclude(entry, head, safe),
      }))
  }

  /** Returns whether the final block has moved on. */
  async function readUses(head: Block, safeBlock: number): Promise<boolean> {
    const listed = evm.chain.tokens.flatMap(({ address }) => address ?? [])
    const tokens = [...new Set([...listed, ...[...open.values()].map(({ work }) => work.token)])]
    const finalBefore = usage.final()
    const logs = await usage.read(tokens, head.number, safeBlock)
    // What was seen above the confirmation depth may have been undone, so only this reading counts.
    for (const entry of open.values())
      if (entry.used && entry.used.block > finalBefore) entry.used = undefined
    for (const { address, topics, blockNumber, transactionHash } of logs) {
      const [, , nonce = ''] = topics
      const entry = open.get(nonce)
      if (!entry && released.suspect(nonce)) lateUses.set(nonce, blockNumber)
      if (entry?.work.token.toLowerCase() === address)
        entry.used = { block: blockNumber, txHash: transactionHash }
    }
    return usage.final() > finalBefore
  }

  function endLook(): void {
    for (const resolve of lookers) resolve()
    lookers = []
  }

  async function observe(): Promise<{ sightings: Sighting[]; pauseMs: number }> {
    const head = await readHead(evm)
    headNumber = head.number
    const safeBlock = Math.max(0, head.number - evm.chain.confirmations + 1)
    const gained = await readUses(head, safeBlock)
    const behind = safeBlock - usage.final()
    if (behind > (gained ? 0 : TRAILING_BLOCKS)) {
      unread &&= `${behind} blocks are still to be read.`
      return { sightings: [], pauseMs: gained ? 0 : pause() }
    }
    unread = undefined
    // A start must read again the logs of what is used and not yet settled.
    if (![...open.values()].some(({ used }) => used)) usage.save()
    const sightings = await findDecided(head, Math.min(safeBlock, usage.final()))
    endLook()
    const isBusy = [...open.values()].some(({ work }) => work.signature)
    return { sightings, pauseMs: sightings.length === PROOFS_AT_ONCE ? 0 : isBusy ? pause() : IDLE_MS }
  }

  function problem(): ReturnType<Authorizations['problem']> {
    const gap = usage.gap()
    if (!gap)
      return unread
        ? { message: unread, hint: 'Try again shortly. The node must serve eth_getLogs.' }
        : undefined
    return {
      message: `No node serves the logs of blocks ${gap.from} to ${gap.to}.`,
      hint: `The owner adds a node that does, or runs \`purser accept-gap ${evm.chain.name}\`.`,
    }
  }

  const look = (): Promise<void> =>
    new Promise((resolve) => {
      lookers.push(resolve)
      follower.wake(0)
    })

  function held(symbol: string, block: number): bigint {
    let total = 0n
    for (const { record, amount, used } of [...open.values(), ...settled])
      if (record.proposal.action.symbol === symbol && !(used && used.block <= block)) total += amount
    return total
  }

  const follower = await wallet.tracker.follow(evm.chain.chainId, {
    name: RAIL,
    get firstLookMs() {
      return pause()
    },
    hold,
    release,
    observe: () =>
      observe().catch((error) => {
        unread &&= messageOf(error)
        endLook()
        throw error
      }),
    isUnsigned: (record) => !authorizationOf(record).signature,
    async check(anchors) {
      const findings = await checkBlocks(evm, anchors, headNumber)
      const reorged = findings.filter(({ state }) => state === 'undone').map(({ id }) => id)
      return [...findings, ...(await released.check(reorged))]
    },
    async reopen(record) {
      const stageTally = record.proposal.status === 'confirmed' ? await uncount(wallet, record) : undefined
      const stageDebt = await markOwed(wallet, record, false)
      return () => {
        stageTally?.()
        stageDebt()
        record.proposal = { ...record.proposal, txHash: undefined }
        const { authorization, endedIn = headNumber } = authorizationOf(record)
        usage.rewind(lateUses.get(authorization.nonce) ?? endedIn)
        lateUses.delete(authorization.nonce)
        released.reopen(record)
      }
    },
    compare: look,
    isUncompared: () => hasAuthorized && problem() !== undefined,
    gap: usage.gap,
    adoptHistory: async () => usage.adopt((await readHead(evm)).number),
  })

  evm.holders.push(held)
  attached.set(evm, {
    held,
    own: usage.own,
    carry(nonce, carried) {
      if (carried) carriedUntil.set(nonce, clock.elapsed() + FETCH_MS)
      else carriedUntil.delete(nonce)
    },
    isCarried,
    look,
    problem,
  })
}
