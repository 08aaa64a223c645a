// What a kind of action supplies to the money path. It builds on its family's planning.
import type { Action, Money, Violation } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import type { Grant } from '../keys/grant.ts'
import type { Work } from './record.ts'

/** A request that was understood, before any node is asked. */
export interface Intent {
  /** The request in canonical form. Parsing it again gives the same intent. */
  request: Request
  /** Set where the same request is normally made many times, such as a small purchase. */
  repeatable?: boolean
  /** Names something that is paid at most once, whoever asks and however often. */
  once?: string
  /** What a denial binds, where the request has parts that are new each time, such as a seller's invoice. */
  gist?: unknown
  /** `approved` is what the owner agreed to. The new plan must not promise less. */
  plan(approved?: Action): Promise<Plan>
}

/**
 * Its methods are called in the turn, so they see what other proposals hold, and must not wait for the
 * network. `earlier` are the plans before it among several that are decided as one. Those hold nothing yet.
 */
export interface Plan {
  action: Action
  /** What it will probably cost, where that is well under `action.fee`. */
  likelyFee?: Money
  /** Called first, where the fee depends on the coins that other proposals have left. */
  feeNow?(earlier: readonly Plan[]): Money
  /** The planner's own reasons to ask or block. */
  objections(earlier: readonly Plan[]): Violation[]
  /** Takes nonces or coins, and has the signer sign. */
  sign(grant: Grant, earlier: readonly Plan[]): Promise<Work>
}
