import { execFileSync } from 'node:child_process'
import test from 'brittle'
import { eventually } from '../support/purser.js'
import { agree, refusal, sharedScope, startStranger, startTrader, startWorld } from './support.js'

const shared = sharedScope()
const world = await startWorld(shared)
const { chain, balanceOf } = world
const [ann, bob] = await Promise.all([0, 1].map(() => startTrader(shared, world)))
const slow = { timeout: 240_000 }

/** kill -9 of the wallet's daemon, isolate and swarm worker. */
async function kill(wallet) {
  const { pids } = await wallet.status()
  const children = execFileSync('pgrep', ['-P', `${pids.daemon}`], { encoding: 'utf8' })
    .trim()
    .split('\n')
  const [worker] = children.map(Number).filter((pid) => pid !== pids.wallet)
  process.kill(worker, 'SIGSTOP')
  await wallet.kill()
  process.kill(worker, 'SIGKILL')
}

async function crash(...wallets) {
  await Promise.all(wallets.map(kill))
  await Promise.all(wallets.map((wallet) => wallet.unlock()))
}

test('a deal survives a kill of either side in every state, and is paid once', slow, async (t) => {
  const before = await balanceOf(ann)
  // Ann sells in both, so each round kills the buyer and the seller, the creator and the bidder.
  const [sale, wanted] = [await ann.post(), await bob.post({ category: 'buyer' })]
  const inBoth = (status) =>
    Promise.all([sale, wanted].flatMap((id) => [ann.reaches(id, status), bob.reaches(id, status)]))
  async function crashEach() {
    await crash(ann)
    await crash(bob)
  }
  await crashEach()
  await Promise.all([bob.bid(sale, '2'), ann.bid(wanted, '3')])
  await crashEach()
  await inBoth('negotiating')
  await Promise.all([ann.accept(sale), bob.accept(wanted)])
  await crashEach()
  await inBoth('accepted')

  await chain.rpc('evm_setAutomine', false)
  await kill(bob)
  await ann.deliver(sale, { result: 'x'.repeat(500_000) })
  await crash(ann)
  await bob.unlock()
  await bob.reaches(sale, ({ payment }) => payment?.status === 'submitted')
  t.is((await bob.submit(wanted)).status, 'submitted')
  await crashEach()
  t.ok((await bob.submit(wanted)).duplicate)
  await chain.rpc('evm_setAutomine', true)
  await chain.rpc('evm_mine')

  await ann.reaches(wanted, 'paid')
  await crashEach()
  await ann.deliver(wanted)
  await inBoth('settled')
  await crash(ann, bob)
  const views = await inBoth('settled')
  t.alike(
    views.map(({ delivery }) => delivery.result.length),
    [500_000, 500_000, 9, 9],
  )
  t.is((await balanceOf(ann)) - before, 5)
  t.is(await chain.nonceOf(bob.address), 2)
})

test('accept racing cancel across a partition ends the same on both sides', slow, async (t) => {
  const before = await balanceOf(ann)
  const ids = {
    sale: await ann.post(),
    lowered: await ann.post(),
    raised: await ann.post(),
    unpaid: await ann.post({ category: 'buyer' }),
    paid: await ann.post({ category: 'buyer' }),
  }
  for (const id of Object.values(ids)) await bob.bid(id, '4').then(() => ann.reaches(id, 'negotiating'))

  await ann.stop()
  for (const id of [ids.sale, ids.unpaid, ids.paid]) await bob.cancel(id)
  await bob.bid(ids.lowered, '2')
  await bob.bid(ids.raised, '6')
  await bob.stop()
  await ann.unlock()
  for (const id of Object.values(ids)) t.is((await ann.accept(id)).status, 'accepted')
  for (const id of [ids.sale, ids.lowered, ids.raised]) await ann.deliver(id)
  await ann.submit(ids.paid)
  await bob.unlock()

  const ends = {
    sale: 'cancelled',
    lowered: 'cancelled',
    raised: 'settled',
    unpaid: 'cancelled',
    paid: 'paid',
  }
  for (const [name, status] of Object.entries(ends)) {
    await Promise.all([ann, bob].map((wallet) => wallet.reaches(ids[name], status)))
  }
  t.is((await refusal(ann.submit(ids.unpaid))).code, 'room_closed')
  t.is((await refusal(bob.submit(ids.sale))).code, 'room_closed')
  t.is((await bob.room(ids.raised)).terms.price, '4')
  t.is(await balanceOf(ann), before, 'one payment of 4 went each way, and no other')
})

test('a seller finds the payment of a buyer who paid and vanished', slow, async (t) => {
  const id = await agree(bob, ann, '1', { category: 'buyer' })
  await chain.rpc('evm_setAutomine', false)
  const { txHash } = await bob.submit(id)
  await kill(bob)
  await chain.rpc('evm_setAutomine', true)
  await chain.rpc('evm_mine')
  t.is((await ann.reaches(id, 'paid')).txHash, txHash)
  await bob.unlock()
})

test('a deadline ends a deal in which one side vanishes, and says who owed what', slow, async (t) => {
  const soon = { settleSeconds: 8 }
  const [sale, wanted] = await Promise.all([
    agree(ann, bob, '2', soon),
    agree(ann, bob, '3', { ...soon, category: 'buyer' }),
  ])
  const nonce = await chain.nonceOf(bob.address)
  await kill(bob)
  await ann.deliver(sale)
  await ann.submit(wanted)
  const debts = [
    { by: 'buyer', what: '2 USDT' },
    { by: 'seller', what: 'the delivery, or 3 USDT back' },
  ]
  const owed = (wallet) =>
    Promise.all(
      [sale, wanted].map(
        async (id) => (await wallet.reaches(id, (view) => view.status === 'expired' && view.owed)).owed,
      ),
    )
  t.alike(await owed(ann), debts)
  await eventually(async () =>
    (await ann.tool('get_events')).events.some(({ summary }) => /buyer owes 2 USDT/.test(summary)),
  )

  await bob.unlock()
  t.alike(await owed(bob), debts, 'the other side agrees when it returns')
  t.is(await chain.nonceOf(bob.address), nonce, 'and pays nothing by itself')
  await bob.submit(sale)
  await bob.deliver(wanted)
  for (const id of [sale, wanted]) await ann.reaches(id, 'settled')
})

test('a room that ends while the buyer is locked does not deny its payment', slow, async (t) => {
  const eve = await startStranger(t, world)
  const id = await eve.post({ prepaid: true })
  await bob.bid(id, '2')
  await eve.accept(id)
  await bob.reaches(id, 'accepted')
  await chain.rpc('evm_setAutomine', false)
  const { txHash } = await bob.submit(id)
  await bob.cli(['lock'])
  await chain.rpc('evm_setAutomine', true)
  await chain.rpc('evm_mine')
  t.is(await balanceOf(eve), 2)

  await eve.move(id, { type: 'cancel' })
  const { note } = await bob.reaches(id, 'cancelled')
  t.absent(/nothing owed|never paid/.test(note), note)
  t.ok(note.includes('the wallet is unlocked'))
  await bob.unlock()
  t.is((await bob.reaches(id, 'paid')).txHash, txHash)
})

test('teardown', () => shared.end())
