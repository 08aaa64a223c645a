import * as v from 'valibot'
import type { Api } from '../messages/api.ts'
import { Nothing } from '../schema.ts'
import { Draft, Found, Listing, Post, Query } from './listing.ts'
import { Actor, Move, Parcel, Room } from './room.ts'
import { ListingId, PeerKey } from './terms.ts'

const ById = v.object({ id: ListingId })
const InRoom = v.object({ id: ListingId, peer: PeerKey })

/** What the daemon asks of the swarm worker. */
export const marketWorkerApi = {
  /** Each room and post is then reported, as it is again after every change. */
  'market/start': { params: Nothing, result: v.object({ key: PeerKey }) },
  'market/network': { params: Nothing, result: v.object({ peers: v.array(PeerKey), listings: v.number() }) },
  'market/search': { params: Query, result: Found },
  'market/listing': { params: ById, result: v.object({ listing: v.optional(Listing) }) },
  'market/post': { params: v.object({ ...Draft.entries, actor: v.optional(Actor) }), result: Listing },
  'market/withdraw': { params: ById, result: Nothing },
  /** A first bid makes the room. */
  'market/move': {
    params: v.object({ listing: Listing, peer: PeerKey, move: Move, actor: v.optional(Actor) }),
    result: Nothing,
  },
  'market/deliver': {
    params: v.object({ ...InRoom.entries, parcel: Parcel, path: v.string() }),
    result: Nothing,
  },
  /** Writes the peer's delivery to a file. */
  'market/download': { params: v.object({ ...InRoom.entries, path: v.string() }), result: Nothing },
  /** Waits a moment for a connected peer to have all of this side's moves. */
  'market/acknowledged': { params: InRoom, result: Nothing },
  'market/rated': { params: InRoom, result: Nothing },
} satisfies Api
export type MarketWorkerApi = typeof marketWorkerApi

/** What the swarm worker tells the daemon. */
export const marketNewsApi = {
  'market/room': { params: Room, result: Nothing },
  'market/posted': { params: Post, result: Nothing },
  'market/board': { params: Nothing, result: Nothing },
} satisfies Api
