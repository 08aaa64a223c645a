// Does what a room needs without being asked, and reports what happens in it.
import { hasCode, messageOf } from '../../../shared/errors.ts'
import type { Post } from '../../../shared/market/listing.ts'
import { isOver, movesOf, type Room, type RoomStatus, roomId } from '../../../shared/market/room.ts'
import { DAY } from '../../../shared/time.ts'
import { collect, deliverPromised } from './delivery.ts'
import { accept, closeListing } from './negotiation.ts'
import { followPayment, rateSettled, seekPayment } from './payment.ts'
import { actorOf, type MarketState, roomsOn, type Standpoint, standpointOf } from './state.ts'
import { noteOf } from './views.ts'
import { strategyEnded, withdrawListing, withdrawRoom } from './withdrawal.ts'

const RETRY_MS = { first: 250, last: 30_000 }
/** What ends by itself, and so is not worth a line in the log. */
const PASSING = ['locked', 'swarm_off', 'connection_lost', 'chain_unreachable']

interface Watch {
  status?: RoomStatus
  wait: number
  timer?: NodeJS.Timeout
  collecting?: boolean
}

export interface RoomFollower {
  /** Takes a room as the worker reports it. Those of its first start are no news. */
  take(room: Room): void
  takePost(post: Post): void
  /** Looks at a listing's deal again. */
  wake(listingId: string): void
  close(): void
}

export function followRooms(state: MarketState): RoomFollower {
  const { events, log } = state.host
  const watches = new Map<string, Watch>()
  const current = ({ listing, peer }: Room) => standpointOf(state.rooms.get(listing.id)?.get(peer))
  let closed = false

  // No event holds a peer's words, so an agent can read them all without reading untrusted content.
  function emit(type: string, { room, status }: Standpoint, summary: string, price?: string): void {
    const { id, symbol } = room.listing
    const data = { announcementId: id, status, peer: room.peer, price, symbol }
    if (state.key) events.emit({ type: `market.${type}`, summary: `Listing ${id}: ${summary}`, data })
  }

  function reportStatus(now: Standpoint, watch: Watch): void {
    if (now.status !== watch.status && now.status !== 'negotiating') {
      emit(now.status, now, noteOf(state, now), now.deal?.terms.price)
    }
    watch.status = now.status
  }

  function reportOffers(now: Standpoint, before?: Standpoint): void {
    const { room, bids, latest, counter } = now
    const { symbol } = room.listing
    if (bids.length > (before?.bids.length ?? 0))
      emit('bid', now, `a bid of ${latest.price} ${symbol}.`, latest.price)
    if (counter && counter.at !== before?.counter?.at) {
      emit('counter', now, `a counter-offer of ${counter.price} ${symbol}.`, counter.price)
    }
  }

  const isOutbid = ({ room, latest }: Standpoint): boolean =>
    room.listing.category === 'auction' && roomsOn(state, room.listing.id)[0]?.latest.price !== latest.price

  /** Returns whether to look again later. */
  async function act(now: Standpoint): Promise<boolean> {
    const { room, deal, side, status, txHash, met } = now
    const { id } = room.listing
    const listingWaits = state.posts.get(id)?.withdrawn === false && !roomsOn(state, id)[0]?.deal
    if (room.role === 'creator' && status === 'negotiating') {
      if (!listingWaits) await closeListing(state, id)
      else if (met && !isOutbid(now)) return (await accept(state, id, actorOf(room), room.peer)).length > 0
    }
    if (deal && room.role === 'creator') await closeListing(state, id)
    const isUnpaid = !txHash && !isOver(status)
    if (isUnpaid && (await strategyEnded(state, room)) && (await withdrawRoom(state, now))) return false
    if (!deal) return false
    if (status === 'settled') {
      const mayRate = !room.rated && deal.terms[side].agentId && !(await strategyEnded(state, room))
      return mayRate ? rateSettled(state, now) : false
    }
    if (txHash) return deliverPromised(state, now).then(() => false)
    return side === 'buyer' ? followPayment(state, now) : seekPayment(state, now)
  }

  /** Outside the listing's turn, since a download can take long. */
  async function collectIfDue(now: Standpoint, watch: Watch): Promise<boolean> {
    const { room, side, parcel, status, txHash } = now
    const due =
      side === 'buyer' && parcel && status !== 'cancelled' && movesOf(room.mine, 'collect').length === 0
    if (!due || watch.collecting) return false
    watch.collecting = true
    try {
      // Goods that will not be paid for are left with the seller.
      if (txHash || !(await strategyEnded(state, room))) await collect(state, now)
    } finally {
      watch.collecting = false
    }
    return false
  }

  function retryAfter(error: unknown): true {
    if (!closed && !hasCode(error, ...PASSING)) log(`Marketplace: ${messageOf(error)}`)
    return true
  }

  async function attend(room: Room, watch: Watch): Promise<void> {
    const first = current(room)
    if (!first || closed) return
    reportStatus(first, watch)
    const jobs = [
      collectIfDue(first, watch),
      state.inTurn(room.listing.id, () => act(current(room) ?? first)),
    ]
    const again = (await Promise.all(jobs.map((job) => job.catch(retryAfter)))).includes(true)
    const { dueAt } = current(room) ?? first
    const untilDue = watch.status && isOver(watch.status) ? undefined : Math.min(dueAt + 1 - Date.now(), DAY)
    const wait = again ? Math.min(watch.wait, untilDue ?? DAY) : untilDue
    if (again) watch.wait = Math.min(watch.wait * 1.5, RETRY_MS.last)
    clearTimeout(watch.timer)
    if (wait !== undefined && !closed) watch.timer = setTimeout(attend, Math.max(wait, 1), room, watch)
  }

  function start(room: Room): void {
    const id = roomId(room.listing.id, room.peer)
    const watch = watches.get(id) ?? { wait: 0 }
    watches.set(id, Object.assign(watch, { wait: RETRY_MS.first }))
    attend(room, watch)
  }

  function wake(listingId: string): void {
    const [first] = roomsOn(state, listingId)
    if (first) start(first.room)
  }

  function checkPost(post: Post): void {
    withdrawListing(state, post).catch(retryAfter)
  }

  function checkStrategies(): void {
    for (const post of state.posts.values()) checkPost(post)
    for (const rooms of state.rooms.values()) {
      for (const room of rooms.values()) if (room.actor?.strategy) start(room)
    }
  }

  const unsubscribe = events.subscribe(({ type, data }) => {
    if (type.startsWith('strategy.') || type === 'wallet.unlocked') checkStrategies()
    const paidFor = state.paying.get(String(data?.id))
    if (paidFor) wake(paidFor)
    if (type !== 'transfer.received' && type !== 'policy.sealed') return
    for (const id of state.rooms.keys()) {
      const [first] = roomsOn(state, id)
      if (first?.deal && !first.txHash && Date.now() < first.dueAt + DAY) start(first.room)
    }
  })

  return {
    take(room) {
      const before = current(room)
      const rooms = state.rooms.get(room.listing.id) ?? new Map<string, Room>()
      state.rooms.set(room.listing.id, rooms.set(room.peer, room))
      const now = current(room)
      if (now) reportOffers(now, before)
      start(room)
    },
    takePost(post) {
      state.posts.set(post.listing.id, post)
      checkPost(post)
    },
    wake,
    close() {
      closed = true
      unsubscribe()
      for (const { timer } of watches.values()) clearTimeout(timer)
    },
  }
}
