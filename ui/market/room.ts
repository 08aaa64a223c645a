import { isOver } from '../../shared/market/room.ts'
import { type BidView, RoomView } from '../../shared/market/view.ts'
import { Proposal } from '../../shared/money/proposal.ts'
import { describeRepeat, REPEAT, stateOf } from '../../shared/wording/proposal.ts'
import { tool } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { field, form } from '../form.ts'
import { count, exact } from '../format.ts'
import { html } from '../html.ts'
import { button, facts, forOwner, notice, quoted, show, time } from '../parts.ts'
import { view } from '../view.ts'
import { refuseBlocked, textArea, trade } from './forms.ts'
import { KINDS, standingBadge, statusBadge } from './words.ts'

const SHOWN_CHARACTERS = 20_000

async function propose(name: string, args: object): Promise<void> {
  const proposal = await tool(name, args, Proposal)
  refuseBlocked(proposal)
  const { label, meaning } = stateOf(proposal)
  toast(proposal.duplicate ? `${REPEAT.label}. ${describeRepeat(proposal)}` : `${label}. ${meaning}`)
}

/** A button that asks for a few values first. */
function asking(label: string, fields: () => unknown, run: (values: object) => Promise<void>): unknown {
  const content = (close: () => void) =>
    form({ submit: 'Send', cancel: close, fields: fields(), run: (values) => run(values).then(close) })
  return button({ label, run: () => void openDialog(label, content) })
}

function bidRow({ announcementId, role }: RoomView, bid: BidView): unknown {
  const { bidder, price, symbol, reason, counterOffer, status } = bid
  const mayAnswer = status === 'negotiating' && (role === 'creator' || counterOffer)
  const who = { announcementId, bidder: role === 'creator' ? bidder : undefined }
  const shown = role === 'creator' ? price : counterOffer?.price
  const priceField = () => field(`Your price in ${symbol}`, 'price', { decimal: true })
  const answers = html`<div class="row">
    ${asking('Counter', priceField, (values) => trade('swarm_counter_offer', { ...who, ...values }))}
    ${button({ label: 'Accept', look: 'primary', run: () => trade('swarm_accept_bid', { ...who, price: shown }) })}
  </div>`
  return html`<li class="wrap">
    <div class="grow">
      <strong>${exact(price)} ${symbol}</strong> ${role === 'creator' && standingBadge(bid.reputation)}
      <small>${time(bid.at)}${reason && html` · “${reason}”`}</small>
      ${counterOffer && html`<small>Countered with ${exact(counterOffer.price)} ${symbol}</small>`}
    </div>
    ${(mayAnswer && forOwner(answers)) || statusBadge(status)}
  </li>`
}

function actions({
  announcementId,
  status,
  role,
  side,
  terms,
  txHash,
  delivery,
  payment,
}: RoomView): unknown {
  const id = { announcementId }
  const ending = terms ? 'Cancel the deal' : role === 'creator' ? 'Remove the listing' : 'Withdraw the bid'
  const live = terms && !isOver(status)
  const paying = payment?.status === 'submitted' || payment?.status === 'pending_approval'
  const delivering = () =>
    html`${textArea('Content', 'result')} ${field('File name', 'filename', { value: 'result.txt' })}`
  return html`<div class="actions">
    ${!isOver(status) && !txHash && button({ label: ending, run: () => trade('swarm_cancel_room', id) })}
    ${live && side === 'seller' && !delivery && asking('Deliver', delivering, (values) => trade('swarm_deliver_result', { ...id, ...values }))}
    ${live && side === 'buyer' && !txHash && !paying && button({ label: `Pay ${exact(terms.price)} ${terms.symbol}`, look: 'primary', run: () => propose('swarm_submit_payment', id) })}
    ${
      terms &&
      !live &&
      asking(
        'Rate the peer',
        () => field('Score out of 100', 'score', { hint: 'It is public, and costs a network fee.' }),
        (values) => propose('swarm_rate_peer', { ...id, ...values }),
      )
    }
  </div>`
}

function details(room: RoomView): unknown {
  const { title, category, status, note, terms, delivery, payment, txHash, bids, side, owed } = room
  const mono = (text?: string) => text && html`<span class="mono">${text}</span>`
  const objections = payment?.status === 'confirmed' ? [] : (payment?.violations ?? [])
  return html`<div class="stack">
    <div class="row"><strong class="grow">${title}</strong>${statusBadge(status)}</div>
    ${notice(owed ? 'warn' : 'plain', [note, ...objections.map(({ message }) => message)].join(' '))}
    ${facts([
      ['Kind', `${KINDS[category]}, and you are the ${side}`],
      ['Price', terms && `${exact(terms.price)} ${terms.symbol} on ${terms.chain}`],
      ['Payer', mono(terms?.payer)],
      ['Payee', mono(terms?.payee)],
      ['Payment', mono(txHash) ?? (payment && stateOf(payment).label)],
      [
        'File',
        delivery && html`${delivery.filename}, ${count(delivery.size, 'byte')}<br />${mono(delivery.path)}`,
      ],
      ['Lapses', isOver(status) ? undefined : time(room.dueAt)],
    ])}
    ${delivery?.result && quoted(side === 'buyer' ? "The seller's delivery" : 'Your delivery', delivery.result.slice(0, SHOWN_CHARACTERS))}
    ${!terms && bids.length > 0 && html`<ul class="rows">${bids.map((bid) => bidRow(room, bid))}</ul>`}
    ${forOwner(actions(room))}
  </div>`
}

const roomView = view<[announcementId: string]>((scope, announcementId) => {
  const room = scope.load(
    () => tool('swarm_room_state', { announcementId }, RoomView),
    /^(market|proposal)\./,
  )
  return () => show(room, details)
})

export const openRoom = (id: string): void => void openDialog('Room', () => roomView(id), { wide: true })
