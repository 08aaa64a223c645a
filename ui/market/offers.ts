// A room's bids, and the answers to them. The price that an answer binds is on its button.
import type { BidView, RoomView } from '../../shared/market/view.ts'
import { askFirst, field } from '../form.ts'
import { count, exact } from '../format.ts'
import { html } from '../html.ts'
import { button, forOwner, quoted, time } from '../parts.ts'
import { priceRange, trade } from './forms.ts'
import { standingBadge, statusBadge } from './words.ts'

/** The creator's counter-offer, or the bidder's new bid. */
function offerButton(room: RoomView, { bidder, price, symbol }: BidView, label: string): unknown {
  const { announcementId, role } = room
  const hint = `The bid is ${exact(price)} ${symbol}. The listing takes ${priceRange(room)}.`
  const binding =
    role === 'creator'
      ? 'If the bidder meets this price, the deal is made at once.'
      : 'It replaces your bid, and the creator can accept it at once.'
  const question = {
    submit: 'Send',
    fields: html`${field(`Your price in ${symbol}`, 'price', { decimal: true, hint })}
      ${field('Message', 'reason', { optional: true })}<p class="muted">${binding}</p>`,
    run: (values: object) =>
      trade('swarm_counter_offer', {
        announcementId,
        bidder: role === 'creator' ? bidder : undefined,
        ...values,
      }),
  }
  return button({ label, run: () => askFirst(label, question) })
}

function acceptButton(
  { announcementId, role, bids }: RoomView,
  { bidder, symbol }: BidView,
  price: string,
): unknown {
  const label = `Accept ${exact(price)} ${symbol}`
  const accept = () =>
    trade('swarm_accept_bid', { announcementId, bidder: role === 'creator' ? bidder : undefined, price })
  const others = bids.filter(({ status }) => status === 'negotiating').length - 1
  const question = {
    submit: label,
    fields: html`<p>This turns down ${count(others, 'other bid')} for good, and takes the listing off the board.</p>`,
    run: accept,
  }
  return button({
    label,
    look: 'primary',
    run: others > 0 ? () => askFirst('Accept this bid?', question) : accept,
  })
}

function answers(room: RoomView, bid: BidView): unknown {
  const { role, side, expiresAt } = room
  if (bid.status !== 'negotiating') return undefined
  const offered = role === 'creator' ? bid.price : bid.counterOffer?.price
  if (offered !== undefined)
    return html`<div class="row">${offerButton(room, bid, 'Counter')}${acceptButton(room, bid, offered)}</div>`
  return (
    Date.now() < expiresAt && offerButton(room, bid, side === 'buyer' ? 'Raise the bid' : 'Change the bid')
  )
}

export function bidRow(room: RoomView, bid: BidView): unknown {
  const { price, symbol, reason, counterOffer, status } = bid
  const isCreator = room.role === 'creator'
  const sum = (amount: string): string => `${exact(amount)} ${symbol}`
  const standing =
    counterOffer && !isCreator
      ? html`<strong>${sum(counterOffer.price)}</strong>
          <small>The creator's counter-offer to your bid of ${sum(price)}</small>`
      : html`<strong>${sum(price)}</strong> ${isCreator && standingBadge(bid.reputation)}
          <small>${isCreator ? 'Bid' : 'Your bid'} · ${time(bid.at)}${counterOffer && ` · You countered with ${sum(counterOffer.price)}`}</small>`
  return html`<li class="wrap">
    <div class="grow stack tight">
      <div>${standing}</div>
      ${reason && quoted(isCreator ? "The bidder's message" : 'Your message', reason)}
      ${counterOffer?.reason && quoted(isCreator ? 'Your answer' : "The creator's answer", counterOffer.reason)}
    </div>
    ${forOwner(answers(room, bid)) || statusBadge(status)}
  </li>`
}
