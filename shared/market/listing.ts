import * as v from 'valibot'
import { parseAmount } from '../money/amount.ts'
import { integer, text } from '../schema.ts'
import { DAY } from '../time.ts'
import { Card, Currency, ListingId, Price, type Side, Time } from './terms.ts'

export const MAX_LIFE_MS = 30 * DAY

export const Category = v.picklist(['buyer', 'seller', 'auction'])
export type Category = v.InferOutput<typeof Category>

export const Title = v.pipe(text(120), v.nonEmpty('Expected some text'))
export const Description = text(2000)
export const Tags = v.pipe(v.array(v.pipe(text(32), v.nonEmpty())), v.maxLength(10))

/** What a creator signs. */
export const Draft = v.object({
  category: Category,
  title: Title,
  description: Description,
  tags: Tags,
  ...Currency.entries,
  minPrice: v.union([v.literal('0'), Price]),
  maxPrice: Price,
  card: Card,
  createdAt: Time,
  /** Bids are taken until then. */
  expiresAt: Time,
  /** How long the creator then has to accept, and both sides after that to deliver and pay. */
  settleMs: integer(1000, MAX_LIFE_MS),
  /** The creator sells, and delivers only once it is paid. */
  prepaid: v.optional(v.boolean()),
})
export type Draft = v.InferOutput<typeof Draft>

/** Its id is the hash of what was signed. */
export const Listing = v.object({ id: ListingId, ...Draft.entries })
export type Listing = v.InferOutput<typeof Listing>

/** The strategy that made an offer. The offer lasts only as long as that activation of it. */
export const ByStrategy = v.object({ strategy: v.optional(text(64)), activatedAt: v.optional(v.number()) })
export type ByStrategy = v.InferOutput<typeof ByStrategy>

/** One of the wallet's own listings, and who posted it. */
export const Post = v.object({
  listing: Listing,
  withdrawn: v.boolean(),
  agent: v.optional(text(64)),
  ...ByStrategy.entries,
})
export type Post = v.InferOutput<typeof Post>

export const creatorSide = ({ category }: Listing): Side => (category === 'buyer' ? 'buyer' : 'seller')

export const isPaidFirst = ({ category, prepaid }: Pick<Listing, 'category' | 'prepaid'>): boolean =>
  category === 'buyer' || prepaid === true

export function isInRange({ minPrice, maxPrice }: Listing, price: string): boolean {
  const amount = parseAmount(price)
  return amount >= parseAmount(minPrice) && amount <= parseAmount(maxPrice)
}

/** Positive where the creator prefers price `a` to price `b`. */
export function preference(listing: Listing, a: string, b: string): number {
  const higher = Math.sign(Number(parseAmount(a) - parseAmount(b)))
  return creatorSide(listing) === 'seller' ? higher : -higher
}

export const Query = v.object({
  /** Words that must all be in the title or the tags. */
  search: v.optional(text(200)),
  tag: v.optional(text(32)),
  category: v.optional(Category),
  limit: integer(1, 1000),
  before: v.optional(integer(0)),
})
export type Query = v.InferOutput<typeof Query>

/** Newest first. `next` is the `before` of the following page. */
export const Found = v.object({ listings: v.array(Listing), next: v.optional(v.number()) })
export type Found = v.InferOutput<typeof Found>
