// The rail of payments. One attempt is valid at a time, and the next is signed only once it has expired unused.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { feeOf, Transfer } from '../../../shared/families/solana/transfer.ts'
import type { Outcome, Rail, Repricing, Resigning, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { isNearby } from '../nodes.ts'
import {
  Attempt,
  fateOf,
  findLostAttempt,
  releaseHold,
  type Spender,
  signAttempt,
  signerOf,
} from './attempts.ts'
import type { Landing } from './history.ts'
import { learnBalances } from './known-balances.ts'
import { readLifetime } from './rpc.ts'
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
  const { solana, history, holds } = spender
  /** Attempts that are proved expired, and whether the judge has been asked for the next. */
  const expired = new WeakMap<Attempt, { wasAsked: boolean }>()
  // If the journal is an older copy, it may lack an attempt that is still valid. So what an earlier run left
  // is signed again only when every blockhash from before this unlock has expired.
  const inherited = new Set(
    [...solana.wallet.proposals.open.values()].filter(({ work }) => work?.rail === RAIL),
  )
  let unlockHeight: number | undefined
  const refusals = new WeakMap<ProposalRecord, string>()

  function outcomeOf({ asset, units }: Transfer, { txHash, error, spent }: Landing): Outcome {
    const feePaid = moneyOf(solana.chain.coin, BigInt(spent) - (error || asset.address ? 0n : BigInt(units)))
    if (!error) return { status: 'confirmed', txHash, feePaid }
    return { status: 'failed', txHash, feePaid, note: `Only its fee was paid: it failed with ${error}.` }
  }

  function decided(record: ProposalRecord, outcome: Outcome): Sighting {
    const stage = () => releaseHold(spender, record.proposal.id, outcome.feePaid !== undefined)
    return {
      record,
      state: 'decided',
      conclude: async () => ({ outcome, blockTimeMs: history.tip().timeMs, stage }),
    }
  }

  async function sight(record: ProposalRecord): Promise<Sighting> {
    const { transfer, attempts } = workOf(record)
    const [attempt] = attempts
    const fate = expired.has(attempt) ? 'expired' : await fateOf(spender, attempt)
    if (typeof fate === 'object') return decided(record, outcomeOf(transfer, fate))
    const unmined = { record, state: 'unmined', isMissing: true, hasStalled: false } as const
    if (fate === 'open') return { ...unmined, isMissing: history.slotOf(attempt.signature) === undefined }

    const { wasAsked = false } = expired.get(attempt) ?? {}
    expired.set(attempt, { wasAsked })
    const mayHaveOthers = inherited.has(record) && history.tip().height <= (unlockHeight ?? 0)
    const strangers = history.strangersAfter(attempt.slot)
    const lost = await findLostAttempt(spender, record.proposal.id, transfer, strangers)
    if (typeof lost === 'object') {
      const note = 'A transaction that the journal lacked paid this amount to this recipient.'
      return decided(record, { ...outcomeOf(transfer, lost), note })
    }
    if (lost === 'open' || (strangers.length > 0 && mayHaveOthers)) return { ...unmined, isMissing: false }
    // The journal may also lack the owner's cancel, so past a stranger nothing is signed again.
    if (record.cancelling || wasAsked || strangers.length > 0 || attempts.length >= MAX_ATTEMPTS) {
      const why = record.cancelling ? 'The owner cancelled it' : 'It got into no block'
      const note = [`${why}, and its blockhash has expired, so nothing was paid.`, refusals.get(record)]
      return decided(record, { status: 'failed', note: note.filter(Boolean).join(' ') })
    }
    return { ...unmined, hasStalled: !mayHaveOthers }
  }

  async function reprice(record: ProposalRecord, { cancel, byOwner }: Repricing): Promise<() => Resigning[]> {
    // Nothing can replace a Solana transaction. A cancel signs nothing, and only ends the sending.
    if (cancel) return () => [{ record, sign: async () => {} }]
    if (byOwner) {
      const message = `${record.proposal.id} is on Solana, where nothing can replace a transaction.`
      throw new PurserError('not_replaceable', message, 'Within about a minute it lands, or is signed again.')
    }
    const { transfer, attempts } = workOf(record)
    const [lifetime] = await Promise.all([
      readLifetime(solana.nodes.any),
      history.requireCompared(),
      signerOf(spender),
    ])
    return () => {
      if (record.cancelling || expired.get(attempts[0])?.wasAsked !== false) return []
      expired.set(attempts[0], { wasAsked: true })
      const sign: Resigning['sign'] = async (grant) =>
        void attempts.unshift(await signAttempt(spender, grant, transfer, lifetime))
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
      if (inherited.size > 0) unlockHeight ??= (await readLifetime(solana.nodes.any)).lastValidHeight
      await learnBalances(spender)
      return { sightings: await Promise.all(open.map(sight)), pauseMs: pauseOn(spender, open.length > 0) }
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
    // Only what is finalized is entered.
    check: async (anchors) => [...anchors.keys()].map((id) => ({ id, state: 'final' })),
    compare: history.refresh,
    isUncompared: history.isUncompared,
    gap: history.gap,
    adoptHistory: history.adoptHistory,
  }
}
