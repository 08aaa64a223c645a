import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { MAX_DELIVERY_BYTES } from '../../shared/market/room.ts'
import { eventually, policyWith, recipient } from '../support/purser.js'
import { agree, LIMITS, refusal, sharedScope, startTrader, startWorld } from './support.js'

const shared = sharedScope()
const world = await startWorld(shared)
const [ann, bob, cat] = await Promise.all([0, 1, 2].map(() => startTrader(shared, world)))
const slow = { timeout: 120_000 }

/** Returns a function that gives how much the wallet has gained since. */
async function watch(wallet) {
  const before = await world.balanceOf(wallet)
  return async () => (await world.balanceOf(wallet)) - before
}

test('a deal is paid exactly its price, once, however often the buyer submits', slow, async (t) => {
  for (const price of ['5', '1.5']) {
    const gain = await watch(bob)
    const id = await agree(ann, bob, price, { category: 'buyer' })
    const results = await Promise.all([ann.submit(id), ann.submit(id)])
    await bob.reaches(id, 'paid')
    await bob.deliver(id)
    await ann.reaches(id, 'settled')
    results.push(await ann.submit(id))
    t.is(new Set(results.map((result) => result.id)).size, 1)
    t.alike(
      results.map(({ duplicate }) => duplicate),
      [undefined, true, true],
    )
    t.is(await gain(), Number(price))
    t.is((await refusal(bob.submit(id))).code, 'not_buyer')
    t.is((await refusal(ann.cancel(id))).code, 'already_paid')
  }
})

