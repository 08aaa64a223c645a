// The daemon's copy of the wallet's listings and rooms, which the swarm worker keeps current.

import { PurserError } from '../../../shared/errors.ts'
import { type Listing, type Post, preference } from '../../../shared/market/listing.ts'
import {
  type Actor,
  type Bid,
  type Move,
  type Progress,
  progressOf,
  type Room,
} from '../../../shared/market/room.ts'
import { createTurns } from '../../../shared/market/turns.ts'
import { type MarketWorkerApi, marketWorkerApi } from '../../../shared/market/worker-api.ts'
import { type Caller, caller } from '../../../shared/messages/api.ts'
import { DEFAULT_AGENT } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import type { Swarm } from '../../daemon/swarm.ts'
import type { ProposalResult } from '../../tools/proposing.ts'

/** A room with its state at one moment. */
export interface Standpoint extends Progress {
  room: Room
  latest: Bid
}

export interface MarketState {
  host: Host
  tracer: Tracer
  worker: Caller<MarketWorkerApi>
  /** The swarm key. It is empty until the worker has first started. */
  key: string
  posts: Map<string, Post>
  /** By listing, and then by peer. */
  rooms: Map<string, Map<string, Room>>
  /** By deal id: the last refusal of its payment, and why a claimed payment is not believed. */
  refusals: Map<string, ProposalResult>
  doubts: Map<string, string>
  /** The listing that each proposal pays for. */
  paying: Map<string, string>
  /** One change to a listing's rooms at a time, so that two bids are never both accepted. */
  inTurn: ReturnType<typeof createTurns>
}

export function createMarketState(host: Host, tracer: Tracer, swarm: Swarm): MarketState {
  const worker = caller(marketWorkerApi, swarm.request)
  const empty = {
    posts: new Map(),
    rooms: new Map(),
    refusals: new Map(),
    doubts: new Map(),
    paying: new Map(),
  }
  return { host, tracer, worker, key: '', inTurn: createTurns(), ...empty }
}

/** Undefined until the room holds a bid. */
export function standpointOf(room?: Room): Standpoint | undefined {
  const progress = room && progressOf(room, Date.now())
  const latest = progress?.bids.at(-1)
  return room && progress && latest && { room, latest, ...progress }
}

/** The rooms of a listing that hold a bid: the accepted one, then live ones, each kind best first. */
export function roomsOn(state: MarketState, id: string): Standpoint[] {
  const rank = ({ deal, status }: Standpoint): number => (deal ? 0 : status === 'negotiating' ? 1 : 2)
  return [...(state.rooms.get(id)?.values() ?? [])]
    .flatMap((room) => standpointOf(room) ?? [])
    .sort((a, b) => rank(a) - rank(b) || preference(a.room.listing, b.latest.price, a.latest.price))
}

export const actorOf = (room: Room): Actor => room.actor ?? { agent: DEFAULT_AGENT }

export async function move(
  { worker }: MarketState,
  { listing, peer }: Room,
  made: Move,
  actor?: Actor,
): Promise<void> {
  await worker('market/move', { listing, peer, move: made, actor })
}

export const unknownListing = (id: string): PurserError =>
  new PurserError(
    'unknown_announcement',
    `No listing ${quote(id)} is on the board. It may have been removed, or have expired.`,
    'Take an announcementId from swarm_state.',
  )

/** A listing that this wallet made, bid on, or can see on the board. */
export async function findListing(state: MarketState, id: string): Promise<Listing> {
  const listing =
    state.posts.get(id)?.listing ??
    state.rooms.get(id)?.values().next().value?.listing ??
    (await state.worker('market/listing', { id })).listing
  if (!listing) throw unknownListing(id)
  return listing
}

export async function findDeal(
  state: MarketState,
  id: string,
): Promise<Standpoint & Required<Pick<Progress, 'deal'>>> {
  await findListing(state, id)
  const [first] = roomsOn(state, id)
  if (first?.deal) return { ...first, deal: first.deal }
  throw new PurserError('no_deal', 'No bid on this listing has been accepted.', 'Wait for "market.accepted".')
}

export function chainName({ host }: MarketState, chainId: number): string {
  return (
    host.sealed()?.settings.chains.find((chain) => chain.chainId === chainId)?.name ?? `eip155:${chainId}`
  )
}
