// The planner for the marketplace. It is pure, and keeps nothing: the wallet's listings and rooms are its memory.
import { ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import { type Listing, type Post, preference } from '../../../shared/market/listing.ts'
import { acceptBy, DEALS_KEPT_MS, isOver, movesOf, roomId } from '../../../shared/market/room.ts'
import { parseAmount, roundDown } from '../../../shared/money/amount.ts'
import { assetsOf, type Chain } from '../../../shared/money/assets.ts'
import type { Attachment } from '../../../shared/strategy/activation.ts'
import type { Step } from '../../../shared/strategy/api.ts'
import type { Acceptance, Purchase, Sale } from '../../../shared/strategy/rules.ts'
import { DAY, HOUR } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Standpoint } from '../market/index.ts'
import { note } from './funds.ts'
import type { Strategy } from './survey.ts'

/** On each listing that the autopilot posts, so that it knows those that no strategy wants any more. */
export const OWN_TAG = 'autopilot'
/** A seller who never answers must not use up a strategy's deals. */
const PATIENCE_MS = HOUR

export interface Scene {
  now: number
  chains: Chain[]
  posts: Post[]
  rooms: Standpoint[]
  /** Others' listings. */
  board: Listing[]
  /** By peer key. One that could not be read is absent, and nothing is done with that peer. */
  scores: ReadonlyMap<string, number>
  /** By room, when its bid was first seen. The time in a bid is the bidder's word. */
  seenAt: ReadonlyMap<string, number>
  /** By their summary, the steps that lately were refused or failed. */
  setbacks: ReadonlyMap<string, unknown>
}

export type Deed =
  | { verb: 'announce'; sale: Sale }
  | { verb: 'bid'; id: string; price: string }
  | { verb: 'accept'; id: string; bidder: string; price: string }
  | { verb: 'cancel'; id: string; bidder: string }
  | { verb: 'deliver' | 'pay' | 'remove'; id: string }

/** No step holds a peer's words, since agents read them as the wallet's own. */
export interface Trade extends Step {
  deed?: Deed
  /** The summary with its listing's title in place of the id. Only the owner's plan shows it. */
  titled?: string
  /** The agent whose limits it is under, if not the autopilot. */
  agent?: string
  /** When its strategy was activated. What it offers is withdrawn when that activation ends. */
  activatedAt?: number
  /** The file that must be as the owner signed it for this step to go ahead. */
  attachment?: Attachment
  /** When waiting ends. */
  dueAt?: number
}

const ready = (strategy: string, summary: string, why: string, deed: Deed): Trade => ({
  strategy,
  status: 'ready',
  summary,
  why,
  deed,
})

const atMost = (price: string, most: string): boolean => parseAmount(price) <= parseAmount(most)
const roomsOf = ({ rooms }: Scene, { id }: Listing): Standpoint[] =>
  rooms.filter(({ room }) => room.listing.id === id)

function isPricedIn({ chains }: Scene, listing: Listing, { chain, symbol }: Purchase | Sale): boolean {
  const on = chains.find(({ name, chainId }) => name === chain && chainId === listing.chainId)
  const asset = on && assetsOf(on).find((each) => each.symbol === symbol)
  if (!asset || listing.symbol !== symbol) return false
  const prices = [listing.minPrice, listing.maxPrice].map(parseAmount)
  return (
    listing.token === (asset.address ?? ZERO_ADDRESS).toLowerCase() &&
    prices.every((price) => roundDown(price, asset) === price)
  )
}

/** Whether a listing can still get its deal. */
function isOpen(scene: Scene, { listing, withdrawn }: Post): boolean {
  return !withdrawn && scene.now < acceptBy(listing) && !roomsOf(scene, listing).some(({ deal }) => deal)
}

/**
 * Whether a room counts against a strategy's number: it is under way, or goods or money were sent under this
 * activation. A prepaid purchase's money may be on its way although the seller has cancelled.
 */
