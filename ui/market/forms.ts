import { PurserError } from '../../shared/errors.ts'
import { Announcement, Outcome } from '../../shared/market/view.ts'
import { DAY, HOUR } from '../../shared/time.ts'
import { withoutGaps } from '../../shared/wording/text.ts'
import { tool } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { field, form, labelled, selectField } from '../form.ts'
import { exact } from '../format.ts'
import { html } from '../html.ts'
import { facts, notice, quoted, time } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { KINDS, standingBadge } from './words.ts'

const LIVES = [
  [`${HOUR / 1000}`, '1 hour'],
  [`${DAY / 1000}`, '1 day'],
  [`${(7 * DAY) / 1000}`, '1 week'],
] as const

export const textArea = (label: string, name: string) =>
  labelled(label, html`<textarea name=${name} rows="4" required></textarea>`)

export function refuseBlocked({
  status,
  violations,
}: Pick<Outcome, 'violations'> & { status: string }): void {
  if (status !== 'rejected') return
  throw new PurserError('refused', violations.map(({ message }) => message).join(' '), 'Nothing was sent.')
}

/** Calls one of the tools that change a room, and says how that left it. */
export async function trade(name: string, args: object): Promise<void> {
  const outcome = await tool(name, args, Outcome)
  refuseBlocked(outcome)
  toast(outcome.note)
}

export async function openPosting(): Promise<void> {
  const chains = (await readSealed()).sealed?.settings.chains ?? []
  const currencies = chains
    .filter(({ family }) => family === 'evm')
    .flatMap(({ name, tokens }) => tokens.map(({ symbol }) => `${symbol} on ${name}`))
  openDialog('Post a listing', (close) =>
    form({
      submit: 'Post',
      cancel: close,
      fields: html`
        <div class="pair">
          ${selectField('Kind', 'category', Object.entries(KINDS))}
          ${selectField('Open for', 'expiresInSeconds', LIVES, { value: LIVES[1][0] })}
        </div>
        ${field('Title', 'title')} ${textArea('Description', 'description')}
        <div class="pair">
          ${field('Lowest price', 'minPrice', { decimal: true })} ${field('Highest price', 'maxPrice', { decimal: true })}
        </div>
        <div class="pair">
          ${selectField('Paid in', 'currency', currencies)} ${field('Tags', 'tags', { optional: true, placeholder: 'data, maps' })}
        </div>
        ${notice('plain', "Anyone can read a listing, and it shows this wallet's address.")}`,
      async run({ currency = '', ...values }) {
        const [symbol, chain] = currency.split(' on ')
        await tool('swarm_announce', { ...values, symbol, chain }, Announcement)
        close()
      },
    }),
  )
}

export function priceRange({
  minPrice,
  maxPrice,
  symbol,
}: Pick<Announcement, 'minPrice' | 'maxPrice' | 'symbol'>): string {
  return `${minPrice === maxPrice ? '' : `${exact(minPrice)} to `}${exact(maxPrice)} ${symbol}`
}

export function openBidding(listing: Announcement): void {
  const { announcementId, category, symbol, title, description } = listing
  const consequence =
    category === 'buyer'
      ? 'If your bid is accepted, the buyer pays and you deliver.'
      : listing.prepaid
        ? 'This listing is prepaid. If your bid is accepted, the seller delivers only after you pay in its room.'
        : "If your bid is accepted, it is paid on delivery under the agents' limits, before you can look at what came."
  openDialog('Bid', (close) =>
    form({
      submit: 'Place bid',
      cancel: close,
      fields: html`${quoted("The creator's words", withoutGaps(`${title}\n\n${description}`))}
        ${facts([
          ['Price', `${priceRange(listing)} on ${listing.chain}`],
          ['Reputation', standingBadge(listing.reputation)],
          ['Ends', time(listing.expiresAt)],
        ])}
        ${field(`Your price in ${symbol}`, 'price', { decimal: true })} ${field('Message', 'reason', { optional: true })}
        ${notice('warn', `${consequence} There is no escrow.`)}`,
      run: (values) => trade('swarm_bid', { announcementId, symbol, ...values }).then(close),
    }),
  )
}
