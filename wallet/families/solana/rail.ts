// The rail of payments. One attempt is valid at a time, and the next is signed only once it has expired unused.

import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { feeOf, Transfer } from '../../../shared/families/solana/transfer.ts'
import { larger } from '../../../shared/money/amount.ts'
import { valuedLike } from '../../../shared/money/dollars.ts'
import type { Outcome, Rail, Repricing, Resigning, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { isNearby } from '../nodes.ts'
import type { Spender } from './attempts.ts'
import { Attempt, findLostAttempt, releaseHold, signAttempt } from './attempts.ts'
import { fateOf, recheckUnlanded } from './fate.ts'
import { readSnapshot, unansweredFaults } from './funds.ts'
import type { Landing } from './history.ts'
import { learnBalances } from './known-balances.ts'
import { moneyOf } from './solana.ts'

export const RAIL = 'solana'

/** Each lasts about a minute. */
const MAX_ATTEMPTS = 3

const PaymentWork = v.object({ transfer: Transfer, attempts: v.tupleWithRest([Attempt], Attempt) })

/** The record's own work object, so that changes to it are saved with the record. The newest attempt is first. */
function workOf({ work }: ProposalRecord): v.InferOutput<typeof PaymentWork> {
  const unknown: unknown = work
  v.assert(PaymentWork, unknown)
  return unknown
}

/** How long to wait between looks at the chain. */
export function pauseOn({ solana }: Spender, isBusy: boolean): number {
  const [busyMs, idleMs] = isNearby(solana.chain) ? [200, 1000] : [2000, 30_000]
  return isBusy ? busyMs : idleMs
}

export function openRail(spender: Spender): Rail {
  const { solana, history, rechecks, holds } = spender
  /** Attempts that are proved expired, and whether the judge has been asked for the next. */
  const expired = new WeakMap<Attempt, { slot: number; wasAsked: boolean }>()
  // What an earlier run left is never signed again: an older copy of the journal may lack the owner's cancel,
  // which leaves no trace on the chain.
  const inherited = new Set(
    [...solana.wallet.proposals.open.values()].filter(({ work }) => work?.rail === RAIL),
  )
  const refusals = new WeakMap<ProposalRecord, string>()

  /** Whether any of a proposal's attempts is in a block, finalized or not. */
  const hasLanded = (attempts: Attempt[]): boolean =>
    attempts.some(({ signature }) => history.slotOf(signature) !== undefined)

  /** The landings are those of all its attempts, of which wrong nodes may have let several be paid. */
  function outcomeOf({ asset, units }: Transfer, landings: Landing[]): Outcome {
    const paid = landings.filter(({ error }) => !error).map(({ txHash }) => txHash)
    const spent = landings.reduce((sum, each) => sum + BigInt(each.spent), 0n)
    const sent = asset.address ? 0n : BigInt(units) * BigInt(paid.length)
    // A wrong node's balances must not give a fee that adds to a budget.
    const feePaid = moneyOf(solana.chain.coin, larger(0n, spent - sent))
    if (paid.length === 0) {
      const note = `Only its fee was paid: it failed with ${landings[0]?.error}.`
      return { status: 'failed', txHash: landings[0]?.txHash, feePaid, note }
    }
    const note = `It was paid ${paid.length} times, and its amount is their sum: ${paid.join(', ')}.`
    return { status: 'confirmed', txHash: paid[0], feePaid, ...(paid.length > 1 && { note }) }
  }

  function decided(record: ProposalRecord, outcome: Outcome, landings: Landing[] = []): Sighting {
    const { transfer, attempts } = workOf(record)
    function stage(): void {
      releaseHold(spender, record.proposal.id, outcome.feePaid !== undefined)
      for (const { txHash } of landings) rechecks.forget(txHash)
    }
    async function conclude() {
      if (attempts.length > 1) await recheckUnlanded(spender, { record, transfer, attempts })
      const times = BigInt(landings.filter(({ error }) => !error).length)
      if (times > 1n) {
        const { action } = record.proposal
        const sum = valuedLike(moneyOf(transfer.asset, BigInt(transfer.units) * times), action)
        record.proposal = { ...record.proposal, action: { ...action, ...sum } }
      }
      return { outcome, blockTimeMs: history.tip().timeMs, stage }
    }
    return { record, state: 'decided', conclude }
  }

  async function sight(record: ProposalRecord): Promise<Sighting | []> {
    const { transfer, attempts } = workOf(record)
    const [attempt] = attempts
    const proved = expired.get(attempt)
    const fate = proved
      ? ({ state: 'expired', slot: proved.slot } as const)
      : await fateOf(spender, { record, transfer, attempts })
    if (fate.state === 'doubtful') return []
    const found = await Promise.all(attempts.map(({ signature }) => history.landingOf(signature)))
    const landings = found.filter((landing) => landing !== undefined)
    const unmined = { record, state: 'unmined', isMissing: false, hasStalled: false } as const
    // Once an earlier attempt is in a block, the newest is no longer sent, and only its end is awaited.
    if (fate.state === 'open') return { ...unmined, isMissing: landings.length === 0 && !hasLanded(attempts) }
    if (hasLanded(attempts.filter((_, at) => !found[at]))) return unmined
    if (fate.state !== 'expired' || landings.length > 0)
      return decided(record, outcomeOf(transfer, landings), landings)

    const { wasAsked = false } = expired.get(attempt) ?? {}
    expired.set(attempt, { slot: fate.slot, wasAsked })
    const lost = await findLostAttempt(spender, record.proposal.id, transfer, fate.slot)
    if (typeof lost === 'object') {
      const note = 'A transaction that the journal lacked paid this amount to this recipient.'
      return decided(record, { ...outcomeOf(transfer, [lost]), note })
    }
    if (lost === 'open') return unmined
    // A stranger shows that the key is in use elsewhere, where this may have been paid in another way.
    const hasStrangers = history.strangersAfter(fate.slot).length > 0
    const isInherited = inherited.has(record)
    if (record.cancelling || isInherited || wasAsked || hasStrangers || attempts.length >= MAX_ATTEMPTS) {
      const why = record.cancelling ? 'The owner cancelled it' : 'It got into no block'
      const note = [
        `${why}, and its blockhash has expired, so nothing was paid.`,
        isInherited &&
          !record.cancelling &&
          'A payment from before the last unlock is not signed again. Propose it anew if it is still due.',
        refusals.get(record),
      ]
      return decided(record, { status: 'failed', note: note.filter(Boolean).join(' ') })
    }
    return { ...unmined, isMissing: true, hasStalled: true }
  }

  async function reprice(record: ProposalRecord, { cancel, byOwner }: Repricing): Promise<() => Resigning[]> {
    // Nothing can replace a Solana transaction. A cancel signs nothing, and only ends the sending.
    if (cancel) return () => [{ record, sign: async () => {} }]
    if (byOwner) {
      const message = `${record.proposal.id} is on Solana, where nothing can replace a transaction.`
      throw new PurserError('not_replaceable', message, 'Within about a minute it lands or expires.')
    }
    const { transfer, attempts } = workOf(record)
    const snapshot = await readSnapshot(spender, transfer.asset, transfer.to)
    return () => {
      const proved = expired.get(attempts[0])
      if (record.cancelling || !proved || proved.wasAsked || hasLanded(attempts)) return []
      proved.wasAsked = true
      const [fault] = unansweredFaults(snapshot, record)
      if (fault) {
        refusals.set(record, `It was not signed again: ${fault.message}`)
        return []
      }
      const sign: Resigning['sign'] = async (grant) =>
        void attempts.unshift(await signAttempt(spender, grant, transfer, snapshot))
      return [{ record, fee: moneyOf(solana.chain.coin, feeOf(transfer)), sign }]
    }
  }

  return {
    name: RAIL,
    get firstLookMs() {
      return pauseOn(spender, true) / 2
    },
    stalledNote: 'Nodes take it and no block has it. It is sent again until its blockhash is proved expired.',
    hold(record) {
      const { transfer, attempts } = workOf(record)
      holds.set(record.proposal.id, { transfer, signature: attempts[0].signature })
      record.proposal.txHash = attempts[0].signature
    },
    async observe(open) {
      await history.refresh()
      // A node that is gone must not hold up the payments.
      void rechecks.look(history)
      await learnBalances(spender)
      const sightings = (await Promise.all(open.map(sight))).flat()
      return { sightings, pauseMs: pauseOn(spender, open.length > 0) }
    },
    async send(record) {
      const [attempt] = workOf(record).attempts
      if (record.cancelling || expired.has(attempt)) return undefined
      try {
        const options = { encoding: 'base64', preflightCommitment: 'confirmed' }
        await solana.nodes.any.call('sendTransaction', [attempt.raw, options], v.string())
        refusals.delete(record)
        return undefined
      } catch (error) {
        const reason = messageOf(error)
        if (/already been processed/i.test(reason)) return undefined
        if (!/blockhash not found/i.test(reason)) refusals.set(record, reason)
        return { reason, curable: false }
      }
    },
    reprice,
    async check(anchors) {
      // Only what is finalized is entered.
      const final = [...anchors.keys()].map((id) => ({ id, state: 'final' as const }))
      return [...final, ...(await rechecks.undone(history))]
    },
    async compare() {
      await history.refresh()
      await rechecks.look(history)
    },
    compareForApproval: history.refresh,
    isUncompared: history.isUncompared,
    gap: history.gap,
    adoptHistory: history.adoptHistory,
  }
}
