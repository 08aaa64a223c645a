// What Electrum cannot show: wallets that differ from it, relays that hold a request back, and wrong clocks.
import { randomBytes } from 'node:crypto'
import test from 'brittle'
import { act } from '../../app/owner/actions.ts'
import { proveAddresses } from '../../app/owner/addresses.ts'
import { requestInvoice } from '../../app/owner/lightning-invoice.ts'
import { DAY, HOUR, MINUTE } from '../../shared/time.ts'
import { policyFor } from '../support/bitcoin.js'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, eventually, PASSPHRASE, recipient, rules, startWallet } from '../support/purser.js'
import { copyHome } from '../support/rollback.js'
import { startProxy } from '../support/rpc-proxy.js'
import { field, invoiceOf, PAYEE, routeOf } from './invoice.js'
import { PRICE, startSeller } from './seller.js'
import { startStandIn } from './stand-in.js'

const LIMITS = ['type: max_per_day, symbol: BTC, amount: 0.001', 'type: duplicate_window, seconds: 0']
const ON_LIGHTNING = { symbol: 'BTC', chain: 'lightning' }
const ON_ETHEREUM = { type: 'payment', chain: 'ethereum', symbol: 'ETH', amount: '1', to: recipient(0) }
const POLICY = policyFor(LIMITS, [`"${PAYEE}"`])

async function connect(wallet, { connection }) {
  const args = ['lightning', 'connect', '--bitcoin-network', 'regtest', '--passphrase-stdin', '--json']
  return (await wallet.cli(args, { input: `${PASSPHRASE}\n${connection}\n` })).json.problem
}

test('requests are encrypted as the wallet offers, with NIP-44 first', { timeout: 200_000 }, async (t) => {
  const wallet = await createHome(t, { policy: POLICY })
  await wallet.unlock()
  const cases = [
    [{ offers: ['nip44_v2'] }, ['nip44_v2']],
    [{ offers: ['nip04', 'nip44_v2'] }, ['nip44_v2']],
    [{ offers: ['nip04'] }, ['nip04']],
    [{ offers: ['nip04'], announces: false }, ['nip04']],
    [{ offers: ['nip44_v2'], announces: false }, ['nip04', 'nip44_v2']],
  ]
  for (const [options, used] of cases) {
    const standIn = await startStandIn(t, options)
    t.is(await connect(wallet, standIn), undefined)
    const { invoice, hash } = standIn.invoice()
    const { status } = await wallet.outcome(await wallet.pay(PRICE, invoice, ON_LIGHTNING))
    t.alike([status, standIn.paid, [...standIn.used]], ['confirmed', [hash], used], JSON.stringify(options))
  }
})

test("the owner's invoice is proved, and one that the daemon swaps is refused", async (t) => {
  const [standIn, wallet] = await Promise.all([startStandIn(t), startWallet(t)])
  await connect(wallet, standIn)
  const order = { amount: '0.0001', minutes: 60 }
  const invoice = (...more) => wallet.cli(['lightning', 'invoice', order.amount, '--json', ...more])
  t.is((await invoice()).json.verified, false)

  const { addresses } = await proveAddresses(wallet.home, wallet.keys)
  const { wallet: call } = await wallet.daemon()
  const earlier = await call('lightning/signedInvoice', { order, nonce: '00'.repeat(32) })
  const lies = [
    async (...asked) => {
      const { made, signature } = await call(...asked)
      return { made: { ...made, invoice: standIn.invoice().invoice }, signature }
    },
    async (...asked) => ({ ...(await call(...asked)), signature: '0x' }),
    (method, { nonce }) => call(method, { order: { amount: '0.00001' }, nonce }),
    async () => earlier,
  ]
  for (const lie of lies) await t.exception(requestInvoice(lie, addresses, order), /did not make/)

  await wallet.cli(['lock'])
  const { json } = await invoice('--verify', '--passphrase-stdin')
  t.alike(
    [json.invoice, json.amount, json.verified],
    [standIn.made.at(-1), '0.0001', true],
    'also while locked',
  )
})

