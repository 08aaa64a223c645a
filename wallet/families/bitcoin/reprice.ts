import { PurserError } from '../../../shared/errors.ts'
import { valuedLike } from '../../../shared/money/dollars.ts'
import { OWNER } from '../../../shared/money/proposal.ts'
import { decideFee } from '../../../shared/policy/spend.ts'
import { factsOf, overCeiling, overMaxFee } from '../../core/judge.ts'
import type { Keys } from '../../keys/bitcoin.ts'
import { draftOf, freeCoins, parentsOf } from './coins.ts'
import { feeAt, RELAY_RATE } from './fees.ts'
import { MAX_INPUTS } from './history.ts'
import { inBtc } from './network.ts'
import { type OpenPayment, type Spender, unminedOf } from './spender.ts'
import { signDraft } from './transaction.ts'
import { type Attempt, type Coin, outpointOf, workWith } from './work.ts'

/** The owner's signature decides the first two. An automatic bump must fit the fee limit. */
export type Bump = 'speed-up' | 'cancel' | 'automatic'

/** The owner asks for a replacement without seeing its fee, so a server's estimate may raise it only so far. */
const MAX_RISE = 10

interface Member {
  payment: OpenPayment
  lead: Attempt
}
type Replacement = Member & { next: Attempt }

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

/** Signs each of the family again, on its parent's new change. Nothing is recorded yet. */
function signFamily(spender: Spender, keys: Keys, family: Member[], rate: number, how: Bump): Replacement[] {
  const evicted = family.reduce((sum, { payment }) => sum + highestFee(payment), 0)
  const parents = parentsOf(spender)
  const newChange = new Map<string, Coin | undefined>()
  // BIP-125: a replacement may add only confirmed inputs.
  let spare = freeCoins(spender, rate).filter(({ txid }) =>
    spender.history.coins().some((c) => c.txid === txid),
  )

  return family.map(({ payment, lead }, at) => {
    const isRoot = at === 0
    const pays = isCancelled(payment) || (isRoot && how === 'cancel') ? undefined : lead.pays
    // BIP-125: it pays for all that it evicts and for its own relay, and at a higher rate than before.
    const outbid = (vbytes: number): number =>
      Math.max(evicted + feeAt(RELAY_RATE, vbytes), Math.ceil((1.25 * lead.fee * vbytes) / lead.vbytes))
    const feeFor = (vbytes: number): number =>
      Math.max(feeAt(rate, vbytes), isRoot ? outbid(vbytes) : lead.fee)
    const needsChange =
      !pays || family.some((other) => other.lead.inputs.some(({ txid }) => txid === lead.txid))
    const inputs = lead.inputs.map((input) => newChange.get(input.txid) ?? input)
    const draft = draftOf(
      spender,
      { pays, feeFor, needsChange },
      inputs,
      spare.slice(0, MAX_INPUTS - inputs.length),
    )
    if (!draft) {
      throw new PurserError(
        'insufficient_funds',
        `No confirmed coins are free to raise the fee of ${payment.record.proposal.id}, and the recipient's amount is never cut.`,
        'Wait, add funds, or cancel it and send less.',
      )
    }
    spare = spare.slice(draft.inputs.length - inputs.length)
    const next = signDraft(spender.bitcoin.network, keys, draft, parents, spender.history.tip().height)
    parents.push(next)
    newChange.set(lead.txid, next.change)
    return { payment, lead, next }
  })
}

/** The owner's own sends are outside the limits, so for them the limit bounds each bump alone. */
function refuseOverLimit({ bitcoin: { wallet, chain } }: Spender, replacements: Replacement[]): void {
  const extra = replacements.reduce(
    (sum, { payment, next }) => sum + Math.max(0, next.fee - highestFee(payment)),
    0,
  )
  for (const { payment, next } of replacements) {
    const { agent, action } = payment.record.proposal
    const facts = agent === OWNER ? { total: () => 0n } : factsOf(wallet)
    const asked = { fee: valuedLike(inBtc(extra), action.fee), chain: chain.name, agent }
    const [refusal] = [
      ...overMaxFee(inBtc(next.fee), payment.record.maxFee),
      ...decideFee(wallet.policies.current().compiled, asked, facts),
    ]
    if (refusal) throw new PurserError(refusal.rule, refusal.message, 'The owner can speed it up.')
  }
}

/** Signs and records a payment again at a higher fee, with all that spend its change, or throws why not. */
export async function bump(spender: Spender, root: OpenPayment, rate: number, how: Bump): Promise<void> {
  const { wallet } = spender.bitcoin
  const keys = await spender.keys()
  await wallet.inTurn(async () => {
    const family = familyOf(spender, root)
    const lead = family[0]?.lead
    if (!lead) {
      const why = `${root.record.proposal.id} is in a block already, or another transaction is in its place.`
      throw new PurserError('already_mined', why, 'Wait for its outcome.')
    }
    if (how === 'automatic' && wallet.freeze.reason()) return
    const most = how === 'automatic' ? rate : Math.floor((MAX_RISE * 1000 * lead.fee) / lead.vbytes)
    const replacements = signFamily(spender, keys, family, Math.min(rate, most), how)
    if (how === 'automatic') refuseOverLimit(spender, replacements)
    const [refusal] = replacements.flatMap(({ next }) => overCeiling(inBtc(next.fee), undefined))
    if (refusal && how !== 'automatic')
      throw new PurserError(refusal.rule, refusal.message, 'Check the server, and try again.')

    for (const { payment, next } of replacements) {
      const { record, attempts } = payment
      const { action } = record.proposal
      attempts.push(next)
      spender.history.own(next.txid, next.inputs.map(outpointOf))
      const fee = valuedLike(inBtc(highestFee(payment)), action.fee)
      record.work = workWith(attempts)
      record.proposal = { ...record.proposal, action: { ...action, fee }, txHash: next.txid, note: undefined }
      wallet.book.save(record, { change: next.pays ? 'bumped' : 'cancelling' })
    }
  })
}
