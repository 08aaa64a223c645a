// What a family supplies to the tracker. A rail reads and writes its chain, and changes no proposal's state.
import type { Money, Proposal, Received } from '../../shared/money/proposal.ts'
import type { Grant } from '../keys/grant.ts'
import type { Anchor, ProposalRecord } from './record.ts'

export interface Outcome {
  status: 'confirmed' | 'failed'
  txHash?: string
  feePaid?: Money
  /** The fee with what its payee is still allowed to take, where that is more. */
  feeAtStake?: Money
  received?: Received
  note?: string
}

/** One more signature for a proposal that is under way. */
export interface Resigning {
  record: ProposalRecord
  /** The most that the proposal costs if what is signed now is what lands. */
  fee?: Money
  /** The most that it can cost whichever of its signatures lands, where that is more. */
  largestFee?: Money
  likelyFee?: Money
  /** Adds the signature to the record's work. */
  sign(grant: Grant): Promise<void>
}

/** What the chain has proved. `stage` makes the rail's own changes, in the same tick as the tracker's. */
export type Conclusion =
  | { outcome: Outcome; blockTimeMs: number; anchor?: Anchor; stage?(): void }
  /** A step is done and more is to come. */
  | { change: string; progress: Pick<Proposal, 'note' | 'txHash'> }
  /** It failed, and one more signature must undo what it left behind. */
  | { cleanUp: Resigning; note: string }

export type Sighting = { record: ProposalRecord } & (
  | {
      state: 'unmined'
      /** No node is known to have its latest signature. */
      isMissing: boolean
      /** Blocks have passed it by. */
      hasStalled: boolean
    }
  | {
      state: 'decided'
      /** Called in the turn. It gives nothing if the finding no longer holds. */
      conclude(): Promise<Conclusion | undefined>
    }
)

/** Why a node did not take what was sent. */
export interface Refusal {
  /** A sentence with the node's own words. */
  reason: string
  /** Whether signing it again, with other gas or another price, could help. */
  curable: boolean
}

export interface Repricing {
  cancel: boolean
  /** Set where the owner asked, who wants a replacement even if the old price would do. */
  byOwner: boolean
  refusal?: Refusal
  /** In the fee's coin. A rail that cannot follow the market within it prices as high as it allows. */
  ceiling?: bigint
}

/**
 * What has become of an anchor. "unreached" is a node's that has not got to its block. "final" ends the watch.
 * `note` says what has undone an outcome, where no reorg has.
 */
export type Finding = { id: string; note?: string } & (
  | { state: 'undone' | 'unreached' | 'final' }
  | { state: 'moved'; anchor: Anchor }
)

/** The code of an error from `prepare` that may pass, so that it is tried again. */
export const NOT_YET = 'not_yet'

/** One way in which money moves on one chain, such as transactions or signed authorizations. */
export interface Rail {
  /** As in the `rail` of its work. */
  name: string
  /** How soon after a broadcast there can be news. */
  firstLookMs?: number
  /** What to say of work that is taken each time and never mined, where it is not nodes that take it. */
  stalledNote?: string
  /** Takes up a record's work: its nonces, coins and funds. It is called again whenever the work grows. */
  hold?(record: ProposalRecord): void
  /** Looks at the chain once, and says how long to wait before the next look. */
  observe(open: ProposalRecord[]): Promise<{ sightings: Sighting[]; pauseMs: number }>
  /** Hands the signed bytes to a node. They are never signed anew here, so nothing is paid twice. */
  send?(record: ProposalRecord): Promise<Refusal | undefined>
  /** Reads the market. What it returns is called in the turn, and lists what must be signed again, if anything. */
  reprice?(record: ProposalRecord, repricing: Repricing): Promise<() => Resigning[]>
  /** Whether nothing is signed for it yet, so that it can be given up without a word from the chain. */
  isUnsigned?(record: ProposalRecord): boolean
  /** As `reprice`, for the first signature of work that waited unsigned. It lists none until its turn has come. */
  prepare?(record: ProposalRecord): Promise<() => Resigning[]>
  /** Lets go of what a record that was given up held. */
  release?(record: ProposalRecord): void
  /** Checks what was settled or received lately against reorgs. */
  check?(anchors: ReadonlyMap<string, Anchor>): Promise<Finding[]>
  /** Called in the turn. It returns what makes the rail forget an outcome that a reorg undid. */
  reopen?(record: ProposalRecord): Promise<() => void>
  /** The same for something that was received, by the id that the rail gave it. */
  reverse?(id: string, data: Record<string, unknown>): Promise<() => void>
  /** Compares the journal with the chain at an unlock, and reports a rollback. */
  compare?(): Promise<void>
  /** What of that comparison no plan makes. An approval waits for it, as its card may have been paid since. */
  compareForApproval?(): Promise<void>
  /** Whether spends that the journal lacks could still come to light. */
  isUncompared?(): boolean
  /** Whether a rollback is known, and what it lost is still being looked up. */
  isSeekingLost?(): boolean
  /** Spends that the journal lacks, and that the owner may have made by hand. An approval accepts them. */
  unknownSpends?(): { message: string; accept(): void } | undefined
  /** Blocks that it must compare and that no node serves. Only the owner can accept them unread. */
  gap?(): { from: number; to: number; accept(): void } | undefined
  /** Takes an imported wallet's history as it stands, unless the journal knows this chain already. */
  adoptHistory?(): Promise<void>
}