test('a denied L402 purchase does not come back with a new invoice', async (t) => {
  const standIn = await startStandIn(t)
  const seller = await startSeller(standIn)
  t.teardown(seller.close)
  const config = { x402: { allowPrivateHosts: [seller.host] } }
  const wallet = await createHome(t, { config, policy: policyFor(LIMITS, []) })
  await wallet.unlock()
  await connect(wallet, standIn)
  const buy = async (path = '') => (await wallet.tool('x402_fetch', { url: seller.url + path })).payment
  const { id } = await buy()
  await (await wallet.daemon()).wallet('deny', { id })
  t.is(rules(await buy())[0], 'denied')
  t.is((await buy('/other')).status, 'pending_approval')
  await wallet.seal(POLICY)
  t.alike([(await buy()).status, standIn.paid], ['rejected', []], 'nor once the policy would allow it')
})

test('an L402 purchase that settles as the wallet locks is shown with its payment', async (t) => {
  const [standIn, node] = await Promise.all([startStandIn(t), startProxy(t, await startChain(t))])
  const seller = await startSeller(standIn)
  t.teardown(seller.close)
  const config = { x402: { allowPrivateHosts: [seller.host] } }
  const wallet = await startWallet(t, { chains: [node], config, policy: POLICY })
  await connect(wallet, standIn)
  const buy = (more) => wallet.tool('x402_fetch', { url: seller.url, ...more }).catch((error) => error)
  standIn.withholds = true
  t.ok((await buy({ waitSeconds: 0 })).pending)
  const buying = buy()

  // The lock waits for this proposal, and the invoice is paid meanwhile.
  let isPlanning = false
  node.intercept = (calls) => {
    isPlanning ||= JSON.stringify(calls).includes(recipient(0).slice(2).toLowerCase())
    return new Promise(() => {})
  }
  wallet.pay('1').catch(() => {})
  await eventually(() => isPlanning && standIn.withheld.length > 0)
  const daemon = await wallet.daemon()
  const locking = daemon.wallet('lock', {})
  await daemon.wallet('state', {})
  standIn.withholds = false
  standIn.serve(standIn.withheld[0])
  await locking
  const { code, payment } = await buying
  t.alike([code, standIn.paid.length], [undefined, 1])
  t.ok(['confirmed', 'submitted'].includes(payment?.status), 'a busy machine may lock before it settles')

  node.intercept = undefined
  await wallet.unlock()
  t.alike([(await buy()).body, standIn.paid.length], ['The paid answer', 1])
})

/** The isolate with its clock in the test's hands. By default the wallet also has a chain with blocks. */
async function startShifted(t, offsetMs, start = startWallet, policy = POLICY) {
  const [standIn, home] = await Promise.all([startStandIn(t), start(t)])
  await home.unlock()
  await home.seal(policy)
  await connect(home, standIn)
  await home.stop()
  setClockOffset(home.home, offsetMs)
  const { wallet, owner, kill } = await startIsolate(home)
  t.teardown(kill, { order: -1 })
  const statusOf = async ({ id }) => (await wallet('proposal', { id })).status
  return {
    standIn,
    wallet,
    owner,
    statusOf,
    spent: async () =>
      (await wallet('policyStatus', {})).limits.find(({ type }) => type === 'max_per_day').spent,
    setClocks(machineMs, walletMs = machineMs) {
      setClockOffset(home.home, machineMs)
      standIn.offsetMs = walletMs
    },
    pay(to = standIn.invoice().invoice, amount = PRICE) {
      const request = { type: 'payment', chain: 'lightning', symbol: 'BTC', amount, to }
      return wallet('propose', { agent: 'agent', confidence: 1, request })
    },
    async statusAfterLooks(payment) {
      const enough = standIn.lookups + 3
      await eventually(async () => standIn.lookups > enough || (await statusOf(payment)) !== 'submitted')
      return statusOf(payment)
    },
  }
}

test('a request that a relay holds back counts for as long as it can be paid', async (t) => {
  const { standIn, spent, setClocks, pay, statusAfterLooks } = await startShifted(t, 0)
  standIn.withholds = true
  const late = await pay()
  setClocks(10 * MINUTE)
  t.is(await statusAfterLooks(late), 'submitted', 'past its expiration tag')
  standIn.withholds = false
  standIn.serve(standIn.withheld[0])
  t.is(await statusAfterLooks(late), 'confirmed')

  standIn.withholds = true
  const lost = await pay()
  setClocks(2 * HOUR, 0)
  t.is(await statusAfterLooks(lost), 'submitted', "past its invoice's expiry by this machine's clock alone")
  setClocks(2 * HOUR)
  t.alike([await statusAfterLooks(lost), await spent()], ['failed', PRICE])
})

