// A Lightning address gives a new invoice each time, so nothing but the card stops a second payment.
import test from 'brittle'
import { cardFor, messageWith, startTelegram } from '../phone/relays.js'
import { bitcoinSuite, policyFor, startBitcoinWallet } from '../support/bitcoin.js'
import { createHome, PASSPHRASE, recipient, rules, startWallet } from '../support/purser.js'
import { copyHome } from '../support/rollback.js'
import { PRICE, startSeller } from './seller.js'
import { startStandIn } from './stand-in.js'

const LIMITS = ['type: max_per_day, symbol: BTC, amount: 0.001', 'type: duplicate_window, seconds: 0']

const connect = (wallet, { connection }) =>
  wallet.cli(['lightning', 'connect', '--bitcoin-network', 'regtest', '--passphrase-stdin'], {
    input: `${PASSPHRASE}\n${connection}\n`,
  })

/** A card is approved and paid, and then a copy of the home in which it still waits is put back. */
async function reviveCard(t, paidByHand) {
  const standIn = await startStandIn(t)
  const seller = await startSeller(standIn)
  t.teardown(seller.close)
  const config = { x402: { allowPrivateHosts: [seller.host] } }
  const wallet = await createHome(t, { config, policy: policyFor(LIMITS, []) })
  standIn.paid.push(...paidByHand)
  await wallet.unlock()
  await connect(wallet, standIn)
  const card = await wallet.pay(PRICE, seller.address, { symbol: 'BTC', chain: 'lightning' })
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  await wallet.approve(card.id)
  t.is((await wallet.outcome(card)).status, 'confirmed')
  await putBack()
  return { standIn, wallet, card }
}

test('a card that names an unknown payment is shown again once there is another', async (t) => {
  const { standIn, wallet, card } = await reviveCard(t, ['ab'.repeat(32)])
  t.ok(rules(card).includes('unknown_spends'))
  await wallet.unlock()
  await t.exception(wallet.approve(card.id), /2 or more payments/)
  t.is(standIn.paid.length, 2)
  await wallet.approve(card.id)
  t.is((await wallet.outcome(card)).status, 'confirmed', 'the owner who has seen it may still pay')
})

test('a card is shown again if the Lightning wallet does not list its payments', async (t) => {
  const { standIn, wallet, card } = await reviveCard(t, [])
  standIn.failsToList = true
  await wallet.unlock()
  await t.exception(wallet.approve(card.id), /not been compared/)
  t.is(standIn.paid.length, 1)
  await wallet.approve(card.id)
  t.is((await wallet.outcome(card)).status, 'confirmed', 'the owner who has seen it may still pay')
})

test('a lost payment is asked about until it is approved, also once the wallet no longer lists it', async (t) => {
  const { standIn, wallet, card } = await reviveCard(t, [])
  await wallet.unlock()
  standIn.paid.length = 0
  await wallet.unlock()
  await t.exception(wallet.approve(card.id), /journal lacks/)
})

test('a Lightning wallet that cannot be compared keeps no phone from answering', async (t) => {
  const [standIn, phone, wallet] = await Promise.all([startStandIn(t), startTelegram(t), startWallet(t)])
  await connect(wallet, standIn)
  await phone.add(wallet, '--up-to', '50')
  await wallet.stop()
  standIn.failsToList = true
  await wallet.unlock()
  const bill = await wallet.pay('1', recipient(9))
  await phone.tap((await cardFor(phone, bill)).buttons.Approve)
  await messageWith(phone, ['\nConfirmed: ', bill.id])
  t.is((await wallet.outcome(bill)).status, 'confirmed')
})

/** A wallet that may pay a Lightning address unasked, and a copy of its home from before any payment. */
async function startPayer(t) {
  const standIn = await startStandIn(t)
  const invoice = (btc) => standIn.invoiceWith({ prefix: `lnbcrt${Math.round(btc * 1e9)}n` })
  const seller = await startSeller({ invoice })
  t.teardown(seller.close)
  const config = { x402: { allowPrivateHosts: [seller.host] } }
  const wallet = await createHome(t, { config, policy: policyFor(LIMITS, [`"${seller.address}"`]) })
  const pay = (amount, idempotencyKey) =>
    wallet.pay(amount, seller.address, { symbol: 'BTC', chain: 'lightning', idempotencyKey })
  await wallet.unlock()
  await connect(wallet, standIn)
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  return { standIn, wallet, pay, putBack }
}

test('a lost payment to an address is not made again once the owner has approved another', async (t) => {
  const { standIn, wallet, pay, putBack } = await startPayer(t)
  await wallet.outcome(await pay('0.00001', 'rent'))
  await wallet.outcome(await pay('0.00002', 'later'))
  const [lost] = standIn.paid
  await putBack()
  standIn.pageLength = 1
  await wallet.unlock()
  const other = await pay('0.00003', 'other')
  t.alike(rules(other), ['unknown_spends'])
  await wallet.approve(other.id)
  await wallet.outcome(other)

  await wallet.unlock()
  const retry = await pay('0.00001', 'rent')
  t.alike([rules(retry), standIn.paid.length], [['lost_spend'], 3])
  t.ok(retry.violations[0]?.message.includes(lost))
  await wallet.approve(retry.id)
  await wallet.outcome(retry)
  t.alike(rules(await pay('0.00001', 'next')), [], 'it is asked about until the owner approves one')
})

test('a lost payment is found behind one that was approved while the list could not be read', async (t) => {
  const { standIn, wallet, pay, putBack } = await startPayer(t)
  await wallet.outcome(await pay('0.0009', 'rent'))
  await putBack()
  Object.assign(standIn, { pageLength: 1, failsToList: true })
  await wallet.unlock()
  const other = await pay('0.00003', 'other')
  t.alike(rules(other), ['budget_unverified'])
  await wallet.approve(other.id)
  await wallet.outcome(other)
  standIn.failsToList = false
  const retry = await pay('0.0009', 'rent')
  t.alike([rules(retry).sort(), standIn.paid.length], [['lost_spend', 'unknown_spends'], 2])
})

await bitcoinSuite('a limit that Bitcoin shares with Lightning', (node, it) =>
  it('is in doubt while the list cannot be read, also if the journal never used Lightning', async (t) => {
    const [standIn, payee] = await Promise.all([startStandIn(t), node.newAddress()])
    const wallet = await startBitcoinWallet(t, node, { limits: LIMITS, payees: [payee] })
    await connect(wallet, standIn)
    // An older copy of the home lacks this payment.
    await wallet.stop()
    Object.assign(standIn, { paid: ['ab'.repeat(32)], failsToList: true })
    await wallet.unlock()
    t.alike(rules(await wallet.pay('0.0009')), ['budget_unverified'])
  }),
)
