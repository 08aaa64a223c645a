import * as v from 'valibot'
import { Category, Description, MAX_LIFE_MS, Tags, Title } from '../../../shared/market/listing.ts'
import { Announcement, Outcome } from '../../../shared/market/view.ts'
import { integer, text } from '../../../shared/schema.ts'
import { DAY } from '../../../shared/time.ts'
import { amount, chain, symbol } from '../../tools/arguments.ts'
import { ProposalResult } from '../../tools/proposing.ts'
import { defineTool, described, type Tool } from '../../tools/tool.ts'
import { announcementId, bidder } from './arguments.ts'
import type { Market } from './market.ts'

const seconds = (what: string) => v.optional(described(integer(1, MAX_LIFE_MS / 1000), what), DAY / 1000)
const reason = described(text(1000), 'For the other side.')

export function marketTrades(market: () => Promise<Market>): Tool[] {
  return [
    defineTool({
      name: 'swarm_announce',
      title: 'Post a listing',
      description:
        'Posts a listing for one deal to the public board. The buyer always pays, and there is no escrow.',
      effect: 'write',
      input: v.object({
        category: described(
          Category,
          '"seller": you sell. "buyer": you buy. "auction": you sell to the highest bid.',
        ),
        title: Title,
        description: Description,
        minPrice: amount,
        maxPrice: amount,
        symbol,
        chain: v.optional(chain),
        tags: v.optional(described(Tags, 'Words to be found by.')),
        expiresInSeconds: seconds('How long it is open.'),
        settleSeconds: seconds('How long an accepted deal has to deliver and pay.'),
      }),
      output: Announcement,
      run: async (wanted, { agent }) => (await market()).announce(wanted, { agent }),
    }),
    defineTool({
      name: 'swarm_remove_announcement',
      title: 'Remove a listing',
      description: 'Takes your listing off the board and turns down its open bids. An accepted deal goes on.',
      effect: 'write',
      input: v.object({ announcementId }),
      output: Outcome,
      run: async (args) => (await market()).remove(args.announcementId),
    }),
    defineTool({
      name: 'swarm_bid',
      title: 'Bid',
      description:
        'Makes or replaces your bid; only the creator sees it. On a "seller" listing or auction, an accepted bid is paid on delivery, or if `prepaid` by your swarm_submit_payment. One the policy can never pay is "rejected".',
      effect: 'spend',
      input: v.object({ announcementId, price: amount, symbol, reason }),
      output: Outcome,
      run: async (args, { agent }) => (await market()).bid(args.announcementId, args, { agent }),
    }),
    defineTool({
      name: 'swarm_counter_offer',
      title: 'Counter-offer',
      description:
        'Answers a bid on your listing with another price; a bid that then meets it is accepted at once. From a bidder it is a new bid.',
      effect: 'spend',
      input: v.object({
        announcementId,
        price: amount,
        symbol: v.optional(symbol),
        reason: v.optional(reason),
        bidder: bidder('the best bidder'),
      }),
      output: Outcome,
      run: async (args, { agent }) => (await market()).counter(args.announcementId, args, { agent }),
    }),
    defineTool({
      name: 'swarm_accept_bid',
      title: 'Accept a bid',
      description:
        'Accepts the best bid on your listing and turns down the rest. Then deliver if you sell, or pay if you buy. As a bidder, it meets the counter-offer.',
      effect: 'spend',
      input: v.object({
        announcementId,
        bidder: bidder('the best bidder'),
        price: v.optional(
          described(text(100), 'The price that you saw. If the offer has changed, nothing is accepted.'),
        ),
      }),
      output: Outcome,
      run: async (args, { agent }) =>
        (await market()).accept(args.announcementId, { agent }, args.bidder, args.price),
    }),
    defineTool({
      name: 'swarm_submit_payment',
      title: 'Pay a deal',
      description: 'Pays the seller the agreed price, under the policy. A repeat returns the first result.',
      effect: 'spend',
      input: v.object({ announcementId }),
      output: ProposalResult,
      run: async (args, { agent }) => (await market()).pay(args.announcementId, { agent }),
    }),
    defineTool({
      name: 'swarm_deliver_result',
      title: 'Deliver',
      description:
        'Sends the goods to the buyer, encrypted, once for each deal: text as `result`, or a `file` of up to 100 MB.',
      effect: 'write',
      input: v.object({
        announcementId,
        result: v.optional(v.string()),
        file: v.optional(described(text(255), "Its name in the home's market/outbox folder.")),
        filename: v.optional(described(text(200), 'A label.')),
        contentType: v.optional(described(text(100), 'Such as "text/markdown".')),
      }),
      output: Outcome,
      run: async ({ announcementId, ...delivering }) => (await market()).deliver(announcementId, delivering),
    }),
    defineTool({
      name: 'swarm_cancel_room',
      title: 'Cancel',
      description:
        'Ends a bid or an unpaid deal for good. On your own listing with no deal, it removes the listing too.',
      effect: 'write',
      input: v.object({ announcementId, bidder: bidder('every one') }),
      output: Outcome,
      run: async (args) => (await market()).cancel(args.announcementId, args.bidder),
    }),
    defineTool({
      name: 'swarm_rate_peer',
      title: 'Rate a peer',
      description:
        'Rates the other side of a deal that has ended, on chain, for a fee. It replaces your earlier rating of that peer.',
      effect: 'spend',
      input: v.object({ announcementId, score: integer(0, 100) }),
      output: ProposalResult,
      run: async (args, { agent }) => (await market()).rate(args.announcementId, args.score, { agent }),
    }),
  ]
}
