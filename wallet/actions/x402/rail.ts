import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Rail } from '../../core/plan.ts'
import { createPoller } from '../../core/poller.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { type Ending, openEndings } from '../../families/evm/reorg-watch.ts'
import { type Block, readBlock } from '../../families/evm/rpc/reads.ts'
import { markOwed } from './owed.ts'
import { openUsage } from './rollback-check.ts'
import { count, noteUndelivered, spendingOf, uncount } from './tallies.ts'
import { isUsed } from './token.ts'
import { type AuthorizationWork, authorizationOf } from './work.ts'

const IDLE_MS = 15_000
/** Longer than any fetch. */
const FETCH_MS = MINUTE
/** A node with a rate limit would refuse a whole backlog each time that it is asked. */
const PROOFS_AT_ONCE = 10
/** Behind a cache or a load balancer, the logs may always trail the head by this much. */
const TRAILING_BLOCKS = 2

interface Tracked {
  record: ProposalRecord
  work: AuthorizationWork
  amount: bigint
  used?: { block: number; txHash?: string }
}

/** Follows the account's authorizations until the chain shows each used or expired. */
export interface Authorizations extends Rail {
  /** What authorizations that were unused at this block can still take of an asset. */
  held(symbol: string, block: number): bigint
  /** Enters a new nonce in the journal. */
  own(nonce: string): void
  /** Marks an authorization as carried by a fetch, or with false as no longer so. */
  carry(nonce: string, carried: boolean): void
  isCarried(nonce: string): boolean
  /** Reads the chain up to its head. It never fails: `problem` says what stood in the way. */
  look(): Promise<void>
  /** Why the journal has not been compared with the chain since the unlock, if it has not. */
  problem(): string | undefined
  adoptHistory(): Promise<void>
  stop(): void
}

function noteOf({ work: { delivered, httpStatus, signature }, used }: Tracked): string | undefined {
  if (!signature && !used) return 'The fetch was not repeated after its approval, so nothing was paid.'
  if (!used) return 'The authorization expired unused, so nothing was paid.'
  if (delivered) return undefined
  return `It was paid, not delivered: ${httpStatus ? `the seller answered ${httpStatus}` : 'no answer came'}.`
}