test('a refusal of the second copy of a request does not release what the first has paid', async (t) => {
  const { standIn, spent, pay, statusOf } = await startShifted(t, 0, createHome)
  standIn.withholds = true
  const payment = await pay()
  const request = await eventually(() => standIn.withheld[0])
  standIn.withholds = false
  standIn.serve(request, { isAnswerLost: true })
  standIn.serve(request)
  await eventually(async () => (await statusOf(payment)) !== 'submitted')
  t.alike([await statusOf(payment), await spent()], ['confirmed', PRICE])
})

test('an error releases nothing while a copy of the request can be paid', { timeout: 120_000 }, async (t) => {
  const { standIn, wallet, owner, spent, setClocks, pay, statusOf, statusAfterLooks } = await startShifted(
    t,
    0,
    createHome,
  )
  const becomes = (payment, status) => eventually(async () => (await statusOf(payment)) === status)
  let satoshis = 0
  async function refused(refusal) {
    // The twin of an open payment would be asked about.
    const { invoice } = standIn.invoiceWith({ prefix: `lnbcrt${++satoshis}0n` })
    const amount = `0.0000000${satoshis}`
    Object.assign(standIn, { withholds: true, withheld: [] })
    const { id } = await pay(invoice, amount)
    const request = await eventually(() => standIn.withheld[0])
    Object.assign(standIn, { withholds: false, refusal })
    standIn.serve(request)
    standIn.refusal = undefined
    await eventually(async () => (await wallet('proposal', { id })).note?.includes(refusal))
    return { id, invoice, amount, deliverAgain: () => standIn.serve(request, { isAnswerLost: true }) }
  }

  const payments = []
  for (const code of ['QUOTA_EXCEEDED', 'PAYMENT_FAILED', 'RESTRICTED']) payments.push(await refused(code))
  setClocks(10 * MINUTE)
  await statusAfterLooks(payments[0])
  for (const payment of payments) {
    t.alike(
      [await statusOf(payment), (await pay(payment.invoice, payment.amount)).id],
      ['submitted', payment.id],
    )
    payment.deliverAgain()
  }
  for (const payment of payments) await becomes(payment, 'confirmed')
  t.is(await spent(), '0.00000006')

  const [cancelled, lapsed] = [await refused('INTERNAL'), await refused('INSUFFICIENT_BALANCE')]
  await act(owner, { type: 'cancel', id: cancelled.id })
  await becomes(cancelled, 'failed')
  setClocks(2 * HOUR)
  await becomes(lapsed, 'failed')
  t.is(await spent(), '0.00000006', "the owner's cancel and the invoice's expiry release it")

  cancelled.deliverAgain()
  await becomes(cancelled, 'confirmed')
  const { frozenReason } = await wallet('state', {})
  t.alike([await spent(), frozenReason.includes(cancelled.id)], ['0.0000001', true], 'paid after all')
})

test('a wallet that only lists its payments, and wrong clocks', { timeout: 120_000 }, async (t) => {
  const { standIn, wallet, owner, spent, setClocks, pay, statusOf } = await startShifted(
    t,
    5 * MINUTE,
    createHome,
  )
  const becomes = (payment, status) => eventually(async () => (await statusOf(payment)) === status)
  async function withheld() {
    Object.assign(standIn, { onlyLists: true, withholds: true, withheld: [] })
    const { id } = await pay()
    const request = await eventually(() => standIn.withheld[0])
    standIn.withholds = false
    return { id, request }
  }

  const unanswered = await withheld()
  standIn.serve(unanswered.request, { isAnswerLost: true })
  setClocks(2 * HOUR + 5 * MINUTE, 2 * HOUR)
  await eventually(async () => (await statusOf(unanswered)) !== 'submitted')
  t.is(await statusOf(unanswered), 'confirmed', "it is sought from the wallet's time")

  setClocks(0)
  const late = await withheld()
  standIn.refusal = 'PAYMENT_FAILED'
  standIn.serve(late.request)
  standIn.refusal = undefined
  await eventually(async () => (await wallet('proposal', { id: late.id })).note?.includes('PAYMENT_FAILED'))
  setClocks(-2 * DAY, 0)
  await act(owner, { type: 'cancel', id: late.id })
  await becomes(late, 'failed')
  setClocks(0)
  const asked = standIn.lookups
  await eventually(() => standIn.lookups > asked + 1)
  standIn.isPending = true
  standIn.serve(late.request, { isAnswerLost: true })
  await becomes(late, 'submitted')
  t.is(await spent(), '0.0000002', 'a released payment that is pending counts again')
  t.ok((await wallet('state', {})).frozenReason.includes(late.id))
})