function counts(
  { room, status, parcel, txHash, deal, side }: Standpoint,
  { activatedAt }: Strategy,
): boolean {
  const own = [...movesOf(room.mine, 'bid'), ...movesOf(room.mine, 'accept')]
  const isSent = Boolean(parcel || txHash || (deal && side === 'buyer' && room.listing.prepaid))
  return !isOver(status) || (isSent && own.some(({ at }) => at >= activatedAt))
}

/** An auction closes at its end. Another listing waits a little for a better bid, unless none could be better. */
function acceptance(scene: Scene, strategy: string, listing: Listing, rule: Acceptance): Trade {
  const { id, symbol, category, expiresAt } = listing
  const waiting = (why: string, dueAt?: number): Trade => ({
    ...note(strategy, 'idle', `Take bids on ${id}`, why),
    dueAt,
  })
  const bids = roomsOf(scene, listing)
    .filter(({ status }) => status === 'negotiating')
    .sort((a, b) => preference(listing, b.latest.price, a.latest.price))
  const scoreOf = ({ room }: Standpoint) => (rule.min_reputation === 0 ? 0 : scene.scores.get(room.peer))
  const eligible = bids.filter((bid) => (scoreOf(bid) ?? -1) >= rule.min_reputation)
  const [best, highest] = [eligible[0], bids[0]]
  if (!best || !highest)
    return waiting(`No bid has come from a peer with a reputation of at least ${rule.min_reputation}.`)

  const { price } = best.latest
  const ideal = price === (category === 'buyer' ? listing.minPrice : listing.maxPrice)
  const firstAt = Math.min(
    ...eligible.map(({ room }) => scene.seenAt.get(roomId(id, room.peer)) ?? scene.now),
  )
  const waited = ideal ? 0 : Math.min(expiresAt, firstAt + rule.wait_seconds * 1000)
  const dueAt = category === 'auction' ? expiresAt : waited
  if (scene.now < dueAt) return waiting(`The best bid so far is ${price} ${symbol}.`, dueAt)
  if (category === 'auction' && highest.latest.price !== price) {
    if (scoreOf(highest) === undefined) return waiting("The highest bidder's reputation cannot be read.")
    const why = `The bidder's reputation is below ${rule.min_reputation}.`
    const deed = { verb: 'cancel', id, bidder: highest.room.peer } as const
    return ready(strategy, `Pass over a bid of ${highest.latest.price} ${symbol} on ${id}`, why, deed)
  }
  const why = `It is the best of ${eligible.length}${category === 'auction' ? ', and the auction has ended' : ''}.`
  return ready(strategy, `Accept ${price} ${symbol} on ${id}`, why, {
    verb: 'accept',
    id,
    bidder: best.room.peer,
    price,
  })
}

/** Every term must match, or an agent could post the title at its own price and have the file delivered. */
function isListingOf(scene: Scene, sale: Sale, listing: Listing): boolean {
  return (
    listing.tags.includes(OWN_TAG) &&
    listing.title === sale.title &&
    listing.category === sale.category &&
    listing.minPrice === sale.min_price &&
    listing.maxPrice === (sale.max_price ?? sale.min_price) &&
    isPricedIn(scene, listing, sale)
  )
}

/** Ended deals are forgotten in time, and a strategy that could no longer count its own starts no more. */
function ifTooOld({ now }: Scene, { name, activatedAt }: Strategy, summary: string): Trade | undefined {
  if (now < activatedAt + DEALS_KEPT_MS) return undefined
  return note(
    name,
    'held',
    summary,
    `It was activated over ${DEALS_KEPT_MS / DAY} days ago. Activate it again.`,
  )
}

