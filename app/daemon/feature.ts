import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Config } from '../../shared/config/config.ts'
import type { Mark } from '../../shared/config/network.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import type { Caller } from '../../shared/messages/api.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import type { Event } from '../../shared/messages/daemon-api.ts'
import type { Link } from '../../shared/messages/link.ts'
import type { Evidence } from '../../shared/messages/origin.ts'
import type { SignedAction } from '../../shared/messages/owner-action.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import type { Home } from '../home/home.ts'
import type { Tool } from '../tools/tool.ts'

export interface Events {
  /** Events go to `get_events` and to subscribed owner clients. Those of the journal come by themselves. */
  emit(event: Omit<Event, 'id' | 'at'>): void
  /** Returns a function that ends the subscription. */
  subscribe(listener: (event: Event) => void): () => void
  /** Oldest first: those after an id, or without one the latest. */
  read(limit: number, after?: number): Event[]
}

/** What the daemon offers to its features. */
export interface Host {
  home: Home
  startedAt: number
  /** config.json as it was last valid. A change is announced by the event "config.changed". */
  config(): Config
  /** The published copy of the sealed policy. A change is announced by the event "policy.sealed". */
  sealed(): Sealed | undefined
  wallet: Caller<WalletApi>
  /** Set where the wallet's money is not real, on the word of its vault. */
  mark(): Promise<Mark | undefined>
  /** The number of entries in the isolate's journal, as last reported. */
  journalLength(): number
  events: Events
  /** Sends a notification to every connected MCP client that can take one, or only to one agent's. */
  notifyAgents(method: string, params?: unknown, only?: string): void
  log(message: string): void
}

/** One client of the local socket. */
export type Connection = Pick<Link, 'notify' | 'request' | 'closed'>

/** Somewhere that questions for the owner wait. */
export interface ApprovalDesk {
  holds(id: string): boolean
  list(): Promise<Approval[]>
  challenge(): Promise<string>
  approve(signed: SignedAction): Promise<{ proposal?: Proposal }>
  deny(id: string): Promise<{ proposal?: Proposal }>
}

/** The gate's record of what the agent read, as the rest of the daemon uses it. */
export interface Tracer {
  /** Where these named values came from, once all that was read so far is indexed. */
  trace(args: Record<string, string>): Promise<Evidence | undefined>
  /** Records content that one of Purser's own tools hands to the agent as untrusted. */
  read(tool: string, content: string): Promise<void>
}

/** A part of the daemon. Opening one is cheap: it loads its stores and libraries on first use. */
export interface Feature {
  tools?: Tool[]
  /** Serves the socket's methods that begin with this prefix, such as "gate/". */
  methods?: { prefix: string; handle(method: string, params: unknown, connection: Connection): unknown }
  approvals?: ApprovalDesk
  /** Serves an HTTP request that needs no token, and returns false for one that is not its own. */
  http?(request: IncomingMessage, response: ServerResponse, local: boolean): boolean
  close?(): Promise<void>
}
