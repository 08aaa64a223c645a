// A wallet against a peer that lies, and against a daemon that does.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { Interface, ZeroHash } from 'ethers'
import { transact } from '../../app/sandbox/operator.ts'
import { dealIdOf } from '../../shared/market/terms.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DAY } from '../../shared/time.ts'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, eventually, policyWith, recipient } from '../support/purser.js'
import {
  agree,
  LIMITS,
  newSigner,
  refusal,
  sharedScope,
  startStranger,
  startTrader,
  startWorld,
} from './support.js'

const shared = sharedScope()
const world = await startWorld(shared)
const { chain, identity, reputation, balanceOf } = world
const [ann, bob, eve] = await Promise.all([
  startTrader(shared, world),
  startTrader(shared, world),
  startStranger(shared, world),
])
const slow = { timeout: 120_000 }
const erc20 = new Interface(['function transfer(address, uint256)'])

async function funded(address) {
  await chain.fund(address, { USDT: '100', XAUT: '100', ETH: '1' })
  await chain.rpc('anvil_impersonateAccount', address)
  return address
}
await funded(eve.address)

async function transfer({ from = eve.address, token = 'USDT', to, amount, memo = '' }) {
  const data = erc20.encodeFunctionData('transfer', [to, amount * 1e6]) + memo
  return (await transact(chain, { from, to: chain.tokens[token], data })).transactionHash
}

const rate = (from, id, score, tags = ['starred', '']) =>
  reputation.sendWith({ from }, 'giveFeedback', id, score, 0, ...tags, '', '', ZeroHash)

async function register(from) {
  return Number((await identity.sendWith({ from }, 'register', '')).logs[0].topics[3])
}

async function sellToEve(seller = ann) {
  const id = await seller.post()
  await eve.bid(id, '2')
  await seller.reaches(id, 'negotiating')
  await seller.accept(id)
  return { id, memo: (await eve.progress(id, ({ deal }) => deal)).deal.id }
}

test('a peer that says it paid is believed only when the chain shows it', slow, async (t) => {
  const earlier = await sellToEve()
  const real = await transfer({ to: ann.address, amount: 2, memo: earlier.memo })
  await eve.move(earlier.id, { type: 'paid', txHash: real })
  await ann.reaches(earlier.id, 'paid')

  const { id, memo } = await sellToEve()
  const right = { to: ann.address, amount: 2, memo }
  const lies = [
    [`0x${'1'.repeat(64)}`, 'No block'],
    [real, 'not made for this deal'],
    [await transfer({ ...right, memo: '' }), 'not made for this deal'],
    [await transfer({ ...right, amount: 1 }), 'does not move 2 USDT'],
    [await transfer({ ...right, token: 'XAUT' }), 'does not move 2 USDT'],
    [await transfer({ ...right, to: recipient(9) }), 'does not move 2 USDT'],
    [await transfer({ ...right, from: await funded(recipient(8)) }), 'not sent by the buyer'],
  ]
  for (const [txHash, cause] of lies) {
    await eve.move(id, { type: 'paid', txHash })
    const { status, note } = await ann.reaches(id, (view) => view.note.includes(txHash))
    t.ok(status === 'accepted' && note.includes(cause), cause)
  }
  await eve.move(id, { type: 'paid', txHash: await transfer(right) })
  await ann.reaches(id, 'paid')
})

test('a bid with a false signature does not stand in the way of the next', slow, async (t) => {
  const id = await ann.post({ category: 'auction' })
  await Promise.all([eve.bid(id, '9', { signedPrice: '1' }), bob.bid(id, '3')])
  await ann.reaches(id, ({ bids }) => bids.length === 2)
  t.is((await ann.accept(id)).price, '3')
})

async function buyFromEve({ alter, sha256, ...listing } = {}) {
  const id = await eve.post(listing)
  await bob.bid(id, '2')
  await eve.accept(id, alter)
  const path = join(eve.dir, 'goods')
  writeFileSync(path, '"goods"')
  const parcel = { filename: 'goods', contentType: '', size: 7, sha256: sha256 ?? digestOf('goods') }
  await eve.worker('market/deliver', { id, peer: eve.peerOf(id), parcel, path })
  return id
}

test('a changed payee, a false token and a delivery that fails its hash are not paid', slow, async (t) => {
  const before = await balanceOf(bob)
  const address = recipient(7).toLowerCase()
  const changed = await buyFromEve({ alter: (terms) => ({ ...terms, seller: { ...terms.seller, address } }) })
  await bob.reaches(changed, 'cancelled')
  t.is((await refusal(bob.submit(changed))).code, 'room_closed')

  const borrowed = await eve.post({ party: { address } })
  t.is((await refusal(bob.bid(borrowed, '2'))).code, 'bad_signature')
  const gold = await eve.post({ token: chain.tokens.XAUT.toLowerCase() })
  t.is((await refusal(bob.bid(gold, '2'))).code, 'invalid_terms')

  const damaged = await buyFromEve({ sha256: '0'.repeat(64) })
  const view = await bob.reaches(damaged, ({ note }) => note.includes('did not match its hash'))
  t.alike([view.status, view.delivery, view.payment], ['accepted', undefined, undefined])
  t.absent(existsSync(join(bob.home.dir, 'market', 'deliveries', view.terms.dealId)))
  t.is(await balanceOf(bob), before)
})

