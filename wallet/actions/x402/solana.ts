// x402's "exact" scheme on Solana: a transfer that the seller's facilitator signs as fee payer, and sends.

import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { parseSolanaAddress } from '../../../shared/families/solana/address.ts'
import { Transfer } from '../../../shared/families/solana/transfer.ts'
import { parseAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { findAsset } from '../../../shared/money/assets.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import { DAY, MINUTE } from '../../../shared/time.ts'
import { FETCH_MS, type PurchaseRequest } from '../../../shared/x402/request.ts'
import type { Plan } from '../../core/plan.ts'
import type { Conclusion, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { giveUp } from '../../core/resigning.ts'
import type { Account } from '../../core/wallet.ts'
import { timeWithoutBlocks } from '../../families/nodes.ts'
import type { Spender } from '../../families/solana/attempts.ts'
import { Attempt, releaseHold, type SigningState, signAttempt } from '../../families/solana/attempts.ts'
import { fateOf } from '../../families/solana/fate.ts'
import { catchUpIfShort, readSnapshot, shortfalls, unansweredFaults } from '../../families/solana/funds.ts'
import type { Landing } from '../../families/solana/history.ts'
import { pauseOn } from '../../families/solana/rail.ts'
import type { Grant } from '../../keys/grant.ts'
import { markOwed } from './owed.ts'
import { actionOf, purchaseFaults } from './purchase.ts'
import { attachedSchemes } from './scheme.ts'
import { count, noteUndelivered, spendingOf } from './tallies.ts'
import { endNote, PurchaseWork, purchaseOf, RAIL } from './work.ts'

const INHERITED = block('expired', 'On Solana, a purchase from before the unlock is not signed.')
const OWN_FEE_PAYER = block(
  'invalid_fee_payer',
  'The seller names this wallet as the fee payer, which must be its own.',
)
/** About as long as a blockhash lasts. */
const VALID_MS = MINUTE
/** The unit prices that tell purchases apart. The highest adds a few hundred lamports to the sponsor's fee. */
const PRICES = 10_000

const SolanaWork = v.object({ ...PurchaseWork.entries, transfer: Transfer, attempt: v.optional(Attempt) })
type SolanaWork = v.InferOutput<typeof SolanaWork>

function workOf({ work }: ProposalRecord): SolanaWork {
  v.assert(SolanaWork, work)
  return work
}

export async function followPurchases(account: Account, spender: Spender): Promise<void> {
  const { solana, history, rechecks, holds } = spender
  const { wallet } = solana
  const { clock } = wallet
  // Each signature makes another transaction, and a journal that this one is an older copy of may have made one.
  const inherited = new Set(wallet.proposals.open.keys())
  const carriedUntil = new Map<string, number>()
  // A blockhash outlasts a restart, so each run starts somewhere else.
  let sameMemos = crypto.randomBytes(4).readUInt32LE()

  const isCarried = (nonce: string): boolean => (carriedUntil.get(nonce) ?? 0) > clock.elapsed()
  const inSeconds = (fromNowMs: number): string =>
    `${Math.floor((timeWithoutBlocks(wallet) + fromNowMs) / 1000)}`

  function carry(nonce: string, carried: boolean): void {
    if (carried) carriedUntil.set(nonce, clock.elapsed() + FETCH_MS)
    else carriedUntil.delete(nonce)
  }

  function transferOf({ symbol, amount, to, sponsor }: PurchaseRequest, nonce: string): Transfer {
    const asset = findAsset(solana.chain, symbol)
    return {
      asset,
      to,
      units: `${toBaseUnits(parseAmount(amount), asset)}`,
      opensAccount: false,
      // The nonce tells equal purchases apart. Where the seller's memo takes its place, the price must.
      unitPrice: sponsor?.memo ? 1 + (sameMemos++ % PRICES) : 1,
      sponsor: { feePayer: parseSolanaAddress(sponsor?.feePayer ?? ''), memo: sponsor?.memo || nonce },
    }
  }

  const feePayerFaults = ({ sponsor }: Transfer): Violation[] =>
    sponsor?.feePayer === solana.address ? [OWN_FEE_PAYER] : []

  async function sign(
    grant: Grant,
    work: SolanaWork,
    transfer: Transfer,
    state: SigningState,
  ): Promise<void> {
    const attempt = await signAttempt(spender, grant, transfer, state)
    Object.assign(work, { transfer, attempt, signature: attempt.signature })
    work.authorization.validBefore = inSeconds(VALID_MS)
  }

  async function plan(request: PurchaseRequest, approved: boolean): Promise<Plan> {
    const nonce = crypto.randomBytes(16).toString('hex')
    const transfer = transferOf(request, nonce)
    const snapshot = await readSnapshot(spender, transfer.asset, request.to)
    await catchUpIfShort(spender, snapshot, transfer)
    const faults = [...snapshot.faults, ...feePayerFaults(transfer)]
    if (!snapshot.hasTokenAccount)
      faults.push(
        block(
          'invalid_recipient',
          `${request.to} has no account for ${request.symbol}, and x402 cannot open one.`,
        ),
      )
    const action = actionOf(wallet, request, 'sol-transfer')

    return {
      action,
      objections: () => [
        ...purchaseFaults(wallet, action, request),
        ...faults,
        ...shortfalls(spender, snapshot, transfer),
      ],
      async sign(grant) {
        const work: SolanaWork = {
          rail: RAIL,
          authorization: { nonce, validBefore: inSeconds(DAY) },
          transfer,
        }
        // An approval reserves the money for a day, and the blockhash is taken when the fetch is repeated.
        if (!approved) await sign(grant, work, transfer, snapshot)
        carry(nonce, !approved)
        return work
      },
    }
  }

  async function conclude(record: ProposalRecord, landing?: Landing): Promise<Conclusion | undefined> {
    const work = workOf(record)
    // Whether it was delivered goes into the record, so one whose fetch is under way waits for the end.
    if (isCarried(work.authorization.nonce)) return undefined
    const isPaid = landing !== undefined && !landing.error
    const stageTally = isPaid ? await count(wallet, 'spent', spendingOf(record)) : undefined
    const stageDebt = isPaid && !work.delivered ? await markOwed(wallet, record, true) : undefined
    const note = landing?.error ? `Nothing was paid: it failed with ${landing.error}.` : endNote(work, isPaid)
    return {
      outcome: { status: isPaid ? 'confirmed' : 'failed', txHash: landing?.txHash, note },
      blockTimeMs: history.tip().timeMs,
      stage() {
        stageTally?.()
        stageDebt?.()
        if (stageDebt) noteUndelivered(wallet, record)
        carry(work.authorization.nonce, false)
        releaseHold(spender, record.proposal.id, isPaid)
        if (landing && work.signature) rechecks.forget(work.signature)
      },
    }
  }

  async function sight(record: ProposalRecord): Promise<Sighting[]> {
    const { attempt, transfer, authorization } = workOf(record)
    const fate = attempt && (await fateOf(spender, { record, transfer, attempts: [attempt] }))
    const isLapsed = Number(authorization.validBefore) * 1000 <= clock.proven()
    const landing = fate?.state === 'landed' ? fate.landing : undefined
    if (!landing && !(fate ? fate.state === 'expired' : isLapsed)) return []
    return [{ record, state: 'decided', conclude: () => conclude(record, landing) }]
  }

  await wallet.tracker.follow(solana.chain.chainId, {
    name: RAIL,
    get firstLookMs() {
      return pauseOn(spender, true)
    },
    hold(record) {
      const { transfer, signature } = workOf(record)
      if (!signature) record.proposal.stage = 'awaiting_agent'
      holds.set(record.proposal.id, { transfer, signature })
    },
    release: ({ proposal }) => releaseHold(spender, proposal.id, false),
    isUnsigned: (record) => !workOf(record).signature,
    async observe(open) {
      const isBusy = open.some((record) => workOf(record).signature)
      if (isBusy) await history.refresh()
      return { sightings: (await Promise.all(open.map(sight))).flat(), pauseMs: pauseOn(spender, isBusy) }
    },
  })

  attachedSchemes.set(account, {
    plan,
    carry,
    isCarried,
    paymentOf(record) {
      const { attempt } = workOf(record)
      return attempt && { transaction: attempt.raw }
    },
    async prepare(record, offer) {
      const work = workOf(record)
      // A seller may name another fee payer or memo each time. Neither changes what the wallet pays.
      const transfer = transferOf(
        { ...purchaseOf(record), sponsor: offer?.sponsor },
        work.authorization.nonce,
      )
      const snapshot = await readSnapshot(spender, transfer.asset, transfer.to)
      const faults = inherited.has(record.proposal.id)
        ? [INHERITED]
        : [...unansweredFaults(snapshot, record), ...feePayerFaults(transfer)]
      if (faults.length > 0) await wallet.inTurn(async () => giveUp(wallet, record, faults))
      return (grant) => sign(grant, work, transfer, snapshot)
    },
  })
}