function sell(scene: Scene, strategy: Strategy, sale: Sale, posts: Post[]): Trade[] {
  const { name } = strategy
  const deals = scene.rooms.filter(
    (each) =>
      each.deal &&
      each.room.role === 'creator' &&
      isListingOf(scene, sale, each.room.listing) &&
      counts(each, strategy),
  )
  // The marketplace itself sends goods that were set aside, once they are paid for.
  const trades = deals
    .filter(({ parcel, txHash, room }) => !parcel && (txHash ? !room.actor?.goods : !sale.prepaid))
    .map(({ room: { listing } }) =>
      ready(
        name,
        `Deliver ${quote(sale.file)} on ${listing.id}`,
        sale.prepaid ? 'It is paid for.' : 'A bid was accepted.',
        {
          verb: 'deliver',
          id: listing.id,
        },
      ),
    )
  const open = posts.find((post) => isOpen(scene, post))?.listing
  const summary = `List ${quote(sale.title)}`
  const paid = deals.filter(({ txHash }) => txHash).length
  const progress = `Copies taken: ${deals.length} of ${sale.copies}. Paid for: ${paid}.`
  if (deals.length >= sale.copies) trades.push(note(name, 'idle', `Sell ${quote(sale.title)}`, progress))
  else if (!open)
    trades.push(
      ifTooOld(scene, strategy, summary) ?? ready(name, summary, progress, { verb: 'announce', sale }),
    )
  else if (
    scene.now >= open.expiresAt &&
    !roomsOf(scene, open).some(({ status }) => status === 'negotiating')
  )
    trades.push(
      ready(name, `Remove ${open.id}`, 'It has ended with no bid.', { verb: 'remove', id: open.id }),
    )
  else if (Boolean(open.prepaid) !== sale.prepaid)
    trades.push(
      ready(name, `Remove ${open.id}`, 'It misstates who goes first.', { verb: 'remove', id: open.id }),
    )
  else trades.push(acceptance(scene, name, open, sale))
  const attachment = strategy.attachments.find(({ file }) => file === sale.file)
  return trades.map((trade) => ({ ...trade, attachment }))
}

export function isWanted(scene: Scene, rule: Purchase, listing: Listing): boolean {
  const tags = listing.tags.map((tag) => tag.toLowerCase())
  const words = [listing.title.toLowerCase(), ...tags].join(' ')
  return (
    listing.category !== 'buyer' &&
    isPricedIn(scene, listing, rule) &&
    atMost(listing.minPrice, rule.max_price) &&
    (rule.tag === undefined || tags.includes(rule.tag)) &&
    (rule.search ?? '')
      .toLowerCase()
      .split(/\s+/)
      .every((word) => words.includes(word))
  )
}

function buy(scene: Scene, strategy: Strategy, rule: Purchase): Trade[] {
  const { name } = strategy
  const { symbol, max_price, max_deals, min_reputation } = rule
  const bid = (id: string, price: string, why: string): Trade =>
    ready(name, `Bid ${price} ${symbol} on ${id}`, why, { verb: 'bid', id, price })
  const taken = scene.rooms.filter(
    (each) =>
      each.room.actor?.strategy === name &&
      isWanted(scene, rule, each.room.listing) &&
      each.room.role === 'bidder' &&
      counts(each, strategy),
  )
  const trades = taken.flatMap(({ room: { listing, peer }, status, counter, latest }): Trade | [] => {
    const { id, category } = listing
    if (status !== 'negotiating') return []
    if (counter && atMost(counter.price, max_price))
      return bid(id, counter.price, 'It meets the counter-offer.')
    if (category === 'auction' || scene.now < latest.at + PATIENCE_MS) return []
    return ready(name, `Take back the bid on ${id}`, 'It was not accepted in an hour.', {
      verb: 'cancel',
      id,
      bidder: peer,
    })
  })

  const isNew = (listing: Listing): boolean =>
    roomsOf(scene, listing).length === 0 &&
    !taken.some(({ room }) => room.peer === listing.card.party.key && room.listing.title === listing.title)
  const isReputable = ({ card }: Listing): boolean =>
    min_reputation === 0 || (scene.scores.get(card.party.key) ?? -1) >= min_reputation
  const matches = scene.board
    .filter(
      (listing) =>
        isWanted(scene, rule, listing) &&
        listing.expiresAt > scene.now &&
        isNew(listing) &&
        isReputable(listing),
    )
    .sort((a, b) => Number(parseAmount(a.minPrice) - parseAmount(b.minPrice)))
  const idle = (why: string): Trade[] => [
    ...trades,
    note(name, 'idle', `Buy ${quote(rule.search ?? rule.tag ?? '')}`, why),
  ]
  if (taken.length >= max_deals) return idle(`${taken.length} of ${max_deals} bought or under way.`)
  const bids = matches.map(({ id, category, minPrice, maxPrice }) => {
    // An auction's bids are sealed, so there is one chance to offer what the thing is worth to the owner.
    const most = atMost(maxPrice, max_price) ? maxPrice : max_price
    const price = category === 'auction' || minPrice === '0' ? most : minPrice
    return bid(id, price, `It is the cheapest match, and the most to pay is ${max_price} ${symbol}.`)
  })
  // A listing that took no bid must not stand in the way of the next.
  const next = bids.find(({ summary }) => !scene.setbacks.has(summary)) ?? bids[0]
  if (next) return [...trades, ifTooOld(scene, strategy, next.summary) ?? next]
  return idle(
    `No listing is within ${max_price} ${symbol} from a peer with a reputation of at least ${min_reputation}.`,
  )
}