test('a payment of another amount does not pass for a proposal with its hash', async (t) => {
  const { standIn, wallet, owner, spent, pay, statusOf } = await startShifted(t, 0, createHome)
  const becomes = (payment, status) => eventually(async () => (await statusOf(payment)) === status)
  const { invoice, hash } = standIn.invoiceWith({ prefix: 'lnbcrt' })
  standIn.refusal = 'PAYMENT_FAILED'
  const first = await pay(invoice)
  await eventually(async () => (await wallet('proposal', { id: first.id })).note?.includes(standIn.refusal))
  await act(owner, { type: 'cancel', id: first.id })
  await becomes(first, 'failed')
  t.alike(rules(await pay(invoice, '0.0009')), ['tried_otherwise'])

  const second = await pay(invoice)
  standIn.amounts[hash] = 90_000_000
  standIn.paid.push(hash)
  await becomes(second, 'confirmed')
  const { frozenReason } = await wallet('state', {})
  t.alike([await spent(), frozenReason.includes(second.id)], ['0.0009', true])
})

test("an L402 purchase cannot take the name of another action's payment", async (t) => {
  const { standIn, wallet } = await startShifted(t, 0, createHome)
  const challenge = { token: 'abcd', scheme: 'L402', invoice: standIn.invoice().invoice }
  const call = { url: 'http://127.0.0.1/goods', call: 'ab'.repeat(32), once: 'rgb/utxob:1' }
  const request = { type: 'l402', chain: 'lightning', ...challenge, ...call }
  await t.exception(wallet('propose', { agent: 'agent', request }), /not the name of an L402 purchase/)
})

test('an invoice is refused if a route that it names costs more than is reserved', async (t) => {
  const { standIn, pay } = await startShifted(t, 0, createHome)
  const rulesFor = async (...routes) => rules(await pay(standIn.invoiceWith({ more: routes.flat() }).invoice))
  t.alike(await rulesFor(routeOf([10_001, 0])), ['route_fee'])
  t.alike(await rulesFor(routeOf([0, 500_000], [0, 500_000])), ['route_fee'], 'fees on fees')
  t.alike(await rulesFor(routeOf([2 ** 32 - 1, 0]), routeOf([0, 0])), ['route_fee'], 'beside a cheap one')
  t.alike(await rulesFor(routeOf([10_000, 0]), routeOf([1000, 100], [1000, 100])), [])
})

/** A home that is connected to the first of them. */
async function startTwoWallets(t) {
  const [first, second, home] = await Promise.all([
    startStandIn(t),
    startStandIn(t),
    createHome(t, { policy: POLICY }),
  ])
  await home.unlock()
  await connect(home, first)
  return [first, second, home]
}

test('another account on the same node cannot say that a request failed', async (t) => {
  const [first, second, home] = await startTwoWallets(t)
  first.withholds = true
  const { id } = await home.pay(PRICE, first.invoice().invoice, ON_LIGHTNING)
  await connect(home, second)
  await home.stop()
  setClockOffset(home.home, 2 * HOUR)
  second.offsetMs = 2 * HOUR
  const { wallet, owner, kill } = await startIsolate(home)
  t.teardown(kill, { order: -1 })
  const read = () => wallet('proposal', { id })
  const enough = second.lookups + 3
  await eventually(async () => second.lookups > enough || (await read()).status !== 'submitted')
  const { status, note } = await read()
  t.alike([status, /Another connection/.test(note)], ['submitted', true])
  setClockOffset(home.home, 0)
  second.offsetMs = 0
  await act(owner, { type: 'cancel', id })
  await eventually(async () => (await read()).status === 'failed')
  t.alike(second.paid, [], "the owner's cancel ends it, also before the request has lapsed")
})

