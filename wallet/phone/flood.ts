// When an agent's requests stop becoming cards. Each agent is counted by itself, so none can drown out another.
import { DAY, HOUR, MINUTE } from '../../shared/time.ts'
import { awaitsTap, type Card, type Cards } from './cards.ts'

/** How many cards "Show next" brings. */
export const CARDS_AT_ONCE = 3
export const NOTICE_EVERY_MS = 30 * MINUTE

/** The last limit leaves room for the outcomes within the 250 messages a day that ntfy.sh takes. */
const LIMITS: { withinMs: number; most: number; counts(card: Card): boolean }[] = [
  { withinMs: MINUTE, most: 1, counts: ({ state }) => state === 'held' },
  { withinMs: 10_000, most: CARDS_AT_ONCE, counts: awaitsTap },
  { withinMs: HOUR, most: 10, counts: awaitsTap },
  { withinMs: MINUTE, most: 15, counts: ({ tapped }) => !tapped },
  { withinMs: DAY, most: 60, counts: ({ tapped, state }) => !tapped && state !== 'held' },
]

/** The distance either way, so that a clock that is set back does not make old cards recent. */
const ageOf = ({ at }: Card, now: number): number => Math.abs(now - at)

/** Whether a new request of this source is kept back. */
export function isFlooding(cards: Card[], source: string, now: number): boolean {
  const own = cards.filter((card) => card.source === source && card.id !== undefined)
  return LIMITS.some(
    ({ withinMs, most, counts }) =>
      own.filter((card) => ageOf(card, now) < withinMs && counts(card)).length >= most,
  )
}

/** Whether the phone has a notice of this source's flood that still works, and is no older than `withinMs`. */
export const hasNotice = (cards: Card[], source: string, now: number, withinMs: number): boolean =>
  cards.some(
    (card) =>
      card.source === source &&
      card.id === undefined &&
      !card.tapped &&
      card.expiresAt > now &&
      ageOf(card, now) < withinMs,
  )

/**
 * A source's notices end together, when one is tapped or expires. The owner goes by the one that came last,
 * so none that is further up the screen may stand in for a new one.
 */
export function endNotices(cards: Cards, source: string): void {
  for (const card of cards.all())
    if (card.source === source && card.id === undefined && !card.tapped)
      cards.update(card, { state: 'closed', tapped: true, unsent: undefined })
}
