// The marketplace in the daemon. It is loaded only once the owner has turned it on.
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import type { Query } from '../../../shared/market/listing.ts'
import type { Actor, Parcel } from '../../../shared/market/room.ts'
import type { Card } from '../../../shared/market/terms.ts'
import type { Outcome } from '../../../shared/market/view.ts'
import { marketNewsApi, marketWorkerApi } from '../../../shared/market/worker-api.ts'
import { caller, dispatcher } from '../../../shared/messages/api.ts'
import type { Link } from '../../../shared/messages/link.ts'
import { Violation } from '../../../shared/money/proposal.ts'
import { explainFullDisk } from '../../../shared/store/write-failure.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import type { Swarm } from '../../daemon/swarm.ts'
import { type Delivering, deliver, setAside } from './delivery.ts'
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
import { followRooms } from './room-follower.ts'
import { createMarketState, findListing, roomsOn } from './state.ts'
import {
  announcementOf,
  forgetStandings,
  roomView,
  standingOf,
  stateView,
  summaries,
  summaryOf,
} from './views.ts'
import { strategyEnded } from './withdrawal.ts'

const Objections = v.optional(v.array(Violation), [])

export type Market = ReturnType<typeof openMarket>

export function openMarket(host: Host, tracer: Tracer, swarm: Swarm) {
  const state = createMarketState(host, tracer, swarm)
  const follower = followRooms(state)
  const hear = dispatcher(marketNewsApi, {
    'market/room'(room) {
      if (room.rated) forgetStandings()
      follower.take(room)
      return {}
    },
    'market/posted'(post) {
      follower.takePost(post)
      return {}
    },
    'market/board'() {
      host.events.emit({ type: 'market.board', summary: 'The board has changed.' })
      return {}
    },
  })

  /** Makes a change, and gives a connected peer a moment to have it before saying how things stand. */
  async function change(id: string, job: () => Promise<unknown>): Promise<Outcome> {
    const violations = v.parse(Objections, await state.inTurn(id, job))
    if (violations.length > 0) {
      return {
        announcementId: id,
        status: 'rejected',
        violations,
        note: 'The policy refused it, and nothing was sent.',
      }
    }
    const { status, price, note } = summaryOf(state, await findListing(state, id))
    const peers = roomsOn(state, id).map(({ room }) => room.peer)
    await Promise.all(peers.map((peer) => state.worker('market/acknowledged', { id, peer })))
    return { announcementId: id, status, price, violations, note }
  }

  /** A strategy pays only for what this very activation of it agreed to. */
  async function payAs(id: string, actor: Actor) {
    const room = roomsOn(state, id)[0]?.room
    if (!actor.strategy || !room || !(await strategyEnded(state, room))) return pay(state, id, actor)
    const message = 'The strategy that made this deal has been replaced or has ended.'
    throw new PurserError('strategy_ended', message, 'To pay it anyway, use swarm_submit_payment.')
  }

  return {
    async start(request: Link['request']): Promise<void> {
      state.key = (await caller(marketWorkerApi, request)('market/start', {})).key
    },
    hear: (method: string, params: unknown) => hear(method, params),
    /** Fails with "swarm_off", or resolves once the worker has reported all that it holds. */
    ready: () => state.worker('market/network', {}),
    key: () => state.key,
    state: (query: Query) => stateView(state, query),
    async board(query: Query) {
      const { listings, next } = await state.worker('market/search', query)
      return { announcements: listings.map((listing) => announcementOf(state, listing)), next }
    },
    summaries: () => summaries(state),
    posts: () => [...state.posts.values()],
    rooms: () => [...state.rooms.values()].flatMap((rooms) => [...rooms.values()]),
    search: (query: Query) => state.worker('market/search', query),
    standing: (card: Card) => standingOf(state, card),
    room: (id: string) => roomView(state, id),
    async announce(wanted: Announcing, actor?: Actor) {
      const announcement = announcementOf(state, await announce(state, wanted, actor))
      const { announcementId } = announcement
      host.events.emit({
        type: 'market.posted',
        summary: `Listing ${announcementId} is posted.`,
        data: { announcementId },
      })
      return announcement
    },
    remove: (id: string) => change(id, () => remove(state, id)),
    bid: (id: string, offering: Offering, actor: Actor) => change(id, () => bid(state, id, offering, actor)),
    counter: (id: string, offering: Offering & { bidder?: string }, actor: Actor) =>
      change(id, () => counter(state, id, offering, actor)),
    accept: (id: string, actor: Actor, bidder?: string, price?: string) =>
      change(id, () => accept(state, id, actor, bidder, price)),
    setAside: (content: Buffer, labels: Pick<Parcel, 'filename' | 'contentType'>) =>
      setAside(host.home, content, labels).catch(explainFullDisk),
    deliver: (id: string, delivering: Delivering) =>
      change(id, () => deliver(state, id, delivering).catch(explainFullDisk)),
    cancel: (id: string, bidder?: string) => change(id, () => cancel(state, id, bidder)),
    pay: (id: string, actor: Actor) =>
      state.inTurn(id, () => payAs(id, actor)).finally(() => follower.wake(id)),
    rate: (id: string, score: number, actor: Actor) => state.inTurn(id, () => rate(state, id, score, actor)),
    close: follower.close,
  }
}