test('a peer that writes more than a room holds loses the room', slow, async (t) => {
  const id = await ann.post()
  await eve.bid(id, '2')
  await ann.reaches(id, 'negotiating')
  const path = join(eve.dir, 'filler')
  writeFileSync(path, Buffer.alloc(50_000))
  const parcel = { filename: '', contentType: '', size: 50_000, sha256: '0'.repeat(64) }
  for (let n = 0; n < 12; n++) await eve.worker('market/deliver', { id, peer: eve.peerOf(id), parcel, path })
  await ann.reaches(id, ({ bids }) => bids[0].status === 'cancelled')
  await bob.bid(id, '1')
  await ann.reaches(id, ({ bids }) => bids.length === 2)
  t.is((await ann.accept(id)).price, '1')
})

test('reputation counts each client once, and prefers ratings that a payment backs', slow, async (t) => {
  const [owner, fan, critic, payer] = [20, 21, 22, 23].map(recipient)
  for (const address of [owner, fan, critic, payer]) await funded(address)
  const id = await register(owner)
  const read = async () => {
    const { score, tier, clients, paidClients } = await ann.tool('query_reputation', { agentId: id })
    return [score, tier, clients, paidClients]
  }
  t.alike(await read(), [0, 'new', 0, 0])
  for (let n = 0; n < 5; n++) await rate(fan, id, 100)
  await rate(critic, id, 20)
  t.alike(await read(), [60, 'caution', 2, 0])
  await rate(payer, id, 1, ['reachable', ''])
  t.alike(await read(), [60, 'caution', 2, 0], 'a measurement is no rating')

  const txHash = await transfer({ from: payer, to: owner, amount: 1 })
  await rate(fan, id, 100, ['starred', `1:${txHash}`])
  await rate(payer, id, 75, ['starred', `1:${txHash}`])
  t.alike(await read(), [75, 'reliable', 3, 1], "another client's payment backs nothing")
  await reputation.sendWith({ from: payer }, 'revokeFeedback', id, 2)
  t.alike(await read(), [60, 'caution', 2, 0])
  t.is((await refusal(ann.tool('query_reputation', { agentId: '1:999' }))).code, 'unknown_agent')
})

test(
  'by default the owner is asked about a high-risk peer, and about a borrowed agent id',
  slow,
  async (t) => {
    const [own, star] = [await register(eve.address), await register(recipient(20))]
    await rate(recipient(21), own, 10)
    await rate(recipient(21), star, 100)
    for (const [agent, rule] of [
      [own, 'require_reputation'],
      [star, 'false_identity'],
    ]) {
      const id = await buyFromEve({ party: { agentId: `1:${agent}` }, title: rule })
      const { payment } = await bob.reaches(id, (view) => view.payment)
      t.is(payment.status, 'pending_approval')
      t.ok(payment.violations.some((violation) => violation.rule === rule))
    }
    await eve.post({ party: { agentId: `1:${star}` }, title: 'Borrowed' })
    const shown = await eventually(
      async () => (await bob.tool('swarm_state', { search: 'borrowed' })).announcements[0],
    )
    t.alike([shown.reputation.tier, shown.reputation.agentId], ['high_risk', undefined])
  },
)

test('the owner registers once, and a rating is bound by the fee limit', slow, async (t) => {
  const registering = ['market', 'register', '--name', 'Ann', '--passphrase-stdin', '--json']
  const first = (await ann.cli(registering)).json
  const { agentId } = await eventually(() =>
    ann.tool('identity_state').then((state) => state.registered && state),
  )
  t.is((await ann.cli(registering)).json.id, first.id)
  const uri = await identity.read('tokenURI', agentId.split(':')[1])
  t.is(JSON.parse(atob(uri.split(',')[1])).name, 'Ann')

  const id = await agree(ann, bob, '1')
  await ann.deliver(id)
  await bob.reaches(id, 'settled')
  const rating = (score) => bob.tool('swarm_rate_peer', { announcementId: id, score })
  await bob.outcome(await rating(40))
  t.alike((await ann.tool('identity_state')).reputation, {
    score: 40,
    tier: 'caution',
    clients: 1,
    paidClients: 1,
  })
  await bob.seal(policyWith([...LIMITS, 'type: max_fee_per_day, symbol: ETH, amount: 0.000000001']))
  t.alike(
    (await rating(90)).violations.map(({ rule }) => rule),
    ['max_fee_per_day'],
  )
})

