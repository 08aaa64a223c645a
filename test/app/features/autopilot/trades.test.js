import test from 'brittle'
import { planTrades } from '../../../../app/features/autopilot/trades.ts'
import { KNOWN_CHAINS } from '../../../../shared/money/assets.ts'
import { parseStrategy } from '../../../../shared/strategy/parse.ts'
import { DAY, HOUR } from '../../../../shared/time.ts'
import { strategyWith } from '../../../support/strategies.js'

const LISTING = {
  id: 'L',
  category: 'seller',
  title: 'Report',
  tags: ['autopilot'],
  chainId: 1,
  token: KNOWN_CHAINS[0].tokens[0].address.toLowerCase(),
  symbol: 'USDT',
  minPrice: '2',
  maxPrice: '9',
  card: { party: { key: 'seller' } },
  expiresAt: DAY,
  settleMs: HOUR,
  prepaid: true,
}
const SELL = 'sell: [{ title: Report, file: a, min_price: 2, max_price: 9 }]'
const PAID = { status: 'paid', deal: {}, txHash: '0x1' }
const BUY = 'buy: [{ search: report, max_price: 5 }]'

function deeds(frontMatter, { now = 0, posted = [], rooms = [], board = [], scores = {}, ...more }) {
  const rules = parseStrategy('s', strategyWith(frontMatter), KNOWN_CHAINS)
  const posts = posted.map((listing) => ({ listing, withdrawn: false, agent: 'research' }))
  const scene = {
    now,
    chains: KNOWN_CHAINS,
    posts,
    rooms,
    board,
    scores: new Map(Object.entries(scores)),
    seenAt: new Map([['L/low', 0]]),
    setbacks: new Map(),
    ...more,
  }
  return planTrades(scene, [{ name: 's', activatedAt: 0, attachments: [], rules }]).flatMap(({ deed }) =>
    deed ? [deed.verb, deed.bidder, deed.price].filter(Boolean).join(' ') : [],
  )
}

function room(listing, peer, price, { role = 'creator', ...more } = {}) {
  const latest = { price, at: 0 }
  const made = { listing, peer, role, mine: [], actor: { strategy: 's' } }
  return { room: made, status: 'negotiating', bids: [latest], latest, ...more }
}

test('it waits for a better bid, unless none could be better', (t) => {
  const [posted, rooms] = [[LISTING], [room(LISTING, 'low', '3'), room(LISTING, 'high', '4')]]
  t.alike(deeds(SELL, { posted, rooms, now: 59_000 }), [])
  t.alike(deeds(SELL, { posted, rooms, now: 60_000 }), ['accept high 4'])
  t.alike(deeds(SELL, { posted, rooms, now: 60_000, seenAt: new Map() }), [], 'whatever time a bid claims')
  t.alike(deeds(SELL, { posted, rooms: [room(LISTING, 'full', '9')] }), ['accept full 9'])
})

test('an auction passes over a bidder of low reputation, but not one whose reputation is unread', (t) => {
  const auction = { ...LISTING, category: 'auction', tags: [] }
  const scene = {
    posted: [auction],
    rooms: [room(auction, 'good', '3'), room(auction, 'shady', '9')],
    now: DAY,
  }
  t.alike(deeds('accept: {}', { ...scene, scores: { good: 80, shady: 10 } }), ['cancel shady'])
  t.alike(deeds('accept: {}', { ...scene, scores: { good: 80 } }), [])
})

test('the file is never delivered for a listing that an agent posted at a price of its own', (t) => {
  const deliveries = (listing) =>
    deeds(SELL, { posted: [listing], rooms: [room(listing, 'buyer', '2', PAID)] })
  t.alike(deliveries(LISTING), ['deliver'])
  t.alike(deliveries({ ...LISTING, minPrice: '0.01' }), ['announce'])
})

test('the file goes out before its payment only where the owner said so', (t) => {
  const unpaid = (listing) => ({
    posted: [listing],
    rooms: [room(listing, 'buyer', '2', { status: 'accepted', deal: {} })],
  })
  const earlier = { ...LISTING, prepaid: undefined }
  t.alike(deeds(SELL, unpaid(LISTING)), [])
  t.alike(deeds(SELL, unpaid(earlier)), [], 'whatever the listing says')
  t.alike(deeds(SELL, { posted: [earlier] }), ['remove'])
  t.alike(deeds(SELL.replace('file: a', 'file: a, prepaid: false'), unpaid(earlier)), ['deliver'])
})

test('a buyer who never pays uses up no copy, and a seller who never delivers uses up a deal', (t) => {
  const unpaid = room(LISTING, 'buyer', '2', { status: 'expired', deal: {}, side: 'seller' })
  unpaid.room.mine = [{ type: 'accept', at: 0 }]
  t.alike(deeds(SELL, { posted: [LISTING], rooms: [unpaid] }), ['announce'])

  const left = room(LISTING, 'other', '2', { role: 'bidder', status: 'cancelled', deal: {}, side: 'buyer' })
  left.room.mine = [{ type: 'bid', at: 0 }]
  t.alike(deeds(BUY, { rooms: [left], board: [{ ...LISTING, id: 'next' }], scores: { seller: 70 } }), [])
})

test('it bids within its price and above its reputation, and takes back a bid that is not answered', (t) => {
  const board = [LISTING]
  t.alike(deeds(BUY, { board, scores: { seller: 70 } }), ['bid 2'])
  t.alike(deeds(BUY, { board, scores: { seller: 69 } }), [])
  t.alike(deeds(BUY, { board: [{ ...LISTING, chainId: 137 }], scores: { seller: 70 } }), [])
  const mine = (more) => [room(LISTING, 'seller', '2', { role: 'bidder', ...more })]
  t.alike(deeds(BUY, { rooms: mine({ counter: { price: '5' } }) }), ['bid 5'])
  t.alike(deeds(BUY, { rooms: mine({ counter: { price: '5.01' } }) }), [])
  t.alike(deeds(BUY, { rooms: mine(), now: HOUR }), ['cancel seller'])
})

test('a listing that cannot be bid on does not hold back the next', (t) => {
  const scene = (first) => ({
    board: [{ ...LISTING, id: 'A', minPrice: '1', ...first }, LISTING],
    scores: { seller: 70 },
  })
  t.alike(deeds(BUY, scene()), ['bid 1'])
  t.alike(deeds(BUY, scene({ token: `0x${'1'.repeat(40)}` })), ['bid 2'])
  t.alike(deeds(BUY, scene({ minPrice: '0.0000001' })), ['bid 2'])
  t.alike(deeds(BUY, { ...scene(), setbacks: new Map([['Bid 1 USDT on A', {}]]) }), ['bid 2'])
})

test('no deal is started once the earlier ones could have been forgotten', (t) => {
  const scene = { board: [{ ...LISTING, expiresAt: 99 * DAY }], scores: { seller: 70 } }
  t.alike(deeds(`${SELL}\n${BUY}`, { ...scene, now: 89 * DAY }), ['announce', 'bid 2'])
  t.alike(deeds(`${SELL}\n${BUY}`, { ...scene, now: 90 * DAY }), [])
})
