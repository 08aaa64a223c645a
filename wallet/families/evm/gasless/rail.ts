// The rail of operations that a bundler carries to the chain.
import { hasCode, messageOf } from '../../../../shared/errors.ts'
import { parseAmount, toBaseUnits } from '../../../../shared/money/amount.ts'
import { ordered } from '../../../../shared/store/store.ts'
import { MINUTE } from '../../../../shared/time.ts'
import type { Rail, Refusal, Sighting } from '../../../core/rail.ts'
import type { ProposalRecord } from '../../../core/record.ts'
import type { Evm } from '../evm.ts'
import { readHead } from '../fees.ts'
import { Credit } from '../nonces.ts'
import { hasWaitedLong, pauseOf } from '../rail.ts'
import { checkBlocks } from '../reorg-watch.ts'
import { ALREADY_THERE } from '../rpc/endpoint.ts'
import type { Block } from '../rpc/reads.ts'
import { readCount } from './history.ts'
import { createSearch, type Ending } from './outcome.ts'
import { CURABLE, prepare, reprice, type Signing } from './signing.ts'
import { type Attempt, operationOf, RAIL } from './work.ts'

const isUnsigned = (record: ProposalRecord): boolean => operationOf(record).attempts.length === 0

/** Has the tracker follow the chain's operations. Returns those that are open. */
export async function followRail(signing: Signing): Promise<ReadonlyMap<string, ProposalRecord>> {
  const { evm, history, bundler } = signing
  const { store, clock, tracker } = evm.wallet
  const findEnding = createSearch(evm, history, bundler)
  const creditsKey = `operation-credits/${evm.chain.chainId}/`
  /** By id, with the head at which the nonce was first seen used. */
  const holds = new Map<string, { record: ProposalRecord; usedBy?: number }>()
  const taken = new WeakSet<Attempt>()
  /** Those whose number is used, where the chain has shown by which operation. */
  const found = new WeakSet<ProposalRecord>()
  let isCompared = false
  let headNumber = 0

  function held(name: string, block: number): bigint {
    let total = 0n
    for (const { record, usedBy = Number.POSITIVE_INFINITY } of holds.values()) {
      const { fee } = record.proposal.action
      if (usedBy <= block) continue
      total +=
        BigInt(operationOf(record).needs[name] ?? 0) + (fee?.symbol === name ? parseAmount(fee.amount) : 0n)
    }
    return total
  }

  function decided(record: ProposalRecord, { outcome, anchor }: Ending, head: Block): Sighting {
    const { id } = record.proposal
    const { returns, nonce = 0 } = operationOf(record)
    function stage(): void {
      // A hold outlives its settling, for a plan whose balance was read before the operation was mined.
      clock.after(MINUTE, () => follower.open.has(id) || holds.delete(id))
      if (!returns || returns.address || !outcome.received) return
      const { amount, txHash } = outcome.received
      const units = `${toBaseUnits(parseAmount(amount), returns)}`
      store.put(creditsKey + ordered(nonce), { units, txHash, block: anchor.block })
    }
    const conclude = async () => ({ outcome, anchor, blockTimeMs: head.timestamp * 1000, stage })
    return { record, state: 'decided', conclude }
  }

  async function observe(open: ProposalRecord[]): Promise<{ sightings: Sighting[]; pauseMs: number }> {
    const isUnused = !evm.chain.gasless && open.length === 0 && history.get().next === 0
    if (isUnused && isCompared) return { sightings: [], pauseMs: MINUTE }
    const [head, count = 0] = await Promise.all([readHead(evm), readCount(evm)])
    headNumber = head.number
    await history.compare(count)

    const sightings: Sighting[] = []
    let isExplained = true
    for (const record of open) {
      const work = operationOf(record)
      const { nonce, attempts } = work
      const [last, hold] = [attempts.at(-1), holds.get(record.proposal.id)]
      if (nonce === undefined || !last || !hold) continue
      hold.usedBy = nonce < count ? Math.min(hold.usedBy ?? head.number, head.number) : undefined
      if (nonce >= count) found.delete(record)
      if (nonce < count) {
        const ending = await findEnding(work, head.number)
        if (ending) found.add(record)
        if (ending === undefined) isExplained = false
        else if (ending !== 'shallow') sightings.push(decided(record, ending, head))
      } else if (nonce === count) {
        // The bundler is not asked whether it still has it. One that no block takes is handed over again.
        const hasStalled = hasWaitedLong(evm, last, head)
        sightings.push({ record, state: 'unmined', hasStalled, isMissing: hasStalled || !taken.has(last) })
      }
    }
    isCompared ||= isExplained
    return { sightings, pauseMs: pauseOf(evm, open.length > 0) }
  }

  const compare = async (): Promise<void> => void (await observe([...follower.open.values()]))

  async function send(record: ProposalRecord): Promise<Refusal | undefined> {
    const last = operationOf(record).attempts.at(-1)
    if (!last) return undefined
    try {
      if ((await bundler().send(last.wire)) !== last.hash)
        throw bundler().wrong('gave another hash for the operation')
    } catch (error) {
      const [reason, isRefusal] = [messageOf(error), hasCode(error, 'bundler_refused')]
      if (!isRefusal || !ALREADY_THERE.test(reason)) {
        taken.delete(last)
        return { reason, curable: isRefusal && CURABLE.test(reason.slice(reason.indexOf('"'))) }
      }
    }
    taken.add(last)
    return undefined
  }

  /** The gas coin that operations brought back leaves no log, and has no nonce of the account's own. */
  const readCredits: Evm['readCredits'] = async (after, last) => {
    const unsettled = [...follower.open.values()]
      .map(operationOf)
      .filter(({ returns }) => returns && !returns.address)
    const count = unsettled.length > 0 ? await readCount(evm, last) : 0
    if (unsettled.some(({ nonce }) => nonce !== undefined && nonce < (count ?? 0))) return undefined
    const credits = await store.scan({ prefix: creditsKey, reverse: true, limit: 1000 }, Credit)
    return credits.map(([, credit]) => credit).filter(({ block }) => after < block && block <= last)
  }

  const rail: Rail = {
    name: RAIL,
    stalledNote:
      'The bundler takes it, and no block has it. The owner can cancel it, or choose another bundler.',
    hold(record) {
      holds.set(record.proposal.id, { record })
    },
    release: ({ proposal }) => void holds.delete(proposal.id),
    observe,
    send,
    isUnsigned,
    async prepare(record) {
      // An operation that the journal lacks may have taken the last number, and made this very payment.
      const isClear = () => [...follower.open.values()].every((each) => isUnsigned(each) || found.has(each))
      const list = isClear() ? await prepare(signing, record) : undefined
      return () => (list && isClear() ? list() : [])
    },
    reprice: (record, repricing) => reprice(signing, record, repricing),
    check: (anchors) => checkBlocks(evm, anchors, headNumber),
    reopen: async (record) => () => {
      store.put(creditsKey + ordered(operationOf(record).nonce ?? 0), undefined)
      record.proposal = { ...record.proposal, txHash: undefined }
    },
    compare,
    // An operation takes none of the account's nonces, so the plan of a transaction does not find it out.
    compareForApproval: async () => void (isCompared || (await compare())),
    isUncompared: () => history.get().next > 0 && !isCompared,
    adoptHistory: history.adopt,
  }
  const follower = await tracker.follow(evm.chain.chainId, rail)
  evm.holders.push(held)
  evm.readCredits = readCredits
  return follower.open
}