test('payments that the journal lacks are asked about until the owner has seen them', async (t) => {
  const [standIn, wallet] = await Promise.all([startStandIn(t), createHome(t, { policy: POLICY })])
  await wallet.unlock()
  await connect(wallet, standIn)
  const pay = (to = standIn.invoice().invoice) => wallet.pay(PRICE, to, ON_LIGHTNING)
  const waiting = await wallet.pay(
    PRICE,
    invoiceOf({ prefix: 'lnbcrt100n', key: randomBytes(32) }),
    ON_LIGHTNING,
  )
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  t.is((await wallet.outcome(await pay())).status, 'confirmed')
  await wallet.unlock()
  t.is((await wallet.outcome(await pay())).status, 'confirmed', 'its own raise no question')

  await putBack()
  t.absent((await wallet.unlock()).frozen)
  const asked = await pay()
  t.alike([rules(asked), standIn.paid.length], [['unknown_spends'], 2])
  await t.exception(wallet.approve(waiting.id), /journal lacks/, 'a card from before is shown again')
  await wallet.approve(asked.id)
  await wallet.unlock()
  t.is((await wallet.outcome(await pay())).status, 'confirmed')
})

test('a clock that is set back while a payment settles refills nothing', async (t) => {
  const { spent, setClocks, pay, statusAfterLooks } = await startShifted(t, -2 * DAY)
  t.is(await statusAfterLooks(await pay()), 'confirmed')
  setClocks(0)
  t.is(await spent(), PRICE)
})

test('nor does it while the chains with blocks are down', async (t) => {
  const node = await startProxy(t, await startChain(t))
  node.intercept = () => 503
  const policy = policyFor([...LIMITS, 'type: max_per_month, symbol: BTC, amount: 0.001'], [`"${PAYEE}"`])
  const start = (t) => createHome(t, { chains: [node] })
  const { wallet, setClocks, pay, statusAfterLooks } = await startShifted(t, -40 * DAY, start, policy)
  t.is(await statusAfterLooks(await pay()), 'confirmed')
  setClocks(0)
  node.intercept = undefined
  await eventually(async () => (await wallet('state', {})).chains.every(({ connected }) => connected))
  await wallet('simulate', { agent: 'agent', request: ON_ETHEREUM })
  const { limits } = await wallet('policyStatus', {})
  const spentOf = (type) => limits.find((limit) => limit.type === type).spent
  t.alike([spentOf('max_per_day'), spentOf('max_per_month')], [PRICE, PRICE])
})

test("without a chain with blocks, the Lightning wallet's clock shows that a day has passed", async (t) => {
  const { wallet, spent, setClocks, pay, statusAfterLooks } = await startShifted(t, 0, createHome)
  t.is(await statusAfterLooks(await pay()), 'confirmed')
  const spentAt = async (...clocks) => {
    setClocks(...clocks)
    await wallet('balances', {})
    return spent()
  }
  t.alike([await spentAt(2 * DAY, 0), await spentAt(2 * DAY)], [PRICE, '0'])
})

test('a payment that the wallet calls paid without a preimage is counted', async (t) => {
  const { standIn, spent, setClocks, pay, statusAfterLooks } = await startShifted(t, 0, createHome)
  t.is(
    await statusAfterLooks(await pay(invoiceOf({ prefix: 'lnbcrt100n' }))),
    'confirmed',
    'listed as settled',
  )

  standIn.paid.push = () => 0
  const unlisted = await pay(invoiceOf({ prefix: 'lnbcrt900u', more: field(6, [1, 28]) }), '0.0009')
  t.is(await statusAfterLooks(unlisted), 'submitted')
  setClocks(4 * MINUTE)
  t.alike([await statusAfterLooks(unlisted), await spent()], ['confirmed', '0.0009001'])

  delete standIn.paid.push
  standIn.isPending = true
  const held = await pay(invoiceOf({ prefix: 'lnbcrt100n' }))
  t.is(await statusAfterLooks(held), 'submitted')
  standIn.paid.pop()
  setClocks(2 * HOUR)
  t.is(await statusAfterLooks(held), 'submitted', 'a success that turned out to be pending proves nothing')
})

