import type { Action } from '../money/proposal.ts'

/** What an agent wants to do. */
export interface Spend {
  action: Action
  agent: string
  confidence?: number
}

/** Which reserved and settled amounts to add up. A field that is left out does not narrow the sum. */
export interface TotalQuery {
  kind: 'spend' | 'fee'
  /** The last 24 hours, since the owner last unlocked, the calendar month, or since the agent was added. */
  period: 'day' | 'session' | 'month' | 'life'
  /** An asset, or "USD" for the dollar value of all assets at the time of each spend. */
  symbol: string
  chain?: string
  agent?: string
  /** A canonical address. */
  to?: string
  /** Only trades with recipients who were not vouched for. */
  unvouched?: true
  /** Only actions of this type. */
  action?: string
  /** Leaves out the actions that were judged under limits of their own kind. */
  general?: boolean
}

/** What the wallet knows when it decides, beside the policy and the action. */
export interface Facts {
  /** Wall-clock milliseconds. */
  now: number
  /** The agents' totals so far, without the action being judged. */
  total(query: TotalQuery): bigint
  /** When an agent's proposal was last signed. */
  lastSpendAt?: number
  /** The same for the agent being judged. Without it, that agent's own cooldown runs from `lastSpendAt`. */
  agentLastSpendAt?: number
  /** Whether the wallet has never paid the recipient. */
  firstSeen: boolean
  /** The wallet's own addresses, whose lookalikes are blocked like those of listed recipients. */
  ownAddresses: readonly string[]
}
