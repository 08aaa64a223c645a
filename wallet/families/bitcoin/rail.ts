// The part of the rail that needs the Bitcoin libraries. The account loads it once there is a history.
import { HOUR } from '../../../shared/time.ts'
import type { Finding, Outcome, Rail, Sighting } from '../../core/rail.ts'
import type { Anchor, ProposalRecord } from '../../core/record.ts'
import { findLostAttempt } from './lost-attempt.ts'
import { inBtc } from './network.ts'
import { isCancelled, reprice } from './reprice.ts'
import { isEvicted, leadOf, type OpenPayment, rivalOf, type Spender, unminedOf } from './spender.ts'
import { attemptsOf } from './work.ts'

/** A payment has stalled after this many blocks without it. */
const PATIENCE_BLOCKS = 3
/** No reorg is expected to reach further back. */
const REORG_BLOCKS = 100
/** A server is left after this many looks in a row at which it lacks a payment or is behind. */
const LOOKS_FOR_A_SERVER = 10
/** Blocks are rarely an hour apart, and their times can be two hours off. */
const BEHIND_MS = 3 * HOUR

export interface LoadedRail extends Required<Pick<Rail, 'hold' | 'send' | 'reprice' | 'check' | 'reverse'>> {
  look(): Promise<Sighting[]>
  /** Whether there is reason to look though the server reports no change. */
  isBusy(): boolean
}

