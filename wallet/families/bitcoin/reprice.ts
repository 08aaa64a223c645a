import { PurserError } from '../../../shared/errors.ts'
import type { Repricing, Resigning } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { BitcoinSigner } from '../../keys/bitcoin.ts'
import { draftOf, freeCoins, parentsOf } from './coins.ts'
import { feeAt, MAX_RATE, RELAY_RATE, readRate } from './fees.ts'
import { MAX_INPUTS, SERVER_BEHIND } from './history.ts'
import { inBtc } from './network.ts'
import {
  isEvicted,
  leadOf,
  needsMissingCoin,
  type OpenPayment,
  rivalOf,
  type Spender,
  unminedOf,
} from './spender.ts'
import { buildAttempt } from './transaction.ts'
import { type Attempt, type Coin, claimsOf, outpointOf, workWith } from './work.ts'

/** A server's word raises the fee of the owner's replacement only so far at once. */
const MAX_RISE = 10

interface Member {
  payment: OpenPayment
  lead: Attempt
}

const highestFee = ({ attempts }: OpenPayment): number => Math.max(...attempts.map(({ fee }) => fee))

export const isCancelled = ({ attempts }: OpenPayment): boolean => attempts.some(({ pays }) => !pays)

/** The payment and all that spend its change, which its replacement evicts. Parents come first. */
function familyOf(spender: Spender, root: OpenPayment): Member[] {
  const txids = new Set<string>()
  return unminedOf(spender).filter(({ payment, lead }) => {
    const belongs = payment === root || lead.inputs.some(({ txid }) => txids.has(txid))
    if (belongs) txids.add(lead.txid)
    return belongs
  })
}

/** The ids of the attempts that a transaction at the confirmation depth rules out, where the server proves that depth. */
async function proveRuledOut(spender: Spender, attempts: Attempt[]): Promise<Set<string>> {
  const { bitcoin, history, proofs } = spender
  const ruledOut = new Set<string>()
  await Promise.allSettled(
    attempts.map(async (attempt) => {
      const rival = rivalOf(spender, attempt)
      if (!rival || history.depthOf(rival) < bitcoin.chain.confirmations) return
      await proofs.confirmedAt(rival, history.heightOf(rival) ?? 0)
      ruledOut.add(attempt.txid)
    }),
  )
  return ruledOut
}

/**
 * No block can take a cancel that spends a missing coin, so it leaves those out. The coins may come back, or the
 * server may be hiding them, so it does that only if the rest conflict with every attempt that could be mined.
 */
function inputsToCancel(spender: Spender, { payment, lead }: Member, ruledOut: Set<string>): Coin[] {
  const parents = parentsOf(spender)
  const claimsOn = (inputs: Coin[]) => claimsOf('the cancel', inputs, parents)
  const present = lead.inputs.filter((input) => !needsMissingCoin(spender, claimsOn([input])))
  const claims = Object.entries(claimsOn(present))
  const conflicts = (attempt: Attempt): boolean =>
    claims.some(([outpoint, claimant]) => (attempt.claims[outpoint] ?? claimant) !== claimant)
  return payment.attempts.every((each) => ruledOut.has(each.txid) || conflicts(each)) ? present : lead.inputs
}