test('the isolate pays only terms that it signed as the buyer, whatever the daemon says', slow, async (t) => {
  const limits = [
    ...LIMITS,
    'type: max_per_day, symbol: ETH, amount: 1',
    'type: max_unvouched_per_day, symbol: ETH, amount: 1',
  ]
  const home = await createHome(t, { chains: [chain], policy: policyWith(limits) })
  await chain.fund(home.address, { USDT: '100', ETH: '1' })
  setClockOffset(home.home, 0)
  const { wallet, kill } = await startIsolate(home)
  t.teardown(kill, { order: -1 })
  const seller = newSigner()
  const party = (address) => ({ key: '0'.repeat(64), address: address.toLowerCase(), agentId: '' })
  const base = {
    listing: 'a'.repeat(32),
    chainId: 1,
    token: chain.tokens.USDT.toLowerCase(),
    symbol: 'USDT',
    price: '5',
    buyer: party(home.address),
    seller: party(seller.address),
    deadline: Date.now() + DAY,
  }
  async function signed(changes) {
    const terms = { ...base, ...changes }
    const [own, theirs] = [
      (await wallet('market/sign', { terms, agent: 'agent' })).signature,
      await seller.sign(terms),
    ]
    const signatures =
      terms.buyer === base.buyer ? { buyer: own, seller: theirs } : { buyer: theirs, seller: own }
    return { type: 'deal', terms, signatures }
  }
  const propose = (request) => wallet('propose', { agent: 'agent', request })
  const confirmed = ({ id }) =>
    eventually(() => wallet('proposal', { id }).then((now) => now.status === 'confirmed' && now))
  const deal = await signed()
  const altered = (changes) => ({ ...deal, terms: { ...deal.terms, ...changes } })
  const forgeries = [
    [altered({ price: '6' }), 'bad_signature'],
    [altered({ seller: party(recipient(0)) }), 'bad_signature'],
    [altered({ listing: 'b'.repeat(32) }), 'bad_signature'],
    [altered({ price: '5.0' }), 'invalid_request'],
    [
      altered({ seller: { ...base.seller, address: `0x${seller.address.slice(2).toUpperCase()}` } }),
      'invalid_request',
    ],
    [{ ...deal, signatures: { ...deal.signatures, buyer: deal.signatures.seller } }, 'bad_signature'],
    [await signed({ buyer: base.seller, seller: base.buyer }), 'invalid_terms'],
    [{ type: 'register', name: 'x' }, 'not_owner'],
  ]
  for (const [request, code] of forgeries) t.is((await refusal(propose(request))).code, code)
  t.is((await propose(await signed({ deadline: Date.now() - 1 }))).violations[0].rule, 'deal_expired')

  const first = await propose(deal)
  t.is(first.action.details.deal, dealIdOf(deal.terms))
  t.is(first.action.toIsContract, false)
  t.is((await propose(altered({ memo: 'another' }))).id, first.id)
  await confirmed(first)
  t.is(await balanceOf(seller), 5)

  const dear = await signed({ price: '15' })
  await wallet('deny', { id: (await propose(dear)).id })
  // A recovery id can be written as 27 or 28, and as 0 or 1.
  const otherwise = dear.signatures.seller.replace(/1[bc]$/, (id) => (id === '1b' ? '00' : '01'))
  const again = await propose({ ...dear, signatures: { ...dear.signatures, seller: otherwise } })
  t.is(again.violations[0].rule, 'denied', 'a denied deal does not come back under another signature')

  const sale = { ...base, buyer: party(recipient(3)), seller: base.buyer }
  await chain.fund(recipient(3), { USDT: '5', ETH: '1' })
  const transfer = new Interface(['function transfer(address,uint256)'])
  const data = `${transfer.encodeFunctionData('transfer', [home.address, 5_000_000])}00${dealIdOf(sale)}`
  await chain.rpc('anvil_impersonateAccount', recipient(3))
  const { transactionHash: other } = await transact(chain, {
    from: recipient(3),
    to: chain.tokens.USDT,
    data,
  })
  const { problem } = await wallet('market/checkPayment', { terms: sale, txHash: other })
  t.ok(/not a plain transfer/.test(problem), 'another call that logs the same transfer pays no deal')

  const inCoin = await signed({ symbol: 'ETH', token: `0x${'0'.repeat(40)}`, price: '0.25' })
  const { txHash } = await confirmed(await propose(inCoin))
  t.alike(await wallet('market/checkPayment', { terms: inCoin.terms, txHash }), { verdict: 'paid' })
})

test("a payment counts only at the chain's confirmation depth", slow, async (t) => {
  const config = JSON.parse(readFileSync(ann.home.config, 'utf8'))
  config.chains.ethereum.confirmations = 3
  writeFileSync(ann.home.config, JSON.stringify(config))
  await ann.seal()
  const { id, memo } = await sellToEve()
  await eve.move(id, { type: 'paid', txHash: await transfer({ to: ann.address, amount: 2, memo }) })
  t.is((await ann.reaches(id, ({ note }) => note.includes('under 3 confirmations'))).status, 'accepted')
  await chain.rpc('anvil_mine', 2)
  await ann.reaches(id, 'paid')
})

test('teardown', () => shared.end())
