// The part of the tracker that gets signed work into a block: it sends, backs off, reprices and tells the owner.
import { hasCode, messageOf, PurserError } from '../../shared/errors.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import type { Rail, Refusal, Sighting } from './rail.ts'
import type { ProposalRecord } from './record.ts'
import { resign, revisionOf } from './resigning.ts'
import type { Wallet } from './wallet.ts'

/** The wait before sending again starts here, and doubles each time. */
const RESEND_MS = { refused: 200, taken: 2000, longest: 30_000 }
/** The owner is told once a node has refused it, or has taken and lost it, this often in a row. */
const STUCK_AFTER = { refused: 4, taken: 6 }
/** With nobody watching, a proposal is signed again this often at most. */
const MAX_BUMPS = 7
/** A repricing that fails so is tried again at the next look, and says nothing of the fees. */
const NO_OBSTACLE = [
  'chain_unreachable',
  'node_refused',
  'node_wrong',
  'bundler_unreachable',
  'already_mined',
]

interface Delivery {
  /** How often it was sent since it was last seen or signed. */
  tries: number
  /** On the steady clock. */
  nextAt: number
  refusal?: Refusal
}

const deliveries = new WeakMap<ProposalRecord, Delivery>()

export const refusalOf = (record: ProposalRecord): Refusal | undefined => deliveries.get(record)?.refusal

/** Has it sent at the next look at which it is missing, as when what held it up has cleared. */
export function endBackoff(record: ProposalRecord): void {
  const delivery = deliveries.get(record)
  if (delivery?.refusal) delivery.nextAt = 0
}

/** The ledger, and so the owner, hears of it once. */
export function markStuck(wallet: Wallet, record: ProposalRecord, note: string): void {
  const { proposal } = record
  if (proposal.status !== 'submitted') return
  const isNews = proposal.stage !== 'stuck'
  record.proposal = { ...proposal, stage: 'stuck', note }
  if (isNews) wallet.proposals.save(record, { change: 'stuck' })
}

/** A node has it, so what was said of its refusal is no longer true. */
function markSeen(record: ProposalRecord): void {
  const delivery = deliveries.get(record)
  if (!delivery || (delivery.tries <= 1 && !delivery.refusal)) return
  Object.assign(delivery, { tries: 1, refusal: undefined })
  record.proposal = {
    ...record.proposal,
    stage: record.cancelling ? 'cancelling' : undefined,
    note: undefined,
  }
}

/** Never fails. `afresh` is for a new signature, whose count of tries starts again. */
export async function send(
  wallet: Wallet,
  rail: Rail,
  record: ProposalRecord,
  afresh = false,
): Promise<void> {
  if (!rail.send) return
  const before = afresh ? undefined : deliveries.get(record)
  const delivery: Delivery = { ...before, tries: (before?.tries ?? 0) + 1, nextAt: Number.POSITIVE_INFINITY }
  deliveries.set(record, delivery)
  // A signature that is added during the sync is not part of it.
  for (let synced = -1; synced !== revisionOf(record); ) {
    synced = revisionOf(record)
    await wallet.store.commit()
  }
  const refusal = await rail
    .send(record)
    .catch((error): Refusal => ({ reason: messageOf(error), curable: false }))

  const result = refusal ? 'refused' : 'taken'
  const wait = Math.min(RESEND_MS[result] * 2 ** (delivery.tries - 1), RESEND_MS.longest)
  Object.assign(delivery, { refusal, nextAt: wallet.clock.elapsed() + wait })
  if (record.proposal.status !== 'submitted' || deliveries.get(record) !== delivery) return
  const note = refusal
    ? `No node has taken it yet. It is sent again until one does. ${refusal.reason}`
    : (rail.stalledNote ?? 'Nodes take it and then lose it. It is sent again until one keeps it.')
  if (delivery.tries >= STUCK_AFTER[result]) markStuck(wallet, record, note)
  else if (refusal) record.proposal = { ...record.proposal, note }
}

/** Signs it again at a price that can land, if the rail has one and the judge allows it. Returns what was signed. */
async function bump(
  wallet: Wallet,
  rail: Rail,
  record: ProposalRecord,
  refusal?: Refusal,
): Promise<ProposalRecord[]> {
  const { cancelling = false, maxFee } = record
  const ceiling = maxFee === undefined ? undefined : parseAmount(maxFee)
  const list = await rail.reprice?.(record, { cancel: cancelling, byOwner: false, refusal, ceiling })
  return wallet.inTurn(async () => {
    const resignings = (record.proposal.status === 'submitted' && list?.()) || []
    if (resignings.length === 0) return []
    if ((record.bumps ?? 0) >= MAX_BUMPS)
      throw new PurserError('max_bumps', 'Its fee was raised often enough.', '')
    // Counted before the record is saved, and taken back if nothing is signed.
    record.bumps = (record.bumps ?? 0) + 1
    const [violation] = await resign(wallet, resignings, {
      occasion: cancelling ? 'undo' : 'bump',
      change: 'bumped',
    })
    if (!violation) return resignings.map((each) => each.record)
    record.bumps -= 1
    throw new PurserError(violation.rule, violation.message, '')
  })
}

/** Acts on one sighting of something that is not in a block. Returns whether it was signed again. */
export async function push(
  wallet: Wallet,
  rail: Rail,
  sighting: Sighting & { state: 'unmined' },
): Promise<boolean> {
  const { record, isMissing, hasStalled } = sighting
  if (!isMissing) markSeen(record)
  const { nextAt = 0, refusal } = deliveries.get(record) ?? {}
  const isDue = isMissing && wallet.clock.elapsed() >= nextAt

  let obstacle: PurserError | undefined
  const mayHelp = refusal ? isDue && (refusal.curable || hasStalled) : hasStalled
  const signed = !mayHelp
    ? []
    : await bump(wallet, rail, record, refusal).catch((error) => {
        if (!(error instanceof PurserError)) throw error
        if (!hasCode(error, ...NO_OBSTACLE)) obstacle = error
        return []
      })

  await Promise.all(signed.map((each) => send(wallet, rail, each, true)))
  if (signed.length === 0 && isDue) await send(wallet, rail, record)
  if (obstacle && (hasStalled || refusalOf(record))) {
    const why = [...new Set([refusalOf(record)?.reason, obstacle.message])].filter(Boolean).join(' ')
    markStuck(wallet, record, `It waits for lower fees, or for the owner to speed it up or cancel it. ${why}`)
  }
  return signed.length > 0
}