/** Builds each of the family again, on its parent's new change. */
function rebuild(
  spender: Spender,
  signer: BitcoinSigner,
  family: Member[],
  rate: number,
  { cancel, byOwner }: Repricing,
  ruledOut: Set<string>,
): Resigning[] {
  const evicted = family.reduce((sum, { payment }) => sum + highestFee(payment), 0)
  const parents: Omit<Attempt, 'raw'>[] = parentsOf(spender)
  const newChange = new Map<string, Coin | undefined>()
  // BIP-125: a replacement may add only confirmed inputs.
  let spare = freeCoins(spender, rate).filter(({ txid }) =>
    spender.history.coins().some((c) => c.txid === txid),
  )

  const resignings: Resigning[] = []
  let leavesCoinsOut = false
  for (const [at, { payment, lead }] of family.entries()) {
    const isRoot = at === 0
    const pays = isCancelled(payment) || (isRoot && cancel) ? undefined : lead.pays
    // BIP-125: it pays for all that it evicts and for its own relay, and at a higher rate than before.
    const outbid = (vbytes: number): number =>
      Math.max(evicted + feeAt(RELAY_RATE, vbytes), Math.ceil((1.25 * lead.fee * vbytes) / lead.vbytes))
    // The owner asks for one payment, so the others keep their rate.
    const follow = (vbytes: number): number =>
      byOwner ? Math.ceil((lead.fee * vbytes) / lead.vbytes) : feeAt(rate, vbytes)
    const feeFor = (vbytes: number): number =>
      isRoot ? Math.max(feeAt(rate, vbytes), outbid(vbytes)) : Math.max(follow(vbytes), lead.fee)
    const needsChange =
      !pays || family.some((other) => other.lead.inputs.some(({ txid }) => txid === lead.txid))
    const inputs =
      isRoot && !pays
        ? inputsToCancel(spender, { payment, lead }, ruledOut)
        : lead.inputs.map((input) => newChange.get(input.txid) ?? input)
    const draft = draftOf(
      spender,
      { pays, feeFor, needsChange },
      inputs,
      spare.slice(0, MAX_INPUTS - inputs.length),
    )
    // From the first payment that the remaining coins cannot fund, the later ones fail with the cancel.
    if (!draft && leavesCoinsOut) break
    if (!draft) {
      throw new PurserError(
        'insufficient_funds',
        `No confirmed coins are free to raise the fee of ${payment.record.proposal.id}, and the recipient's amount is never cut.`,
        'Wait, add funds, or cancel it and send less.',
      )
    }
    leavesCoinsOut ||= inputs.length < lead.inputs.length
    spare = spare.slice(draft.inputs.length - inputs.length)
    const { attempt, sign } = buildAttempt(
      spender.bitcoin.network,
      signer,
      draft,
      parents,
      spender.history.tip().height,
    )
    if (spender.history.isTaken(attempt.txid) && !payment.attempts.some(({ txid }) => txid === attempt.txid))
      throw new PurserError('node_wrong', SERVER_BEHIND, 'Try again, or choose another server.')
    parents.push(attempt)
    newChange.set(lead.txid, attempt.change)
    resignings.push({
      record: payment.record,
      fee: inBtc(attempt.fee),
      largestFee: inBtc(Math.max(attempt.fee, highestFee(payment))),
      async sign(grant) {
        payment.record.work = workWith([...payment.attempts, sign(grant)])
        spender.history.own(attempt.txid, attempt.inputs.map(outpointOf))
      },
    })
  }
  return resignings
}

/** A payment at a higher fee, with all that spend its change. */
export async function reprice(
  spender: Spender,
  record: ProposalRecord,
  repricing: Repricing,
): Promise<() => Resigning[]> {
  const { cancel, byOwner, refusal } = repricing
  const { id } = record.proposal
  const root = spender.open.get(id)
  const leadBefore = root && leadOf(spender, root)
  const [market, signer] = await Promise.all([
    readRate(spender.bitcoin),
    spender.signer(),
    byOwner && spender.history.refresh(),
  ])
  const ruledOut = await proveRuledOut(spender, root?.attempts ?? [])

  return () => {
    const family = root ? familyOf(spender, root) : []
    const lead = family[0]?.lead
    if (!lead) {
      const why = `${id} is in a block already, or another transaction is in its place.`
      throw new PurserError('already_mined', why, 'Wait for its outcome.')
    }
    // A cancel still serves, in case the replaced parent is mined after all.
    if (isEvicted(spender, lead) && !(cancel && lead.pays)) {
      if (!byOwner) return []
      const why = `${id} spends the change of a payment that was replaced, so no fee can help it.`
      throw new PurserError('not_replaceable', why, 'It fails once that replacement is confirmed.')
    }
    const isWanted =
      refusal !== undefined || (cancel && lead.pays !== undefined) || lead.fee < feeAt(market, lead.vbytes)
    // Its parent's bump may just have signed it again.
    if (!byOwner && (!isWanted || lead.txid !== leadBefore?.txid)) return []

    const rateOf = (fee: number): number => Math.ceil((1000 * fee) / lead.vbytes)
    // Bitcoin Core names the fee that it wants: "min relay fee not met, 141 < 705".
    const demanded = Number(/fee not met, \d+ < (\d{1,12})/.exec(refusal?.reason ?? '')?.[1] ?? 0)
    const wanted = Math.max(market, Math.min(rateOf(demanded), MAX_RATE))
    const rate = byOwner ? Math.min(wanted, rateOf(MAX_RISE * lead.fee)) : wanted
    return rebuild(spender, signer, family, rate, repricing, ruledOut)
  }
}
