import type { Balance } from '../../shared/messages/wallet-api.ts'
import type { Asset, Chain } from '../../shared/money/assets.ts'
import type { Action, Money, Violation } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import type { ProposalRecord, Work } from './record.ts'

// What a kind of action and a chain family each supply to the money path.

/** A request that was understood, before any node is asked. */
export interface Intent {
  /** The request in canonical form. Parsing it again gives the same intent. */
  request: Request
  /** Set where the same request is normally made many times, as in x402. */
  repeatable?: boolean
  /** Names something that is paid at most once, whoever asks and however often, such as a deal. */
  once?: string
  /** `approved` is what the owner agreed to. The new plan must not promise less. */
  plan(approved?: Action): Promise<Plan>
}

export interface Plan {
  action: Action
  /** Called first in the turn, where the fee depends on the coins that other proposals have left. */
  feeNow?(): Money
  /** The planner's own reasons to ask or block. Called in the turn, so it sees funds that others hold. */
  objections(): Violation[]
  /** Called in the turn. It takes nonces or coins and signs, and must not wait for the network. */
  sign(): Promise<Work>
}

/** Carries signed work to its end, and settles its proposal on proof. */
export interface Rail {
  /** Takes charge of recorded work, new or left from an earlier run. It sends nothing yet. */
  track(record: ProposalRecord): void
  /** Called once the record is on disk. It never fails: what did not get through is sent again. */
  broadcast(record: ProposalRecord): Promise<void>
  /** Outbids what is stuck, with the same action or with one that does nothing. */
  replace?(record: ProposalRecord, how: 'speed-up' | 'cancel'): Promise<void>
}

/** The wallet on one chain. */
export interface Account {
  /** Replaced when the owner seals other settings. */
  chain: Chain
  address(): Promise<string>
  balances(assets: Asset[]): Promise<Balance[]>
  /** The canonical form of an address on this chain. Text that names an amount must name this one. */
  parseRecipient(text: string, amount?: bigint | 'all'): string
  planPayment(asset: Asset, amount: bigint | 'all', to: string): Promise<Plan>
  rails: Record<string, Rail>
  /** Compares the journal with the chain, freezing on a gap, and then keeps watching. */
  start(): Promise<void>
  /** Takes an imported wallet's history as it stands, unless the journal knows this chain already. */
  adoptHistory(): Promise<void>
  /** Whether spends that the journal lacks could still come to light, as `start` has not got through. */
  isUncompared?(): boolean
  /** Why the chain cannot be reached, if it cannot. */
  problem(): string | undefined
  close(): void
}
