// The marketplace in the daemon. It is loaded only once the owner has turned it on.
import * as v from 'valibot'
import type { Query } from '../../../shared/market/listing.ts'
import type { Actor } from '../../../shared/market/room.ts'
import type { Card } from '../../../shared/market/terms.ts'
import type { Outcome } from '../../../shared/market/view.ts'
import { marketNewsApi, marketWorkerApi } from '../../../shared/market/worker-api.ts'
import { caller, dispatcher } from '../../../shared/messages/api.ts'
import type { Link } from '../../../shared/messages/link.ts'
import { Violation } from '../../../shared/money/proposal.ts'
import { explainFullDisk } from '../../../shared/store/write-failure.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import type { Swarm } from '../../daemon/swarm.ts'
import { type Delivering, deliver } from './delivery.ts'
import {
  type Announcing,
  accept,
  announce,
  bid,
  cancel,
  counter,
  type Offering,
  remove,
} from './negotiation.ts'
import { pay, rate } from './payment.ts'
import { createSteward } from './room-follower.ts'
import { createDesk, findListing, roomsOn } from './state.ts'
import {
  announcementOf,
  forgetStandings,
  roomView,
  standingOf,
  stateView,
  summaries,
  summaryOf,
} from './views.ts'

const Objections = v.optional(v.array(Violation), [])

export type Market = ReturnType<typeof openMarket>

export function openMarket(host: Host, tracer: Tracer, swarm: Swarm) {
  const desk = createDesk(host, tracer, swarm)
  const steward = createSteward(desk)
  const hear = dispatcher(marketNewsApi, {
    'market/room'(room) {
      if (room.rated) forgetStandings()
      steward.take(room)
      return {}
    },
    'market/posted'(post) {
      desk.posts.set(post.listing.id, post)
      return {}
    },
    'market/board'() {
      host.events.emit({ type: 'market.board', summary: 'The board has changed.' })
      return {}
    },
  })

  /** Makes a change, and gives a connected peer a moment to have it before saying how things stand. */
  async function change(id: string, job: () => Promise<unknown>): Promise<Outcome> {
    const violations = v.parse(Objections, await desk.inTurn(id, job))
    if (violations.length > 0) {
      return {
        announcementId: id,
        status: 'rejected',
        violations,
        note: 'The policy refused it, and nothing was sent.',
      }
    }
    const { status, price, note } = summaryOf(desk, await findListing(desk, id))
    const peers = roomsOn(desk, id).map(({ room }) => room.peer)
    await Promise.all(peers.map((peer) => desk.worker('market/acknowledged', { id, peer })))
    return { announcementId: id, status, price, violations, note }
  }

  return {
    async start(request: Link['request']): Promise<void> {
      desk.key = (await caller(marketWorkerApi, request)('market/start', {})).key
    },
    hear: (method: string, params: unknown) => hear(method, params),
    /** Fails with "swarm_off", or resolves once the worker has reported all that it holds. */
    ready: () => desk.worker('market/network', {}),
    key: () => desk.key,
    state: (query: Query) => stateView(desk, query),
    async board(query: Query) {
      const { listings, next } = await desk.worker('market/search', query)
      return { announcements: listings.map((listing) => announcementOf(desk, listing)), next }
    },
    summaries: () => summaries(desk),
    posts: () => [...desk.posts.values()],
    rooms: () => [...desk.rooms.values()].flatMap((rooms) => [...rooms.values()]),
    search: (query: Query) => desk.worker('market/search', query),
    standing: (card: Card) => standingOf(desk, card),
    room: (id: string) => roomView(desk, id),
    async announce(wanted: Announcing, actor?: Actor) {
      const announcement = announcementOf(desk, await announce(desk, wanted, actor))
      const { announcementId } = announcement
      host.events.emit({
        type: 'market.posted',
        summary: `Listing ${announcementId} is posted.`,
        data: { announcementId },
      })
      return announcement
    },
    remove: (id: string) => change(id, () => remove(desk, id)),
    bid: (id: string, offering: Offering, actor: Actor) => change(id, () => bid(desk, id, offering, actor)),
    counter: (id: string, offering: Offering & { bidder?: string }, actor: Actor) =>
      change(id, () => counter(desk, id, offering, actor)),
    accept: (id: string, actor: Actor, bidder?: string, price?: string) =>
      change(id, () => accept(desk, id, actor, bidder, price)),
    deliver: (id: string, delivering: Delivering) =>
      change(id, () => deliver(desk, id, delivering).catch(explainFullDisk)),
    cancel: (id: string, bidder?: string) => change(id, () => cancel(desk, id, bidder)),
    pay: (id: string, actor: Actor) =>
      desk.inTurn(id, () => pay(desk, id, actor)).finally(() => steward.wake(id)),
    rate: (id: string, score: number, actor: Actor) => desk.inTurn(id, () => rate(desk, id, score, actor)),
    close: steward.close,
  }
}