test('a success without a preimage is not confirmed while the wallet shows that try as failed', async (t) => {
  const { standIn, wallet, owner, spent, setClocks, pay, statusOf, statusAfterLooks } = await startShifted(
    t,
    0,
    createHome,
  )
  const hash = randomBytes(32)
  const invoice = invoiceOf({ prefix: 'lnbcrt100n', hash, more: field(6, [31, 31, 31, 31]) })
  async function payWithoutProof() {
    Object.assign(standIn, { withholds: true, withheld: [] })
    const payment = await pay(invoice)
    const request = await eventually(() => standIn.withheld[0])
    Object.assign(standIn, { withholds: false, failed: [hash.toString('hex')] })
    standIn.serve(request)
    standIn.paid.pop()
    await eventually(async () => /success/.test((await wallet('proposal', { id: payment.id })).note))
    return payment
  }

  const first = await payWithoutProof()
  setClocks(25 * HOUR)
  t.alike([await statusAfterLooks(first), await spent()], ['submitted', PRICE])
  await act(owner, { type: 'cancel', id: first.id })
  await eventually(async () => (await statusOf(first)) === 'failed')

  const second = await payWithoutProof()
  setClocks(50 * HOUR)
  await eventually(async () => (await statusOf(second)) !== 'submitted')
  t.is(await statusOf(second), 'confirmed', "the failure may be the earlier try's")
})

test('a payment that was seen pending ends only as the wallet shows or the owner says', async (t) => {
  const { standIn, wallet, owner, spent, setClocks, pay, statusOf } = await startShifted(t, 0, createHome)
  const becomes = (payment, status) => eventually(async () => (await statusOf(payment)) === status)
  const cancel = ({ id }) => act(owner, { type: 'cancel', id })
  const [first, second] = [standIn.invoice(), standIn.invoiceWith({ prefix: 'lnbcrt200n' })]
  standIn.withholds = true
  const [forgotten, failed] = [await pay(first.invoice), await pay(second.invoice, '0.0000002')]
  standIn.isPending = true
  standIn.paid.push(first.hash, second.hash)
  const lookups = standIn.lookups
  await eventually(() => standIn.lookups > lookups + 2)
  await t.exception(cancel(forgotten), /neither sped up nor cancelled/)

  Object.assign(standIn, { paid: [], failed: [second.hash] })
  setClocks(2 * HOUR)
  await becomes(failed, 'failed')
  await eventually(async () =>
    /no longer lists it/.test((await wallet('proposal', { id: forgotten.id })).note),
  )
  t.is(await spent(), PRICE)
  await cancel(forgotten)
  await becomes(forgotten, 'failed')
  t.is(await spent(), '0')
})

test('a payment is found behind pages of failed tries, and a list without end proves nothing', async (t) => {
  const { standIn, wallet, setClocks, pay, statusOf } = await startShifted(t, 0, createHome)
  const { invoice, hash } = standIn.invoice()
  standIn.withholds = true
  const payment = await pay(invoice)
  Object.assign(standIn, { paid: [hash], failed: Array(60).fill(hash), pageLength: 1 })
  setClocks(2 * HOUR)
  await eventually(async () => /cannot be read/.test((await wallet('proposal', { id: payment.id })).note))
  standIn.pageLength = 10
  await eventually(async () => (await statusOf(payment)) !== 'submitted')
  t.is(await statusOf(payment), 'confirmed')
})

test('a cancel that the wallet has disproved does not release the payment again', async (t) => {
  const [first, second, home] = await startTwoWallets(t)
  const { invoice, hash } = first.invoice()
  first.refusal = 'INTERNAL'
  const { id } = await home.pay(PRICE, invoice, ON_LIGHTNING)
  const read = () => home.tool('proposal_status', { id })
  await eventually(async () => (await read()).note?.includes('INTERNAL'))
  await home.asOwner((owner) => act(owner, { type: 'cancel', id }))
  await eventually(async () => (await read()).status === 'failed')
  Object.assign(first, { isPending: true, paid: [hash] })
  await eventually(async () => (await read()).status === 'submitted')
  await connect(home, second)
  await eventually(async () => /Another connection|cancelled/.test((await read()).note))
  t.is((await read()).status, 'submitted')
})

test('each payment is compared first, since another copy of the home may have paid', async (t) => {
  const { standIn, pay, statusAfterLooks } = await startShifted(t, 0, createHome)
  t.is(await statusAfterLooks(await pay()), 'confirmed')
  standIn.failsToList = true
  t.alike(rules(await pay()), ['budget_unverified'])
  standIn.failsToList = false
  standIn.paid.push('ab'.repeat(32))
  t.ok(rules(await pay()).includes('unknown_spends'))
  const { invoice, hash } = standIn.invoice()
  Object.assign(standIn, { onlyLists: true, paid: [...standIn.paid, hash] })
  t.ok(rules(await pay(invoice)).includes('already_paid'), 'also where only the list shows it')
})

