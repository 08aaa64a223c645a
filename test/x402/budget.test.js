import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { startChain } from '../support/chain.js'
import { eventually, policyWith, recipient } from '../support/purser.js'
import {
  askFor,
  failure,
  offerOn,
  passTime,
  policyAllowing,
  STRANGER,
  settle,
  shareClock,
  startBuyer,
  startSeller,
} from './support.js'

const passTrueTime = shareClock()
const nonces = (payments) => new Set(payments.map(({ payload }) => payload.authorization.nonce))
const rulesOf = ({ violations }) => violations.map(({ rule }) => rule)

test('authorizations under a budget', { timeout: 300_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { allowance: 1 })
  const dime = offerOn(chain, { amount: '100000' })
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const fail = (_call, response) => response.writeHead(500).end('broken')
  async function deliver({ payment }, response) {
    await settle(chain, payment)
    response.end('goods')
  }
  let asked

  await t.test('50 parallel fetches against an allowance for 10 pay for exactly 10', async (t) => {
    const url = seller.sell('/many', [dime], deliver)
    const results = await Promise.all(Array.from({ length: 50 }, () => wallet.fetch(url)))
    const paid = results.filter((result) => result.paid)
    asked = results.filter(({ payment }) => payment.status === 'pending_approval')
    t.alike([paid.length, asked.length, nonces(seller.payments('/many')).size], [10, 40, 10])
    await Promise.all(paid.map(({ payment }) => wallet.outcome(payment)))
    t.alike([await chain.balanceOf(STRANGER, 'USDT'), await spent()], ['1', '1'])
    for (const id of new Set(asked.map(({ payment }) => payment.id))) {
      await (await wallet.daemon()).call('purser/deny', { id })
    }
    t.ok(rulesOf((await wallet.fetch(url)).payment).includes('denied'), 'a denied fetch does not come back')
  })

  await t.test(
    'an approved fetch is resumed by repeating it, also an hour and a restart later',
    async (t) => {
      const url = seller.sell('/asked', [dime], deliver)
      const { payment } = await wallet.fetch(url)
      t.is((await wallet.fetch(url)).payment.id, payment.id, 'a repeat joins the same question')
      await wallet.approve(payment.id)
      t.is(await spent(), '1.1')
      await passTime(chain, 3600)
      await wallet.unlock()
      const resumed = await wallet.fetch(url)
      t.alike([resumed.body, resumed.payment.id], ['goods', payment.id])
      const { timestamp } = await chain.rpc('eth_getBlockByNumber', 'latest', false)
      t.ok(seller.payments('/asked')[0].payload.authorization.validBefore - timestamp <= 120)
      t.is((await wallet.outcome(payment)).status, 'confirmed')
      t.is((await wallet.fetch(url)).payment.status, 'pending_approval', 'one approval buys one answer')
      await wallet.seal(policyAllowing(50))
    },
  )

  await t.test(
    'a seller that fails and settles later gets no second signature: paid, not delivered',
    async (t) => {
      const url = seller.sell('/late', [dime], fail)
      const [first, again] = [await wallet.fetch(url), await wallet.fetch(url)]
      t.alike([first.httpStatus, first.paid, again.payment.id], [500, false, first.payment.id])
      const [one, other] = seller.payments('/late')
      t.alike(one, other)
      t.is(await spent(), '1.2')
      t.alike(
        (await wallet.tool('x402_status')).held.map(({ id }) => id),
        [first.payment.id],
      )

      await passTime(chain, 20)
      await settle(chain, one)
      const { status, note } = await wallet.outcome(first.payment)
      t.alike([status, /paid, not delivered/.test(note), await spent()], ['confirmed', true, '1.2'])
      const { held, paidNotDelivered } = await wallet.tool('x402_status')
      t.alike([held, paidNotDelivered.map((purchase) => purchase.url)], [[], [url]])

      seller.sell('/late', [dime], (_call, response) => response.writeHead(503).end())
      const waiting = await wallet.fetch(url)
      t.alike([waiting.httpStatus, waiting.payment.id, await spent()], [503, first.payment.id, '1.2'])
    },
  )

  await t.test(
    'an authorization holds budget and balance until the chain shows it expired unused',
    async (t) => {
      const { payment } = await wallet.fetch(seller.sell('/unused', [{ ...dime, amount: '8000000' }], fail))
      t.is(await spent(), '9.2')
      await chain.fund(wallet.address, { XPL: '1' })
      t.alike(rulesOf(await wallet.pay('5', recipient(0), { chain: 'plasma' })), ['insufficient_funds'])
      await passTrueTime(wallet, chain, 200)
      t.alike([(await wallet.outcome(payment)).status, await spent()], ['failed', '1.2'])
    },
  )

  await t.test(
    'after a kill between signing and the answer, the repeat sends the same authorization',
    async (t) => {
      const url = seller.sell('/killed', [dime], () => {})
      const lost = failure(wallet.fetch(url))
      await eventually(() => seller.payments('/killed').length > 0)
      await wallet.kill()
      await lost
      await wallet.unlock()
      t.is(await spent(), '1.3')

      seller.sell('/killed', [dime], deliver)
      const { body, payment } = await wallet.fetch(url)
      const [one, other] = seller.payments('/killed')
      t.alike([body, other], ['goods', one])
      t.alike([(await wallet.outcome(payment)).status, await spent()], ['confirmed', '1.3'])
      t.is(await chain.balanceOf(wallet.address, 'USDT'), '8.7')
    },
  )

  await t.test('a repeat buys anew from a seller that has kept no answer for the used payment', async (t) => {
    const [used] = seller.payments('/late')
    const url = seller.sell('/late', [dime], (call, response) =>
      call.payment.payload.signature === used.payload.signature
        ? askFor(response, dime)
        : deliver(call, response),
    )
    const before = seller.payments('/late').length
    t.alike([(await wallet.fetch(url)).body, await spent()], ['goods', '1.4'])
    t.is((await wallet.fetch(url)).body, 'goods')
    t.alike(
      seller
        .payments('/late')
        .slice(before)
        .map(({ payload }) => payload.signature === used.payload.signature),
      [true, false, false],
    )
  })

  await t.test('an earlier authorization is not handed out once the policy blocks it', async (t) => {
    const url = seller.sell('/ruled-out', [dime], fail)
    const { payment } = await wallet.fetch(url)
    await wallet.seal(policyWith(['type: max_per_day, symbol: USDT, amount: 0.05']))
    t.alike(
      [(await failure(wallet.fetch(url))).code, seller.payments('/ruled-out').length],
      ['max_per_day', 1],
    )
    await wallet.seal(policyAllowing(50))
    t.is((await wallet.fetch(url)).payment.id, payment.id)
  })

  await t.test('a frozen wallet hands out no authorization, not even an earlier one', async (t) => {
    const url = seller.sell('/frozen', [dime], fail)
    await wallet.fetch(url)
    await wallet.cli(['freeze'])
    t.alike(rulesOf((await wallet.fetch(url)).payment), ['frozen'])
    t.is(seller.payments('/frozen').length, 1)
    await wallet.cli(['unfreeze', '--passphrase-stdin'])
  })

  await t.test(
    'a store that was rolled back over an authorization freezes the wallet at unlock',
    async (t) => {
      const inHome = (name) => join(wallet.home.dir, name)
      const files = ['journal', 'journal.length']
      await wallet.stop()
      for (const file of files) cpSync(inHome(file), inHome(`${file}.old`), { recursive: true })
      t.is((await wallet.unlock()).frozen, false)
      const url = seller.sell('/forgotten', [dime], deliver)
      t.ok((await wallet.fetch(url)).paid)
      await wallet.stop()
      for (const file of files) {
        rmSync(inHome(file), { recursive: true })
        cpSync(inHome(`${file}.old`), inHome(file), { recursive: true })
      }
      await wallet.unlock()
      t.alike(rulesOf((await wallet.fetch(url)).payment), ['frozen'])
      t.ok(/authorizations that the journal lacks/.test((await wallet.status()).frozenReason))
    },
  )
})