export function openRail(spender: Spender): LoadedRail {
  const { bitcoin, history, proofs, outbox, open } = spender
  // The height at which a payment was last reported as stalled. Little changes until the next block.
  const stalledAt = new WeakMap<ProposalRecord, number>()
  let lastRepricing: Promise<unknown> = Promise.resolve()
  let idleLooks = 0
  let inDoubt = false

  /** How it ends if what is mined stays so, and the transactions that this rests on. */
  function outcomeOf(payment: OpenPayment): { outcome: Outcome; txids: string[] } {
    const lead = leadOf(spender, payment)
    if (!lead) {
      const txids = payment.attempts.flatMap((attempt) => rivalOf(spender, attempt) ?? [])
      const note = `Nothing was paid: the transaction ${txids[0]} spent a coin that it depended on.`
      return { outcome: { status: 'failed', note }, txids }
    }
    const paid = { txHash: lead.txid, feePaid: inBtc(lead.fee) }
    const outcome: Outcome = lead.pays
      ? { status: 'confirmed', ...paid }
      : { status: 'failed', ...paid, note: 'The owner cancelled it.' }
    return { outcome, txids: [lead.txid] }
  }

  /** A payment is decided once an attempt is confirmed, or a confirmed transaction rules out each one. */
  async function findDecided(payment: OpenPayment): Promise<Sighting[]> {
    const known = outcomeOf(payment)
    const lost = leadOf(spender, payment) ? undefined : await findLostAttempt(spender, payment)
    const { outcome, txids } = lost ?? known
    if (txids.some((txid) => history.depthOf(txid) < bitcoin.chain.confirmations)) return []
    const heights = txids.map((txid) => history.heightOf(txid) ?? 0)
    await Promise.all(txids.map((txid, at) => proofs.confirmedAt(txid, heights[at] ?? 0)))
    const { record, attempts } = payment
    const mined = attempts.find(({ txid }) => txid === outcome.txHash)
    if (mined?.pays?.to === bitcoin.address) await history.receive(mined.txid, mined.pays.value)

    const conclusion = {
      outcome,
      blockTimeMs: history.tip().time,
      anchor: { block: Math.max(...heights), hashes: txids },
      stage: () => open.delete(record.proposal.id),
    }
    async function conclude() {
      if (outcomeOf(payment).txids.join() !== known.txids.join()) return undefined
      return !lost || history.claim(lost.txids[0], record.proposal.id) ? conclusion : undefined
    }
    return [{ record, state: 'decided', conclude }]
  }

  function findUnmined(): (Sighting & { state: 'unmined' })[] {
    const { height } = history.tip()
    return unminedOf(spender).map(({ payment, lead }) => {
      const { record } = payment
      // A cancel is lost if the parent that it was built on loses to an earlier attempt.
      const isCancelLost = lead.pays !== undefined && isCancelled(payment)
      if (isEvicted(spender, lead)) return { record, state: 'unmined', isMissing: false, hasStalled: false }
      const hasStalled =
        (isCancelLost || height - lead.height >= PATIENCE_BLOCKS) && stalledAt.get(record) !== height
      return {
        record,
        state: 'unmined',
        isMissing: history.heightOf(lead.txid) === undefined && !isCancelLost,
        hasStalled,
      }
    })
  }

  /** A server that answers but does not help would otherwise hold the coins and the budget for good. */
  function leaveIfUseless(isLacking: boolean): void {
    const behind = open.size > 0 && bitcoin.wallet.clock.now() - history.tip().time > BEHIND_MS
    idleLooks = behind || isLacking ? idleLooks + 1 : 0
    if (idleLooks < LOOKS_FOR_A_SERVER) return
    idleLooks = 0
    bitcoin.electrum.caught(behind ? 'is behind the chain' : 'does not relay a payment')
  }

  /** The highest block whose anchors no reorg can reach. A tip may be too high, so the block on top must exist. */
  async function lastFinalBlock(watched: [string, Anchor][]): Promise<number> {
    const depth = REORG_BLOCKS + bitcoin.chain.confirmations
    const deep = watched.map(([, { block }]) => block).filter((block) => block + depth < history.tip().height)
    if (deep.length === 0) return -1
    const highest = deep.reduce((a, b) => Math.max(a, b))
    return bitcoin.electrum.call('block.header', highest + depth).then(
      () => highest,
      () => -1,
    )
  }

  function checkOne([id, { block, hashes }]: [string, Anchor], final: number): Finding[] {
    if (hashes.every((txid) => history.depthOf(txid) > 0))
      return block <= final ? [{ id, state: 'final' }] : []
    if (block <= history.tip().height) return [{ id, state: 'undone' }]
    // A receipt goes by its transaction's id. A server that is only behind takes none out of the books.
    return id === hashes[0] && history.heightOf(id) === undefined ? [] : [{ id, state: 'unreached' }]
  }

  /** What an unknown transaction has ruled out may still be paid by another, which the server did not have yet. */
  async function checkLost([id, { hashes }]: [string, Anchor]): Promise<Finding[]> {
    if (id === hashes[0] || !hashes.some(history.isStranger)) return []
    const record = await bitcoin.wallet.proposals.find(id)
    if (record.proposal.status !== 'failed') return []
    const payment = { record, attempts: attemptsOf(record) }
    const lost = leadOf(spender, payment) ? undefined : await findLostAttempt(spender, payment)
    return lost ? [{ id, state: 'undone', note: lost.outcome.note }] : []
  }

  return {
    hold(record) {
      const payment = { record, attempts: attemptsOf(record) }
      open.set(record.proposal.id, Object.assign(open.get(record.proposal.id) ?? payment, payment))
      record.proposal.txHash = payment.attempts.at(-1)?.txid
      record.cancelling ||= isCancelled(payment)
    },
    async look() {
      await history.refresh()
      const decided: Sighting[] = []
      for (const payment of [...open.values()]) {
        const lead = leadOf(spender, payment)
        if (lead) payment.record.proposal.txHash = lead.txid
        decided.push(...(await findDecided(payment)))
      }
      const unmined = findUnmined()
      leaveIfUseless(unmined.some(({ isMissing }) => isMissing))
      return [...decided, ...unmined]
    },
    async send({ proposal }) {
      const payment = open.get(proposal.id)
      const lead = payment && leadOf(spender, payment)
      if (!lead || (lead.pays && isCancelled(payment)) || isEvicted(spender, lead)) return undefined
      return outbox.send(lead)
    },
    async reprice(record, repricing) {
      // Parents are asked about first and must be answered first, or they would have to outbid raised children.
      const pricing = reprice(spender, record, repricing)
      lastRepricing = Promise.allSettled([lastRepricing, pricing]).then(() => {})
      await lastRepricing
      const list = await pricing
      stalledAt.set(record, history.tip().height)
      return list
    },
    async check(anchors) {
      const watched = history.tip().height > 0 ? [...anchors] : []
      const final = await lastFinalBlock(watched)
      const own = watched.flatMap((each) => checkOne(each, final))
      const all = [...own, ...(await Promise.all(watched.map(checkLost))).flat()]
      const findings = [...new Map(all.map((finding) => [finding.id, finding])).values()]
      inDoubt = findings.some(({ state }) => state !== 'final')
      return findings
    },
    reverse: async (txid) => () => history.forgetReceipt(txid),
    isBusy: () => open.size > 0 || inDoubt,
  }
}
