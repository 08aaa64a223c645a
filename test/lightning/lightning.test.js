// Purser on Bare, connected to one Electrum node and paying another over a regtest channel.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { replace } from '../../app/owner/actions.ts'
import { parseConnection } from '../../shared/families/lightning/connection.ts'
import { policyFor } from '../support/bitcoin.js'
import { createHome, eventually, PASSPHRASE, rules } from '../support/purser.js'
import { copyHome } from '../support/rollback.js'
import { invoiceOf } from './invoice.js'
import { MISSING, startLightning } from './nodes.js'
import { PRICE, startSeller } from './seller.js'

const LIMITS = [
  'type: max_per_day, symbol: BTC, amount: 0.001',
  'type: max_unvouched_per_day, symbol: BTC, amount: 0.00000035',
  'type: duplicate_window, seconds: 0',
]

const codeOf = (work) => work.then(JSON.stringify, ({ code }) => code)

async function lightningTests(t) {
  const { owner, payee, relay, connection, stop } = await startLightning()
  const seller = await startSeller(payee)
  t.teardown(() => Promise.all([seller.close(), stop()]), { order: 1 })
  const wallet = await createHome(t, {
    config: { x402: { allowPrivateHosts: [seller.host] } },
    policy: policyFor(LIMITS, [`"${seller.address}"`]),
  })
  await wallet.unlock()
  const pay = (amount, to, more) => wallet.pay(amount, to, { symbol: 'BTC', chain: 'lightning', ...more })
  const spent = async () => (await wallet.limit('max_per_day', 'BTC')).spent
  const fetchPaid = (path = '', more) => wallet.tool('x402_fetch', { url: seller.url + path, ...more })
  const connect = (network, text = connection) =>
    wallet.cli(['lightning', 'connect', '--bitcoin-network', network, '--passphrase-stdin', '--json'], {
      input: `${PASSPHRASE}\n${text}\n`,
    })
  const paidCount = async () => (await payee.received()).length
  /** Loses the wallet's response to the next payment, or the request itself. A payment is the one long request. */
  function losePayment(what) {
    const lost = new Set()
    relay.drops = ({ id, kind, content, tags }) => {
      if (kind === 23194 && content.length > 400) lost.add(id)
      return what === 'request' ? lost.has(id) : lost.size > 0 && kind === 23195 && tags.length > 0
    }
  }

  await t.test('it is off until the owner connects, and no file holds the secret', async (t) => {
    t.is(await codeOf(pay('0.00001', seller.address)), 'unknown_chain')
    t.ok(/has not turned on/.test((await fetchPaid()).note))
    t.is((await connect('testnet')).json.problem.code, 'node_wrong')
    t.is((await connect('regtest')).json.problem, undefined)
    t.is((await wallet.tool('wallet_balance', { chain: 'lightning', symbol: 'BTC' })).balance, '0.05')
    t.is((await wallet.cli(['status', '--json'])).json.unappliedDraft, false)
    const { secret } = parseConnection(connection)
    const files = readdirSync(wallet.home.dir, { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    )
    t.absent(files.some(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(secret)))
    t.ok(/lightning answers/.test((await wallet.cli(['doctor'])).stdout))
  })

  await t.test(
    'an L402 seller is paid once through a kill, within the allowance for strangers',
    async (t) => {
      t.is((await fetchPaid('', { dryRun: true })).quote.action.amount, PRICE)
      const reached = new Promise((resolve) => {
        seller.beforeAnswer = () => new Promise(resolve)
      })
      const first = fetchPaid().catch(() => {})
      await reached
      await wallet.kill()
      await first
      seller.beforeAnswer = undefined
      await wallet.unlock()
      const { body, paid, payment } = await fetchPaid()
      t.alike([body, paid, payment.status, await paidCount()], ['The paid answer', true, 'confirmed', 1])
      t.is((await fetchPaid()).payment.id, payment.id, 'the token is used while the seller takes it')
      seller.tokens.clear()
      t.not((await fetchPaid()).payment.id, payment.id, 'and then another is bought')
      t.is((await fetchPaid('/3')).body, 'The paid answer')
      const asked = await fetchPaid('/4')
      t.alike([asked.payment.status, rules(asked.payment)], ['pending_approval', ['max_unvouched_per_day']])
      await wallet.outcome(await wallet.approve(asked.payment.id).then(() => asked.payment))
      t.is((await fetchPaid('/4')).body, 'The paid answer')
      t.alike([await paidCount(), await spent()], [4, '0.0000004'])
    },
  )

  await t.test("a stranger's invoice is asked about, and paid once", async (t) => {
    const { invoice, hash } = await payee.invoice('0.00001')
    const asked = await pay('0.00001', `LIGHTNING:${invoice.toUpperCase()}`)
    t.alike([asked.status, asked.action.to], ['pending_approval', payee.id])
    await wallet.approve(asked.id)
    const { status, txHash, feePaid } = await wallet.outcome(asked)
    t.alike([status, txHash, feePaid.amount], ['confirmed', hash, '0'])
    t.ok(rules(await pay('0.00001', invoice, { reason: 'Again' })).includes('already_paid'))
    await wallet.seal(policyFor(LIMITS, [`"${seller.address}"`, `{ name: Shop, address: "${payee.id}" }`]))
  })

  for (const lost of ['response', 'request'])
    await t.test(
      `an invoice whose ${lost} is lost stays reserved, and is paid once after a kill`,
      async (t) => {
        const [before, count, { invoice }] = await Promise.all([
          spent(),
          paidCount(),
          payee.invoice('0.00002'),
        ])
        losePayment(lost)
        const proposal = await pay('0.00002', invoice)
        t.alike([proposal.status, proposal.action.toName], ['submitted', 'Shop'])
        if (lost === 'response') await eventually(async () => (await paidCount()) > count)
        const reserved = await spent()
        t.not(reserved, before)
        await wallet.kill()
        relay.drops = undefined
        await wallet.unlock()
        t.is((await wallet.outcome(proposal)).status, 'confirmed')
        t.ok(rules(await pay('0.00002', invoice, { reason: 'Again' })).includes('already_paid'))
        t.alike([await paidCount(), await spent()], [count + 1, reserved])
      },
    )

  await t.test('a Lightning address is paid, and only what was asked', async (t) => {
    t.is((await wallet.outcome(await pay('0.00003', seller.address))).status, 'confirmed')
    seller.markup = 1000n
    t.is(await codeOf(pay('0.00004', seller.address)), 'address_refused')
    t.is(await codeOf(pay('0.00004', seller.address.replace('127.0.0.1', 'localhost'))), 'private_address')
  })

  await t.test('what cannot be paid names its cause, and costs nothing', async (t) => {
    const before = await spent()
    const { invoice } = await payee.invoice('0.00005')
    t.is(await codeOf(pay('0.00006', invoice)), 'invalid_amount')
    t.is(await codeOf(pay('0.00005', invoice.slice(0, -1))), 'invalid_invoice')
    t.is(await codeOf(pay('0.00005', invoiceOf({ prefix: 'lnbc50u' }))), 'wrong_network')
    t.ok(rules(await pay('0.00005', invoiceOf({ prefix: 'lnbcrt50u', time: 1 }))).includes('invoice_expired'))
    t.ok(rules(await pay('0.002', (await payee.invoice('0.002')).invoice)).includes('max_per_day'))
    const twice = [0, 1].map(() => ({ to: invoice, amount: '0.00005', symbol: 'BTC', chain: 'lightning' }))
    t.is(
      (await wallet.tool('propose_batch', { payments: twice, reason: 'A test', confidence: 1 })).status,
      'rejected',
    )

    const unroutable = await pay('0.00005', invoiceOf({ prefix: 'lnbcrt50u' }))
    await wallet.approve(unroutable.id)
    const read = () => wallet.tool('proposal_status', { id: unroutable.id })
    await eventually(async () => /PAYMENT_FAILED/.test((await read()).note))
    t.is((await read()).status, 'submitted', 'a copy of the request could still be paid')
    await wallet.unlock()
    await wallet.asOwner((owner) => replace(owner, unroutable.id, 'cancel'))
    t.is((await wallet.outcome(unroutable)).status, 'failed')

    relay.isDown = true
    await wallet.unlock()
    t.is(await codeOf(pay('0.00005', invoice)), 'chain_unreachable')
    relay.isDown = false
    t.is(await spent(), before)
  })

  await t.test('what its invoice receives enters the books once', async (t) => {
    const { invoice, paymentHash } = (await wallet.cli(['lightning', 'invoice', '0.00007', '--json'])).json
    t.ok(rules(await pay('0.00007', invoice)).includes('own_invoice'))
    await payee.call('lnpay', { invoice })
    const receipts = async () =>
      (await (await wallet.daemon()).wallet('journal', { limit: 1000 })).entries.filter(
        ({ type }) => type === 'transfer.received',
      )
    await eventually(async () => (await receipts()).length > 0)
    t.alike(
      (await receipts()).map(({ data }) => [data.amount, data.txHash]),
      [['0.00007', paymentHash]],
    )
    t.alike(await owner.received(), [paymentHash])
    const books = await wallet.cli(['ledger', 'export', '--money', '--format', 'csv'])
    t.ok(books.stdout.includes(paymentHash))
    t.is(
      await codeOf(wallet.tool('create_invoice', { amount: '1', symbol: 'BTC', chain: 'lightning' })),
      'no_address',
    )
  })

  await t.test('a payment that an older copy of the home lacks is noticed', async (t) => {
    const payShop = async () => pay('0.00001', (await payee.invoice('0.00001')).invoice)
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    t.is((await wallet.outcome(await payShop())).status, 'confirmed')
    await putBack()
    await wallet.unlock()
    t.alike(rules(await payShop()), ['unknown_spends'])
  })

  await t.test('the owner turns it off', async (t) => {
    t.is((await wallet.cli(['lightning', 'disconnect', '--passphrase-stdin'])).code, 0)
    t.is(await codeOf(wallet.tool('lightning_invoice', { amount: '0.00001' })), 'unknown_chain')
    t.absent(readFileSync(wallet.home.config, 'utf8').includes('lightning'))
  })
}

if (MISSING) test.skip(`Lightning (${MISSING})`, () => {})
else test('Lightning', { timeout: 600_000 }, lightningTests)