/**
 * For the listings that agents posted. Where the wallet is the buyer it pays first, in the name of the agent
 * that posted, which could otherwise spend past its own limits.
 */
function acceptForAgents(scene: Scene, name: string, rule: Acceptance): Trade[] {
  return scene.posts.flatMap((post): Trade | [] => {
    const { listing, agent } = post
    const { id, tags } = listing
    if (tags.includes(OWN_TAG) || agent === undefined) return []
    if (isOpen(scene, post)) return { ...acceptance(scene, name, listing, rule), agent }
    const unpaid = roomsOf(scene, listing).some(
      ({ room, side, status }) =>
        side === 'buyer' &&
        room.actor?.strategy === name &&
        (status === 'accepted' || status === 'delivered'),
    )
    return unpaid
      ? { ...ready(name, `Pay for ${id}`, 'Its bid was accepted.', { verb: 'pay', id }), agent }
      : []
  })
}

/** Where two strategies want the same listing, the one that was activated first has it. */
export function planTrades(scene: Scene, strategies: Strategy[]): Trade[] {
  const trades: Trade[] = []
  const sellers = new Map<string, string>()
  const served = new Set<Post>()
  for (const strategy of strategies) {
    for (const sale of strategy.rules.sell) {
      const master = sellers.get(sale.title)
      if (master) {
        trades.push(
          note(
            strategy.name,
            'held',
            `Sell ${quote(sale.title)}`,
            `The strategy ${master} sells under this title.`,
          ),
        )
        continue
      }
      sellers.set(sale.title, strategy.name)
      const posts = scene.posts.filter(({ listing }) => isListingOf(scene, sale, listing))
      for (const post of posts) served.add(post)
      trades.push(...sell(scene, strategy, sale, posts))
    }
    trades.push(...strategy.rules.buy.flatMap((rule) => buy(scene, strategy, rule)))
  }
  const acceptor = strategies.find(({ rules }) => rules.accept)
  if (acceptor?.rules.accept) trades.push(...acceptForAgents(scene, acceptor.name, acceptor.rules.accept))
  for (const post of scene.posts) {
    const { id, tags } = post.listing
    if (tags.includes(OWN_TAG) && !served.has(post) && isOpen(scene, post))
      trades.push(ready(OWN_TAG, `Remove ${id}`, 'No active strategy sells it.', { verb: 'remove', id }))
  }
  const activations = new Map(strategies.map(({ name, activatedAt }) => [name, activatedAt]))
  return trades.map((trade) => ({ ...trade, activatedAt: activations.get(trade.strategy) }))
}
