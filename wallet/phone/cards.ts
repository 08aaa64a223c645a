// What one phone has been shown, and what it is still to be told. All of it outlasts a restart.
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import type { Approval } from '../../shared/messages/approval.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Store } from '../../shared/store/store.ts'
import { DAY } from '../../shared/time.ts'

const MAX_SUMMARY = 300

const Card = v.object({
  key: v.string(),
  /** The request that it asks about, and that request's digest. A flood's notice has neither. */
  id: v.optional(v.string()),
  shown: v.optional(v.string()),
  /** For the outcome of a question of the gate's, which the wallet has no record of. */
  summary: v.optional(v.string()),
  /** Whose floods it counts towards: an agent's name, or GATE. */
  source: v.string(),
  at: v.number(),
  expiresAt: v.number(),
  /**
   * held: kept back in a flood. open: waits for a tap. confirming: waits for the second tap.
   * approved, denied: the gate has yet to take that answer. closed: only its Freeze button still works.
   */
  state: v.picklist(['held', 'open', 'confirming', 'approved', 'denied', 'closed']),
  /** The relay has yet to take the card in its present state. */
  unsent: v.optional(v.boolean()),
  /** Messages about it that are still to be sent. */
  news: v.array(v.string()),
  /** While a payment's outcome is followed, the last that the phone was told of it. */
  following: v.optional(v.string()),
  /** A tap that was read, and is yet to be carried out. */
  kept: v.optional(v.picklist(['approve', 'confirm', 'deny', 'next'])),
  /** The wallet was frozen when that tap was read, or has been since. */
  metFreeze: v.optional(v.boolean()),
  /** An approval came too late, and the relay has yet to take its receipt. */
  owesReceipt: v.optional(v.boolean()),
  tapped: v.optional(v.boolean()),
  froze: v.optional(v.boolean()),
})
export type Card = v.InferOutput<typeof Card>

/** No agent can have this name. */
export const GATE = 'the gate'

export const sourceOf = ({ kind, agent }: Approval): string => (kind === 'proposal' ? agent : GATE)
export const awaitsTap = ({ state }: Card): boolean => state === 'open' || state === 'confirming'

export interface Cards {
  /** Oldest first. */
  all(): Card[]
  find(key: string): Card | undefined
  add(source: string, state: 'held' | 'open', about?: Approval): Card
  update(card: Card, change: Partial<Card>): void
  tell(card: Card, news: string): void
  remove(card: Card): void
}

export async function openCards(store: Store, prefix: string, now: () => number): Promise<Cards> {
  const stored = await store.scan({ prefix }, Card)
  const cards = new Map(stored.sort(([, a], [, b]) => a.at - b.at))

  function update(card: Card, change: Partial<Card>): void {
    Object.assign(card, change)
    if (cards.has(card.key)) store.put(prefix + card.key, card)
  }

  return {
    all: () => [...cards.values()],
    find: (key) => cards.get(key),
    add(source, state, about) {
      const at = now()
      const card = {
        key: crypto.randomBytes(8).toString('hex'),
        id: about?.id,
        shown: about && digestOf(about),
        summary: about?.summary.slice(0, MAX_SUMMARY),
        source,
        news: [],
        at,
        expiresAt: Math.min(about?.expiresAt ?? Number.POSITIVE_INFINITY, at + DAY),
        state,
        unsent: state === 'open',
      }
      cards.set(card.key, card)
      store.put(prefix + card.key, card)
      return card
    },
    update,
    tell: (card, news) => update(card, { news: [...card.news, news] }),
    remove({ key }) {
      cards.delete(key)
      store.put(prefix + key, undefined)
    },
  }
}
