// Reads the marketplace for the planner, and carries out its steps.

import { PurserError } from '../../../shared/errors.ts'
import type { Listing } from '../../../shared/market/listing.ts'
import { roomId } from '../../../shared/market/room.ts'
import { AUTOPILOT } from '../../../shared/messages/agents.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import type { Violation } from '../../../shared/money/proposal.ts'
import type { Attachment } from '../../../shared/strategy/activation.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Host } from '../../daemon/feature.ts'
import type { Market } from '../market/index.ts'
import { standpointOf } from '../market/index.ts'
import { readAttachment } from './drafts.ts'
import type { Strategy } from './survey.ts'
import { type Deed, isWanted, OWN_TAG, planTrades, type Scene, type Trade } from './trades.ts'

/** The newest listings that are looked at for each rule. */
const LISTINGS_SEEN = 100
const SETTLE_SECONDS = 3600

export async function surveyTrades(
  host: Host,
  market: Market,
  chains: Chain[],
  strategies: Strategy[],
  { seenAt, setbacks }: { seenAt: Map<string, number>; setbacks: Scene['setbacks'] },
): Promise<Trade[]> {
  const purchases = strategies.flatMap(({ rules }) => rules.buy)
  const found = await Promise.all(
    purchases.map(({ search, tag }) => market.search({ search, tag, limit: LISTINGS_SEEN })),
  )
  const scores = new Map<string, number>()
  const scene: Scene = {
    now: Date.now(),
    chains,
    posts: market.posts(),
    rooms: market.rooms().flatMap((room) => standpointOf(room) ?? []),
    board: found.flatMap(({ listings }) => listings).filter(({ card }) => card.party.key !== market.key()),
    scores,
    seenAt,
    setbacks,
  }
  const live = scene.rooms.filter(({ room, status }) => room.role === 'creator' && status === 'negotiating')
  const ids = new Set(live.map(({ room }) => roomId(room.listing.id, room.peer)))
  for (const id of seenAt.keys()) if (!ids.has(id)) seenAt.delete(id)
  for (const id of ids) if (!seenAt.has(id)) seenAt.set(id, scene.now)
  const isJudged = (listing: Listing): boolean =>
    purchases.some((rule) => rule.min_reputation > 0 && isWanted(scene, rule, listing))
  const cards = [
    ...scene.board.filter(isJudged).map(({ card }) => card),
    ...live.map(({ latest }) => latest.card),
  ]
  // If a peer has two identities, use the lower reputation.
  await Promise.allSettled(
    cards.map(async (card) => {
      const score = (await market.standing(card))?.score
      if (score !== undefined)
        scores.set(card.party.key, Math.min(score, scores.get(card.party.key) ?? score))
    }),
  )
  const trades = withTitles(scene, planTrades(scene, strategies))
  return Promise.all(trades.map((trade) => unlessPaid(host, scene, trade)))
}

function withTitles({ posts, rooms, board }: Scene, trades: Trade[]): Trade[] {
  const listings = [
    ...posts.map(({ listing }) => listing),
    ...rooms.map(({ room }) => room.listing),
    ...board,
  ]
  const titles = new Map(listings.map(({ id, title }) => [id, `“${title}”`]))
  return trades.map((trade) => ({
    ...trade,
    titled: trade.summary.replace(/\w+$/, (id) => titles.get(id) ?? id),
  }))
}

/** A deal is proposed once, and only when the policy would not refuse it. */
async function unlessPaid({ wallet }: Host, { rooms }: Scene, trade: Trade): Promise<Trade> {
  const { deed, strategy, agent = AUTOPILOT } = trade
  const deal =
    deed?.verb === 'pay' && rooms.find((each) => each.room.listing.id === deed.id && each.deal)?.deal
  if (!deal) return trade
  const { proposal } = await wallet('market/payment', { dealId: deal.id })
  if (proposal) return { ...trade, status: 'idle', why: `${proposal.id} is ${proposal.status}.` }
  const request = { type: 'deal', terms: deal.terms, signatures: deal.signatures } as const
  const { decision, violations } = await wallet('simulate', { agent, strategy, request })
  return decision === 'block' ? { ...trade, status: 'held', why: violations[0]?.message ?? '' } : trade
}

async function signedContent({ home }: Host, signed: Attachment): Promise<Buffer> {
  const { attachment, content } = await readAttachment(home, signed.file)
  if (attachment.sha256 === signed.sha256) return content
  const message = `${quote(signed.file)} has changed since the owner activated the strategy.`
  throw new PurserError('not_as_shown', message, 'Put the file back, or activate the strategy again.')
}

/** Returns the policy's objections. Nothing is offered or agreed that could not then be delivered. */
export async function carryOut(
  host: Host,
  market: Market,
  { strategy, activatedAt, attachment, agent = AUTOPILOT }: Trade,
  deed: Deed,
): Promise<Violation[]> {
  const actor = { agent, strategy, activatedAt }
  const content = attachment && (await signedContent(host, attachment))
  const filename = attachment?.file ?? ''
  const contentType = /\.md$/i.test(filename) ? 'text/markdown' : 'application/octet-stream'
  const labels = { filename, contentType }
  switch (deed.verb) {
    case 'announce': {
      const {
        category,
        title,
        description = title,
        tags,
        chain,
        symbol,
        min_price,
        max_price = min_price,
        prepaid,
      } = deed.sale
      const listing = {
        category,
        title,
        description,
        tags: [...tags, OWN_TAG],
        chain,
        symbol,
        minPrice: min_price,
        maxPrice: max_price,
        expiresInSeconds: deed.sale.open_seconds,
        settleSeconds: SETTLE_SECONDS,
        prepaid,
      }
      await market.announce(listing, actor)
      return []
    }
    case 'bid':
      return (await market.bid(deed.id, { price: deed.price }, actor)).violations
    case 'accept': {
      const goods = content && (await market.setAside(content, labels))
      return (await market.accept(deed.id, { ...actor, goods }, deed.bidder, deed.price)).violations
    }
    case 'cancel':
      return (await market.cancel(deed.id, deed.bidder)).violations
    case 'remove':
      return (await market.remove(deed.id)).violations
    case 'deliver':
      return (await market.deliver(deed.id, { result: content, ...labels })).violations
    case 'pay':
      return (await market.pay(deed.id, actor)).violations.filter(({ decision }) => decision === 'block')
  }
}
