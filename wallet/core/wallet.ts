import type WDK from '@tetherto/wdk'
import { PurserError } from '../../shared/errors.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { findChain } from '../../shared/money/assets.ts'
import type { Store } from '../../shared/store/store.ts'
import { noWallet } from '../../shared/store/vault-file.ts'
import type { Secrets } from '../keys/vault.ts'
import type { Agents } from '../owner/agents.ts'
import type { Devices } from '../owner/devices.ts'
import type { PolicyVersions } from '../owner/policy-versions.ts'
import type { Strategies } from '../owner/strategies.ts'
import type { Freeze } from '../store/freeze.ts'
import type { Journal } from '../store/journal.ts'
import type { Clock } from './clock.ts'
import type { Account, Rail } from './plan.ts'
import type { Book } from './proposals.ts'
import type { ProposalRecord } from './record.ts'

/** An unlocked wallet. It is never closed: locking ends the process, and the keys go with it. */
export interface Wallet {
  secrets: Secrets
  /** Absent in a home that only runs the gate. */
  wdk?: WDK
  clock: Clock
  store: Store
  journal: Journal
  book: Book
  agents: Agents
  strategies: Strategies
  freeze: Freeze
  devices: Devices
  policies: PolicyVersions
  /** By chain id, which outlasts a chain's name and nodes. */
  accounts: Map<number, Account>
  /** The addresses that the accounts have derived so far. */
  ownAddresses: string[]
  /** Throws when refusals come so fast that recording them would only fill the disk. */
  admitRefusal(): void
  /** Runs one job at a time. Every signature for money is made in a turn, with its decision. */
  inTurn<T>(job: () => Promise<T>): Promise<T>
  log(message: string): void
}

export function chainsOf(wallet: Wallet): Chain[] {
  return wallet.policies.current().sealed.settings.chains
}

export function accountOn(wallet: Wallet, chainName: string): Account {
  const account = wallet.accounts.get(findChain(chainsOf(wallet), chainName).chainId)
  if (!account) throw noWallet()
  return account
}

export function railOf(wallet: Wallet, { proposal, work }: ProposalRecord): Rail {
  const rail = work && accountOn(wallet, proposal.action.chain).rails[work.rail]
  if (rail) return rail
  throw new PurserError('not_signed', `Nothing was signed for ${proposal.id}.`, 'See `purser ledger`.')
}
