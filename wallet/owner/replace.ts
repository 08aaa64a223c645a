// The owner's speed-up and cancel.
import { PurserError } from '../../shared/errors.ts'
import type { OwnerWord } from '../../shared/messages/owner-action.ts'
import { formatAmount, larger, parseAmount } from '../../shared/money/amount.ts'
import { block, type Proposal, type Simulation } from '../../shared/money/proposal.ts'
import { defaultFeeCeiling } from '../../shared/policy/caps.ts'
import { checkEarlierWord } from '../core/checks.ts'
import { judge } from '../core/judge.ts'
import type { Resigning } from '../core/rail.ts'
import type { ProposalRecord } from '../core/record.ts'
import { casesFor, giveUp, type Order, resign, wholeFeeOf } from '../core/resigning.ts'
import { refusalOf } from '../core/sending.ts'
import { outcomeOf } from '../core/simulate.ts'
import type { Signatory, Wallet } from '../core/wallet.ts'

type How = 'speed-up' | 'cancel'

/** A node may name its price only when it refuses, so the owner's word covers this many signatures. */
const TRIES = 4

const notReplaceable = (id: string, why: string, hint = 'See `purser ledger`.'): PurserError =>
  new PurserError('not_replaceable', `${id} ${why}, so it cannot be replaced.`, hint)

function orderOf(
  wallet: Wallet,
  record: ProposalRecord,
  how: How,
  { maxFee, acknowledged = [] }: OwnerWord,
): Order {
  const fallback = parseAmount(defaultFeeCeiling(record.proposal.action.fee?.symbol ?? ''))
  const earlier = checkEarlierWord(wallet, record).length === 0 ? record.maxFee : undefined
  return {
    occasion: how === 'cancel' || record.cancelling ? 'undo' : 'speed-up',
    change: how === 'cancel' ? 'cancelling' : 'bumped',
    ceiling: maxFee ?? formatAmount(larger(fallback, parseAmount(earlier ?? '0'))),
    acknowledged,
  }
}

/** Reads the market. What it returns is called in the turn. */
async function price(
  wallet: Wallet,
  record: ProposalRecord,
  how: How,
  { ceiling }: Order,
): Promise<() => Resigning[]> {
  const { id, status } = record.proposal
  if (status !== 'submitted') throw notReplaceable(id, `is ${status}`)
  const { rail } = wallet.tracker.followerOf(record)
  if (!rail.reprice) {
    const why = "is of a kind that is out of the wallet's hands once it is signed"
    throw notReplaceable(id, why, 'Wait until it is settled or has expired.')
  }
  const list = await rail.reprice(record, {
    cancel: how === 'cancel',
    byOwner: true,
    refusal: refusalOf(record),
    ceiling: ceiling === undefined ? undefined : parseAmount(ceiling),
  })
  return () => {
    const resignings = record.proposal.status === 'submitted' ? list() : []
    if (resignings.length > 0) return resignings
    throw new PurserError(
      'overtaken',
      `${id} changed meanwhile, and nothing was signed.`,
      'Look again, then repeat it.',
    )
  }
}

/** What a replacement would cost in all, and the warnings that it would meet. It signs nothing. */
export function simulateReplacement(wallet: Wallet, id: string, how: How): Promise<Simulation> {
  return outcomeOf(async () => {
    const record = await wallet.proposals.find(id)
    const isFree =
      record.proposal.status === 'submitted' && wallet.tracker.followerOf(record).rail.isUnsigned?.(record)
    if (how === 'cancel' && isFree) return { violations: [] }
    const order = orderOf(wallet, record, how, {})
    const resignings = (await price(wallet, record, how, order))()
    const cases = casesFor(wallet, resignings, order).map((each) => ({ ...each, ceiling: undefined }))
    const action = cases[0] && { ...cases[0].action, fee: wholeFeeOf(cases) }
    return { violations: judge(wallet, cases).flat(), action }
  })
}

/** Fails unless a node has taken the replacement. */
export async function replace(
  wallet: Wallet,
  id: string,
  how: How,
  word: OwnerWord,
  signatory: Signatory,
): Promise<Proposal> {
  const record = await wallet.proposals.find(id)
  const cancelled = [block('cancelled', 'The owner cancelled it before anything was signed.')]
  if (how === 'cancel' && (await wallet.inTurn(async () => giveUp(wallet, record, cancelled, true))))
    return record.proposal

  const order = { ...orderOf(wallet, record, how, word), signatory: signatory.id }
  for (let tries = 1; ; tries++) {
    const list = await price(wallet, record, how, order)
    const signed = await wallet.inTurn(async () => {
      signatory.check()
      const resignings = list()
      const [violation] = await resign(wallet, resignings, order)
      if (!violation) return resignings
      const hint =
        violation.rule === 'max_fee'
          ? 'Check the node. To pay that, name a higher fee with --max-fee.'
          : 'To go ahead all the same, add --accept-risk.'
      throw new PurserError(violation.rule, violation.message, hint)
    })
    await Promise.all(signed.map((each) => wallet.tracker.broadcast(each.record)))
    const refusal = refusalOf(record)
    if (!refusal || record.proposal.status !== 'submitted') return record.proposal
    if (refusal.curable && tries < TRIES) continue
    const hint = 'It is signed, and is sent again while the wallet is unlocked. Check the node.'
    throw new PurserError('not_taken', `No node has taken the replacement of ${id}. ${refusal.reason}`, hint)
  }
}