test('an invoice that the list shows as paid is refused, though the lookup shows a failed try', async (t) => {
  const standIn = await startStandIn(t)
  const wallet = await createHome(t, { policy: POLICY })
  await wallet.unlock()
  await connect(wallet, standIn)
  const { invoice, hash } = standIn.invoice()
  Object.assign(standIn, { failed: [hash], paid: [hash] })
  const other = await wallet.pay(PRICE, standIn.invoice().invoice, ON_LIGHTNING)
  await wallet.approve(other.id)
  await wallet.outcome(other)

  standIn.withholds = true
  const again = () => wallet.pay(PRICE, invoice, ON_LIGHTNING)
  t.alike(rules(await again()), ['already_paid'])
  Object.assign(standIn, { paid: [], failed: [] })
  t.alike(rules(await again()), ['already_paid'], 'also once it has left the list')
  Object.assign(standIn, { failed: [hash] })
  t.is((await again()).status, 'submitted', 'but not once the list shows that every try has failed')
})

test('a second try whose answer is lost is found in the list, though the lookup shows the first', async (t) => {
  const { standIn, pay, statusAfterLooks } = await startShifted(t, 0, createHome)
  const { invoice, hash } = standIn.invoice()
  Object.assign(standIn, { withholds: true, failed: [hash] })
  const payment = await pay(invoice)
  const request = await eventually(() => standIn.withheld[0])
  standIn.withholds = false
  standIn.serve(request, { isAnswerLost: true })
  t.is(await statusAfterLooks(payment), 'confirmed')
})

test('one late payment confirms one of two cancelled tries', async (t) => {
  const { standIn, wallet, owner, pay, statusOf } = await startShifted(t, 0, createHome)
  const { invoice } = standIn.invoice()
  async function tryAndCancel() {
    Object.assign(standIn, { withholds: true, withheld: [] })
    const payment = await pay(invoice)
    const request = await eventually(() => standIn.withheld[0])
    Object.assign(standIn, { withholds: false, refusal: 'INTERNAL' })
    standIn.serve(request)
    standIn.refusal = undefined
    await eventually(async () => (await wallet('proposal', { id: payment.id })).note?.includes('INTERNAL'))
    await act(owner, { type: 'cancel', id: payment.id })
    await eventually(async () => (await statusOf(payment)) === 'failed')
    return { ...payment, request }
  }
  const tries = [await tryAndCancel(), await tryAndCancel()]
  standIn.serve(tries[1].request, { isAnswerLost: true })
  const statuses = async () => (await Promise.all(tries.map(statusOf))).sort()
  await eventually(async () => (await statuses()).includes('confirmed'))
  const lookups = standIn.lookups
  await eventually(() => standIn.lookups > lookups)
  t.alike(await statuses(), ['confirmed', 'failed'])
})

test('a clock set forward refills no month while no block is seen', { timeout: 120_000 }, async (t) => {
  const [standIn, node] = await Promise.all([startStandIn(t), startProxy(t, await startChain(t))])
  const policy = policyFor(['type: max_per_month, symbol: BTC, amount: 0.001'], [`"${PAYEE}"`])
  const home = await startWallet(t, { chains: [node], policy })
  await connect(home, standIn)
  await home.stop()

  /** Unlocks with the clock so far ahead, and returns the rules that stop the payment. */
  async function unlockAndPay(offsetMs, amount) {
    setClockOffset(home.home, offsetMs)
    standIn.offsetMs = offsetMs
    const { wallet, kill } = await startIsolate(home)
    try {
      const time = Math.floor((Date.now() + offsetMs) / 1000)
      const { invoice } = standIn.invoiceWith({ prefix: 'lnbcrt', time })
      const request = { type: 'payment', amount, to: invoice, ...ON_LIGHTNING }
      const proposal = await wallet('propose', { agent: 'agent', confidence: 1, request })
      await eventually(async () => (await wallet('proposal', { id: proposal.id })).status !== 'submitted')
      return rules(proposal)
    } finally {
      await kill()
    }
  }

  t.alike(await unlockAndPay(0, '0.0009'), [])
  t.alike(await unlockAndPay(32 * DAY, '0.00001'), [])
  node.intercept = () => 503
  t.alike(await unlockAndPay(32 * DAY, '0.0008'), ['max_per_month'])
})
