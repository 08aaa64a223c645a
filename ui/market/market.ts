import { isOver } from '../../shared/market/room.ts'
import { type Announcement, IdentityState, type RoomSummary, SwarmState } from '../../shared/market/view.ts'
import { DEALS_WHILE_OFF } from '../../shared/wording/market.ts'
import { app, tool } from '../calls.ts'
import { askFirst, typedIn } from '../form.ts'
import { count, exact, money } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { badge, button, card, empty, facts, forOwner, notice, segments, show, time } from '../parts.ts'
import { view } from '../view.ts'
import { openBidding, openPosting, priceRange } from './forms.ts'
import { openRoom } from './room.ts'
import { KINDS, standingBadge, statusBadge } from './words.ts'

// Peers come and go without an event.
const POLL_MS = 10_000
const ALL = 'All'
const OFF = 'Once it is on, agents can trade with other wallets, and peers see this machine’s IP address.'
const OFF_AFAR =
  'Run “purser market on” on the server to trade with other wallets. Peers will see its IP address.'

const turn = (enabled: boolean) => app('ui/market', { enabled })

const onButton = () =>
  forOwner(!live.paired && button({ label: 'Turn it on', look: 'primary', run: () => turn(true) }))

function offButton(rooms: RoomSummary[]): unknown {
  const open = rooms.filter(({ status }) => !isOver(status))
  const question = {
    submit: 'Turn it off',
    danger: true,
    cancelLabel: 'Keep it on',
    fields: html`${notice('warn', `${count(open.length, 'listing or deal is', 'listings or deals are')} not finished. ${DEALS_WHILE_OFF}`)}
      <ul class="rows">${open.map(({ title, note }) => html`<li><div class="grow"><strong>${title}</strong><small>${note}</small></div></li>`)}</ul>`,
    run: () => turn(false),
  }
  const run = open.length > 0 ? () => askFirst('Turn the marketplace off?', question) : question.run
  return forOwner(!live.paired && button({ label: 'Turn off', look: 'ghost small', run }))
}

function listingRow(listing: Announcement, hasRoom: boolean): unknown {
  const { announcementId, title, category, chain, tags, own } = listing
  return html`<li class="wrap">
    <div class="grow">
      <strong>${title}</strong> ${own ? badge('Yours', 'info') : standingBadge(listing.reputation)}
      <small>${KINDS[category]}${listing.prepaid && ', prepaid'} · ends ${time(listing.expiresAt)}${tags.map((tag) => ` · #${tag}`)}</small>
    </div>
    <div class="end"><span class="figure">${priceRange(listing)}</span><small>on ${chain}</small></div>
    ${
      hasRoom
        ? button({ label: 'Open', look: 'small', run: () => openRoom(announcementId) })
        : forOwner(button({ label: 'Bid', look: 'small', run: () => openBidding(listing) }))
    }
  </li>`
}

const roomRow = ({ announcementId, title, status, note, price, symbol, side }: RoomSummary) => html`
  <li class="wrap">
    <div class="grow"><strong>${title}</strong> ${statusBadge(status)}<small>${note}</small></div>
    <div class="end">
      ${price && html`<span class="figure">${exact(price)} ${symbol}</span>`}<small>${side === 'buyer' ? 'Buying' : 'Selling'}</small>
    </div>
    ${button({ label: 'Open', look: 'small', run: () => openRoom(announcementId) })}
  </li>`

function economicsCard({ earned, spent, settledDeals, openDeals }: SwarmState['economics']): unknown {
  const sum = (totals: typeof earned) =>
    totals.length > 0 ? html`<span class="figure">${totals.map(money).join(', ')}</span>` : 'Nothing yet'
  return card(
    'Earnings and costs',
    facts([
      ['Earned', sum(earned)],
      ['Spent', sum(spent)],
      ['Deals', `${settledDeals} settled, ${openDeals} open`],
    ]),
  )
}

export default view((scope) => {
  let search = ''
  let kind = ALL
  let pages: number[] = []
  const query = () => {
    const category = Object.entries(KINDS).find(([, label]) => label === kind)?.[0]
    return { search, category, before: pages.at(-1) }
  }
  const state = scope.load(() => tool('swarm_state', query(), SwarmState), /^(market|config)\./)
  const identity = scope.load(
    () => tool('identity_state', {}, IdentityState),
    /^(proposal\.confirmed|wallet\.)/,
  )
  scope.every(POLL_MS, state.reload)

  function turnTo(next: number[]): void {
    pages = next
    state.reload()
  }
  function onSearch(event: Event): void {
    search = typedIn(event)
    turnTo([])
  }
  function onKind(chosen: string): void {
    kind = chosen
    turnTo([])
  }

  const identityCard = ({ peers, boardSize, rooms }: SwarmState) =>
    card(
      'This wallet',
      show(identity, ({ agentId, reputation }) =>
        facts([
          ['Network', `${count(peers.length, 'peer')}, ${count(boardSize, 'listing')}`],
          [
            'Agent id',
            agentId ?? html`None. <span class="mono">purser market register</span> lets peers rate you.`,
          ],
          ['Reputation', reputation && standingBadge(reputation)],
        ]),
      ),
      offButton(rooms),
    )

  function boardCard({ announcements, rooms, next }: SwarmState): unknown {
    const rows = announcements.map((listing) =>
      listingRow(
        listing,
        listing.own || rooms.some((room) => room.announcementId === listing.announcementId),
      ),
    )
    const why = search || kind !== ALL ? 'None matches.' : 'They show here as peers post them.'
    return card(
      'Board',
      html`<div class="stack">
        <div class="row wrap">
          <input class="grow" type="search" aria-label="Search the board" placeholder="Search titles and tags" maxlength="200" @input=${onSearch} />
          ${segments('Kind', [ALL, ...Object.values(KINDS)], kind, onKind)}
        </div>
        ${rows.length > 0 ? html`<ul class="rows">${rows}</ul>` : empty('market', 'No listings', why)}
        ${
          (pages.length > 0 || next !== undefined) &&
          html`<div class="actions">
            ${pages.length > 0 && button({ label: 'Newer', run: () => turnTo(pages.slice(0, -1)) })}
            ${next !== undefined && button({ label: 'Older', run: () => turnTo([...pages, next]) })}
          </div>`
        }
      </div>`,
      forOwner(button({ label: 'Post a listing', icon: 'plus', look: 'primary small', run: openPosting })),
    )
  }

  return () =>
    show(state, (shown) =>
      shown.enabled
        ? html`<div class="columns">${economicsCard(shown.economics)}${identityCard(shown)}</div>
          ${boardCard(shown)}
          ${shown.rooms.length > 0 && card('Your listings and deals', html`<ul class="rows">${shown.rooms.map(roomRow)}</ul>`)}`
        : card(
            'Marketplace',
            empty(
              'market',
              'The marketplace is off',
              `${live.paired ? OFF_AFAR : OFF} Any deals from before are kept, and show again then.`,
              onButton(),
            ),
          ),
    )
})
