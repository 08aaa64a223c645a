import type { Approval } from '../../shared/messages/approval.ts'
import type { OwnedWallet } from '../owner/owned-wallet.ts'
import type { StoredPhone } from '../owner/phones.ts'
import type { Buttons } from './buttons.ts'
import type { Cards } from './cards.ts'
import { overLimit } from './limit.ts'
import { pagesOf } from './wording.ts'

/** What the channels of all phones share. */
export interface Exchange {
  wallet: OwnedWallet
  /** The gate's questions, once the daemon has listed them. */
  questions(): Approval[] | undefined
  listed: Promise<void>
  /** Resolves once every phone's waiting freezes and denials have acted, as far as its relay answers. */
  catchUp(): Promise<unknown>
  /** Runs work that a lock waits for. Once the wallet is locking, the work is left for the next unlock. */
  unlessLocking(work: () => Promise<void>): Promise<void>
  isLocking(): boolean
}

/** What the parts of one phone's channel share. */
export interface Line extends Pick<Exchange, 'wallet' | 'isLocking'> {
  /** As it is now, since the owner may change its limit. */
  phone: StoredPhone
  cards: Cards
  buttons: Buttons
  /** What waits for the owner, by id, as of the last look. */
  waiting: Map<string, Approval>
}

/** Why this phone cannot approve a request, if it cannot. It is asked for the card, and again at the tap. */
export function objectionTo({ wallet, phone }: Line, approval: Approval): string | undefined {
  if (!pagesOf(approval).whole) return 'It is too long to show here in full.'
  return overLimit(approval, phone.upTo, wallet.policies.current().compiled)
}