export async function followAuthorizations(evm: Evm): Promise<Authorizations> {
  const { wallet } = evm
  const { clock } = wallet
  const usage = openUsage(evm)
  const endings = await openEndings(evm)
  const tracked = new Map<string, Tracked>()
  // A hold outlives its settling, for a plan whose balance was read before the transfer was mined.
  const settled = new Set<Tracked>()
  const carriedUntil = new Map<string, number>()
  const poller = createPoller(poll, clock.elapsed, (error) =>
    wallet.log(`${evm.chain.name}, authorizations: ${messageOf(error)}`),
  )
  let problem: string | undefined = 'It has not begun.'
  let looking: Promise<void> | undefined
  let looked = (): void => {}

  const isCarried = (nonce: string): boolean => (carriedUntil.get(nonce) ?? 0) > clock.elapsed()
  const pause = (): number =>
    evm.chain.rpc.every(isLoopbackUrl) ? 250 : Math.max(1000, evm.chain.blockSeconds * 500)

  function track(record: ProposalRecord): void {
    const work = authorizationOf(record)
    tracked.set(work.authorization.nonce, {
      record,
      work,
      amount: parseAmount(record.proposal.action.amount),
    })
  }

  async function settle(entry: Tracked, head: Block, safe?: Block): Promise<void> {
    const { record, work, used } = entry
    const stageTally = used && (await count(wallet, 'spent', spendingOf(record)))
    const stageDebt = used && !work.delivered ? await markOwed(wallet, record, true) : undefined
    const status = used ? 'confirmed' : 'failed'
    wallet.book.settle(record, { status, txHash: used?.txHash, note: noteOf(entry) }, head.timestamp * 1000)
    if (safe && work.signature)
      endings.add({ id: record.proposal.id, block: safe.number, hash: safe.hash, usedIn: used?.block })
    stageTally?.()
    stageDebt?.()
    if (stageDebt) noteUndelivered(wallet, record)
    tracked.delete(work.authorization.nonce)
    carriedUntil.delete(work.authorization.nonce)
    if (!used) return
    settled.add(entry)
    setTimeout(() => settled.delete(entry), MINUTE)
  }

  /** A reorg deeper than the confirmation depth undid the block on which it ended, so the chain decides anew. */
  async function reopen({ id, block, usedIn = block }: Ending): Promise<void> {
    const record = await wallet.book.find(id)
    const stageTally = record.proposal.status === 'confirmed' ? await uncount(wallet, record) : undefined
    const stageDebt = await markOwed(wallet, record, false)
    const note = 'A reorg undid its outcome. It counts as spent until it is used or has expired.'
    record.proposal = { ...record.proposal, status: 'submitted', txHash: undefined, note }
    wallet.book.save(record, { change: 'reopened' })
    stageTally?.()
    stageDebt()
    endings.remove(id)
    usage.rewind(usedIn)
    track(record)
  }

  /**
   * A log can be missing, or be of a block that is gone. The proof is the token's own state in a final block:
   * used, or unused after the expiry.
   */
  async function isDecided(entry: Tracked, safe: Block, head: Block): Promise<boolean> {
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
    if (!entry.used) return true
    usage.rewind(entry.used.block)
    return false
  }

  /** Whether it was delivered goes into the record, so one whose fetch is under way waits for the end. */
  const mayEnd = ({ work: { authorization }, used }: Tracked): boolean =>
    tracked.has(authorization.nonce) && !(used && isCarried(authorization.nonce))

  /** Ends what the chain has decided, unless an earlier end must first be opened again. */
  async function conclude(head: Block, safeBlock: number): Promise<'reopened' | undefined> {
    const dueAt = ({ timestamp }: Block): Tracked[] =>
      [...tracked.values()]
        .filter(({ work, used }) =>
          used ? used.block <= safeBlock : Number(work.authorization.validBefore) <= timestamp,
        )
        .filter(mayEnd)
    // Its hash is read before what it vouches for, so a reorg in between shows at the next look.
    const safe = dueAt(head).length > 0 ? await readBlock(evm.node(), safeBlock) : undefined
    const undone = await endings.findUndone(head.number)
    if (undone) return wallet.inTurn(() => reopen(undone)).then(() => 'reopened')
    if (!safe) return undefined
    for (const due = dueAt(safe); due.length > 0; ) {
      const some = due.splice(0, PROOFS_AT_ONCE)
      const decided = await Promise.all(some.map((entry) => isDecided(entry, safe, head)))
      await wallet.inTurn(async () => {
        for (const [at, entry] of some.entries())
          if (decided[at] && mayEnd(entry)) await settle(entry, head, safe)
      })
    }
    return undefined
  }

  /** Returns whether the final block has moved on. */
  async function readUses(head: Block, safeBlock: number): Promise<boolean> {
    const listed = evm.chain.tokens.flatMap(({ address }) => address ?? [])
    const tokens = [...new Set([...listed, ...[...tracked.values()].map(({ work }) => work.token)])]
    const finalBefore = usage.final()
    const logs = await usage.read(tokens, head.number, safeBlock)
    // What was seen above the confirmation depth may have been undone, so only this reading counts.
    for (const entry of tracked.values())
      if (entry.used && entry.used.block > finalBefore) entry.used = undefined
    for (const { address, topics, blockNumber, transactionHash } of logs) {
      const entry = tracked.get(topics[2] ?? '')
      if (entry?.work.token.toLowerCase() === address)
        entry.used = { block: blockNumber, txHash: transactionHash }
    }
    return usage.final() > finalBefore
  }

  function endLook(): void {
    looked()
    looking = undefined
  }

  /** Returns how long to wait before looking again. */
  async function follow(): Promise<number> {
    const head = await readHead(evm)
    const safeBlock = Math.max(0, head.number - evm.chain.confirmations + 1)
    const gained = await readUses(head, safeBlock)
    const behind = safeBlock - usage.final()
    if (behind > (gained ? 0 : TRAILING_BLOCKS)) {
      problem &&= `${behind} blocks are still to be read.`
      return gained ? 0 : pause()
    }
    problem = undefined
    if ((await conclude(head, Math.min(safeBlock, usage.final()))) === 'reopened') return 0
    if (![...tracked.values()].some(({ used }) => used)) usage.save()
    endLook()
    return [...tracked.values()].some(({ work }) => work.signature) ? pause() : IDLE_MS
  }

  function poll(): Promise<number> {
    return follow().catch((error) => {
      problem &&= messageOf(error)
      endLook()
      throw error
    })
  }

  return {
    track,
    // The seller sends it to the chain.
    broadcast: async () => poller.wake(pause()),
    async replace({ proposal: { id } }, how) {
      const head = await readHead(evm)
      await wallet.inTurn(async () => {
        const entry = [...tracked.values()].find(({ record }) => record.proposal.id === id)
        if (how === 'cancel' && entry && !entry.work.signature) return settle(entry, head)
        throw new PurserError(
          'not_replaceable',
          `${id} is an authorization, which can only be cancelled before it is signed.`,
          'Wait until it is used or has expired.',
        )
      })
    },
    held(symbol, block) {
      let total = 0n
      for (const { record, amount, used } of [...tracked.values(), ...settled]) {
        if (record.proposal.action.symbol === symbol && !(used && used.block <= block)) total += amount
      }
      return total
    },
    own: usage.own,
    carry(nonce, carried) {
      if (carried) carriedUntil.set(nonce, clock.elapsed() + FETCH_MS)
      else carriedUntil.delete(nonce)
    },
    isCarried,
    look() {
      poller.wake(0)
      looking ??= new Promise((resolve) => {
        looked = resolve
      })
      return looking
    },
    problem: () => problem,
    adoptHistory: async () => usage.adopt((await readHead(evm)).number),
    stop: poller.stop,
  }
}
