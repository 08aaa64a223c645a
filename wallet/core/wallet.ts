import type { Sealed } from '../../shared/config/sealed.ts'
import type { BatchWord } from '../../shared/messages/batch-api.ts'
import type { Entry } from '../../shared/messages/ledger.ts'
import type { Asker, Balance } from '../../shared/messages/wallet-api.ts'
import { type Asset, type Chain, findChain } from '../../shared/money/assets.ts'
import type { Action, Proposal, Violation } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import type { CompiledPolicy } from '../../shared/policy/compile.ts'
import type { TaskBudget } from '../../shared/policy/task.ts'
import type { Store } from '../../shared/store/store.ts'
import { noWallet } from '../../shared/store/vault-file.ts'
import type { Keyring } from '../keys/keyring.ts'
import type { Freeze } from '../store/freeze.ts'
import type { Journal } from '../store/journal.ts'
import type { Clock } from './clock.ts'
import type { Denials } from './denials.ts'
import type { FormerNames } from './former-names.ts'
import type { KnownRecipients } from './known-recipients.ts'
import type { Intent, Plan } from './plan.ts'
import type { Proposals } from './proposals.ts'
import type { Rail } from './rail.ts'
import type { Anchor, ProposalRecord } from './record.ts'

/** A chain's dollar prices. */
export interface PriceFeeds {
  symbols(): string[]
  /** Undefined where the feed is broken or stale. */
  read(symbol: string): Promise<bigint | undefined>
}

/** The wallet on one chain, as its family supplies it. It gives its rails to the tracker as it opens. */
export interface Account {
  /** Replaced when the owner seals other settings. */
  chain: Chain
  /** Empty where the chain has no standing address. */
  address: string
  balances(assets: Asset[]): Promise<Balance[]>
  /** The canonical form of an address on this chain. Text that names an asset or an amount must name these. */
  parseRecipient(text: string, payment?: { asset: Asset; amount: bigint | 'all' }): string
  /** Where the text is a name in the chain's own name service: the address that it has now. */
  resolveName?(
    ...args: Parameters<Account['parseRecipient']>
  ): Promise<{ name: string; address: string } | undefined>
  planPayment(asset: Asset, amount: bigint | 'all', to: string): Promise<Plan>
  feeds?: PriceFeeds
  /** Why the chain cannot be reached, if it cannot. */
  problem(): string | undefined
  close?(): void
}

/** The tracker's watch over one rail. */
export interface Follower {
  rail: Rail
  /** The proposals that are signed and not settled, oldest first. */
  open: Map<string, ProposalRecord>
  /** Brings the next look forward, to at most this many milliseconds from now. */
  wake(withinMs: number): void
  /** Checks for a reorg now. It resolves to false while one is suspected, when nothing new should be entered. */
  review(): Promise<boolean>
  /** Watches something that was received. If a reorg undoes it, `reversal` goes into the journal. */
  watch(id: string, anchor: Anchor, reversal: Pick<Entry, 'type' | 'summary' | 'data'>): void
}

/** The one tracker. It owns the state of everything that was sent or received. */
export interface Tracker {
  /** Begins to watch a rail, and takes up its open work from earlier runs. It sends nothing yet. */
  follow(chainId: number, rail: Rail): Promise<Follower>
  followersOn(chainId: number): Follower[]
  /** Ends the watch over a chain's rails. */
  leave(chainId: number): void
  /** Takes charge of new work, in the turn in which it was signed. */
  track(record: ProposalRecord): void
  /** Called once the record is on disk. It never fails: what did not get through is sent again. */
  broadcast(record: ProposalRecord): Promise<void>
  followerOf(record: ProposalRecord): Follower
}

/** Who may ask, as the owner has decided it. */
export interface Authority {
  /** Why this agent or strategy may not spend now, if it may not. */
  objectionsTo(asker: Asker, action?: Action): Violation[]
  /** Changes when the agent's name is given another token, or the strategy is activated anew. */
  standingOf(asker: Asker): string
  /** Whether the signatory with this id still speaks for the owner. */
  trusts(signatory: string): boolean
  /** All that the agent may spend in its life, where the owner set that. */
  budgetOf(agent: string): TaskBudget | undefined
  /** Hears of each new proposal, in the tick in which it is recorded. */
  note(proposal: Proposal): void
  /** The journal may be an older copy: freezes the wallet, and takes back what the owner may have ended since. */
  reportRollback(reason: string): void
}

/** The passphrase, device or phone whose signature on the owner's word the caller has checked. */
export interface Signatory {
  /** Its key, or a phone's epoch. */
  id: string
  /** As the ledger names it. */
  name: string
  /** Throws if it no longer speaks for the owner. It may be revoked or suspended while its word is planned. */
  check(): void
  /** Where it may approve only so many dollars: throws if the actions, at the price of now, come to more. */
  checkWorth?(actions: Action[]): void
}

/** The families and the actions, as wallet/plugins.ts lists them. */
export interface Plugins {
  payBatch(wallet: Wallet, word: BatchWord, signatory: Signatory): Promise<Proposal>
  openAccount(wallet: Wallet, chain: Chain): Promise<Account>
  /** Hands a request to the planner of its kind. */
  parse(wallet: Wallet, request: Request, byOwner: boolean): Promise<Intent>
}

/** An unlocked wallet. It is never closed: locking ends the process, and the keys go with it. */
export interface Wallet {
  keys: Keyring
  clock: Clock
  store: Store
  journal: Journal
  freeze: Freeze
  /** Throws where nothing is sealed, since there is no fallback policy. */
  policies: { current(): { sealed: Sealed; compiled: CompiledPolicy } }
  authority: Authority
  plugins: Plugins
  proposals: Proposals
  denials: Denials
  recipients: KnownRecipients
  names: FormerNames
  tracker: Tracker
  /** By chain id, which outlasts a chain's name and nodes. */
  accounts: Map<number, Account>
  /** Runs one job at a time. Every signature for money is made in a turn, with its decision. */
  inTurn<T>(job: () => Promise<T>): Promise<T>
  log(message: string): void
}

export const chainsOf = (wallet: Wallet): Chain[] => wallet.policies.current().sealed.settings.chains

export function accountOn(wallet: Wallet, chainName: string): Account {
  const account = wallet.accounts.get(findChain(chainsOf(wallet), chainName).chainId)
  if (!account) throw noWallet()
  return account
}

/** A reorg can reopen a proposal whose chain has been renamed since. */
export const chainIdOf = ({ names }: Wallet, { chainId, proposal }: ProposalRecord): number | undefined =>
  chainId ?? names.chainIdOf(proposal.action.chain)

/** For a chain that a proposal names, which may have been renamed. `chainId` is the record's, if it has one. */
export const recordedAccountOn = (wallet: Wallet, chainName: string, chainId?: number): Account =>
  wallet.accounts.get(chainId ?? wallet.names.chainIdOf(chainName) ?? 0) ?? accountOn(wallet, chainName)

export const ownAddressesOf = (wallet: Wallet): string[] => [
  ...new Set(
    [...wallet.accounts.values()].flatMap(({ address, chain }) =>
      chain.reserve ? [address, chain.reserve] : address || [],
    ),
  ),
]