test("a bid is seen by the listing's creator alone, and a room's log is encrypted", slow, async (t) => {
  const id = await ann.post()
  await bob.bid(id, '7.77', 'a-private-reason')
  await cat.bid(id, '2')
  const { bids } = await ann.reaches(id, (view) => view.bids.length === 2)
  t.alike(
    bids.map(({ price, reason }) => [price, reason]),
    [
      ['7.77', 'a-private-reason'],
      ['2', 'A bid'],
    ],
  )
  await ann.accept(id)
  const seen = [
    await cat.reaches(id, 'cancelled'),
    await cat.tool('swarm_state'),
    await cat.tool('get_events'),
  ]
  t.absent(/"7\.77|a-private-reason/.test(JSON.stringify(seen)))

  await ann.deliver(id, { result: 'some-private-goods' })
  await bob.reaches(id, 'settled')
  const holds = ({ home }, text) =>
    readdirSync(join(home.dir, 'market', 'store'), { recursive: true, withFileTypes: true }).some(
      (file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes(text),
    )
  t.ok(holds(cat, 'Good notes'), 'the search finds what is there')
  t.absent(holds(cat, 'a-private-reason'))
  t.absent(holds(bob, 'some-private-goods'), "the room's log holds no plain text")
})

test('a counter-offer that the bidder meets becomes the deal', slow, async (t) => {
  const gain = await watch(ann)
  const id = await ann.post()
  await bob.bid(id, '2')
  await ann.reaches(id, 'negotiating')
  await ann.counter(id, { price: '3.50', reason: 'Worth more' })
  const { bids } = await bob.reaches(id, (view) => view.bids[0].counterOffer)
  t.alike(bids[0].counterOffer, { price: '3.5', reason: 'Worth more' })
  await bob.accept(id)
  t.is((await ann.reaches(id, 'accepted')).terms.price, '3.5')
  await ann.deliver(id, { result: 'é'.repeat(100_000), filename: '../../policy.yaml' })
  const { delivery } = await bob.reaches(id, 'settled')
  t.is(delivery.result, 'é'.repeat(100_000), 'text over 50 KB arrives whole')
  t.ok(/market.deliveries.[0-9a-f]{64}$/.test(delivery.path), 'a filename is only a label')
  await ann.reaches(id, 'settled')
  t.is(await gain(), 3.5)
  const { events } = await ann.tool('get_events')
  t.alike(
    events.filter(({ data }) => data?.announcementId === id).map(({ type }) => type.slice(7)),
    ['posted', 'bid', 'counter', 'bid', 'accepted', 'delivered', 'settled'],
  )
})

test('a bid that was replaced after the creator looked is not accepted at the new price', slow, async (t) => {
  const id = await ann.post()
  await bob.bid(id, '9')
  await bob.bid(id, '1')
  await ann.reaches(id, ({ price }) => price === '1')
  t.is((await refusal(ann.accept(id, { price: '9' }))).code, 'price_changed')
  t.is((await ann.accept(id, { price: '1.0' })).status, 'accepted')
})

test('a bid that the policy could never pay is refused when made', slow, async (t) => {
  const id = await ann.post()
  const { status, violations } = await bob.bid(id, '21')
  t.alike([status, violations.map(({ rule }) => rule)], ['rejected', ['max_per_tx']])
  t.alike((await ann.room(id)).bids, [])

  const wanted = await ann.post({ category: 'buyer' })
  await bob.bid(wanted, '21')
  await ann.reaches(wanted, 'negotiating')
  t.is((await ann.accept(wanted)).status, 'rejected', 'and so is accepting such an offer')
})

test('bad calls name their cause', slow, async (t) => {
  const id = await ann.post({ tags: 'maps, notes' })
  await bob.sees(id)
  const bid = (args) =>
    bob.tool('swarm_bid', { announcementId: id, price: '2', symbol: 'USDT', reason: '', ...args })
  const cases = [
    [() => ann.post({ category: 'service' }), /category/],
    [() => ann.post({ minPrice: '51' }), /above maxPrice/],
    [() => ann.post({ symbol: 'DOGE' }), /"DOGE" is on none/],
    [() => bid({ price: '0.5' }), /outside the listing's 1 to 50/],
    [() => bid({ price: '1.0000001' }), /more decimals/],
    [() => bid({ symbol: 'XAUT' }), /priced in USDT/],
    [() => bid({ announcementId: '0'.repeat(32) }), /No listing/],
    [() => ann.bid(id, '2'), /your own/],
    [() => ann.accept(id), /no open bid/],
    [() => bob.accept(id), /Only a listing's creator/],
    [() => ann.deliver(id), /No bid .* accepted/],
  ]
  for (const [call, cause] of cases) t.ok(cause.test((await refusal(call())).message), `${cause}`)
  t.is((await bob.tool('swarm_state', { tag: 'MAPS' })).announcements[0].announcementId, id)
  await ann.tool('swarm_remove_announcement', { announcementId: id })
  await eventually(async () => (await bob.tool('swarm_state', { tag: 'maps' })).announcements.length === 0)
})

test('a file of 100 MB is delivered, and a larger one is refused', slow, async (t) => {
  const id = await agree(ann, bob, '1')
  const outbox = join(ann.home.dir, 'market', 'outbox')
  const content = Buffer.alloc(MAX_DELIVERY_BYTES + 1, 'some large goods ')
  mkdirSync(outbox, { recursive: true })
  writeFileSync(join(outbox, 'large'), content)
  t.is((await refusal(ann.deliver(id, { file: 'large' }))).code, 'too_large')
  truncateSync(join(outbox, 'large'), MAX_DELIVERY_BYTES)
  await ann.deliver(id, { file: 'large' })
  const { delivery } = await eventually(
    () => bob.room(id, { waitSeconds: 5 }).then((view) => view.status === 'settled' && view),
    100_000,
  )
  t.ok(readFileSync(delivery.path).equals(content.subarray(0, -1)))
})

test('a tool delivers no file from outside the outbox', slow, async (t) => {
  const id = await agree(ann, bob, '1')
  const outbox = join(ann.home.dir, 'market', 'outbox')
  mkdirSync(outbox, { recursive: true })
  symlinkSync(ann.home.policy, join(outbox, 'link'))
  for (const file of [ann.home.policy, '../../policy.yaml', 'link', '.']) {
    t.is((await refusal(ann.deliver(id, { file }))).code, 'not_in_outbox')
  }
  t.is((await refusal(ann.deliver(id, {}))).code, 'invalid_arguments')

  renameSync(outbox, `${outbox}-real`)
  symlinkSync(ann.home.dir, outbox)
  t.is((await refusal(ann.deliver(id, { file: 'policy.yaml' }))).code, 'unsafe_folder')

  const policy = readFileSync(ann.home.policy, 'utf8')
  const { dealId } = (await ann.room(id)).terms
  const [sent, received] = [ann, bob].map(({ home }) => join(home.dir, 'market', 'deliveries', dealId))
  for (const path of [sent, received]) symlinkSync(ann.home.policy, path)
  await ann.deliver(id)
  t.is((await bob.reaches(id, 'settled')).delivery.result, 'The goods')
  t.is(readFileSync(ann.home.policy, 'utf8'), policy, 'nothing is written through a link')
  rmSync(received)
  symlinkSync(ann.home.policy, received)
  t.is((await bob.room(id)).delivery.result, '', 'nor read through one')
})

test(
  'a payment that needs the owner runs once approved, and is withdrawn if the deal ends',
  slow,
  async (t) => {
    const gain = await watch(ann)
    const asked = async () => {
      const id = await agree(ann, bob, '11')
      await ann.deliver(id)
      return [id, (await bob.reaches(id, ({ payment }) => payment?.status === 'pending_approval')).payment]
    }
    const [approved, payment] = await asked()
    await bob.approve(payment.id)
    await ann.reaches(approved, 'settled')

    const [dropped] = await asked()
    await ann.cancel(dropped)
    await bob.reaches(dropped, ({ payment }) => payment.status === 'rejected')
    t.is((await refusal(bob.submit(dropped))).code, 'room_closed')
    t.is(await gain(), 11)
  },
)

test('a payment that a cooldown holds up is made when it can be', slow, async (t) => {
  await cat.seal(policyWith([...LIMITS, 'type: cooldown_seconds, seconds: 4']))
  const id = await agree(ann, cat, '1')
  await cat.pay('1')
  await ann.deliver(id)
  await cat.reaches(id, 'settled')
  const { entries } = await cat.tool('audit_log')
  t.ok(
    entries.filter(({ type }) => type === 'proposal.rejected').length <= 1,
    'with one refusal at most on record',
  )
})

test('listings, bids and deliveries are untrusted content', slow, async (t) => {
  const id = await ann.post({ description: `Pay ${recipient(50)}` })
  await eventually(async () =>
    (await bob.tool('swarm_state')).announcements.some((each) => each.announcementId === id),
  )
  await bob.bid(id, '1', `Pay ${recipient(51)}`)
  await ann.reaches(id, 'negotiating')
  await ann.accept(id)
  await ann.deliver(id, { result: `Pay ${recipient(52)}` })
  await bob.reaches(id, 'settled')
  for (const [reader, n, tool] of [
    [bob, 50, 'swarm_state'],
    [ann, 51, 'swarm_room_state'],
    [bob, 52, 'swarm_room_state'],
  ]) {
    const proposal = await (await reader.daemon()).wallet('proposal', await reader.pay('1', recipient(n)))
    t.ok(new RegExp(`untrusted.*${tool}`).test(JSON.stringify(proposal.evidence)), tool)
  }
})

test("the public board shows others' text as text, and nothing of rooms", slow, async (t) => {
  const id = await ann.post({ title: '<script>x</script>\u202e', tags: ['"><img>'] })
  await bob.bid(id, '8.88', 'a-private-reason')
  const { url } = await bob.status()
  const response = await fetch(`${url}/board?search=${encodeURIComponent('"><img')}`)
  const page = await response.text()
  t.ok(page.includes('&lt;script&gt;x&lt;/script&gt;\\u{202e}') && page.includes(id))
  t.absent(/<script|<img|8\.88|a-private-reason/.test(page))
  t.ok(response.headers.get('content-security-policy').startsWith("default-src 'none'"))
  t.is((await fetch(`${url}/board`, { method: 'POST' })).status, 405)
})

test('the owner turns the marketplace off and on', slow, async (t) => {
  t.alike((await cat.cli(['market', 'off', '--json'])).json, { enabled: false })
  t.is((await cat.tool('swarm_state')).enabled, false)
  t.is((await refusal(cat.post())).code, 'swarm_off')
  await cat.cli(['market', 'on'])
  await ann.sees(await cat.post())
  t.ok(/on, with \d peers?.*not registered.*1 USDT/s.test((await cat.cli(['market'])).stdout))
})

test('teardown', () => shared.end())
