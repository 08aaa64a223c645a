import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { eventually, startWallet } from '../support/purser.js'
import { newOfficialBuyer } from './official.js'
import { decode, encode, failure, passTime, startBuyer, startSeller } from './support.js'

test('selling while no block comes', { timeout: 400_000 }, async (t) => {
  const [chain, upstream] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const echo = upstream.route('/echo', ({ url }, response) => response.end(url))
  const wallet = await startWallet(t, {
    chains: [chain],
    funds: { ETH: '1' },
    config: { x402: { services: { echo: { price: '0.25', upstream: echo } } } },
  })
  const buyer = await newOfficialBuyer(chain)
  const answers = join(wallet.home.dir, 'x402-answers')
  const urlOf = async (query) => `${(await wallet.status()).url}/x402/echo?q=${query}`
  const runsOf = (query) => upstream.seen.filter(({ url }) => url === `/echo?q=${query}`).length
  const balance = () => chain.balanceOf(buyer.address, 'USDC')
  const earned = async () => (await wallet.tool('x402_status')).totalEarned.USDC

  async function sign() {
    const terms = decode((await fetch(await urlOf(''))).headers.get('payment-required'))
    return { 'payment-signature': encode(await buyer.client.createPaymentPayload(terms)) }
  }
  async function ask(query, headers, signal) {
    const response = await fetch(await urlOf(query), { headers, signal })
    return { status: response.status, body: await response.text() }
  }
  function inVersion1(paid) {
    const { payload } = decode(paid['payment-signature'])
    return { 'x-payment': encode({ x402Version: 1, scheme: 'exact', network: 'base', payload }) }
  }
  /** Stops the mining, starts a purchase, and resolves once its settlement waits for a block. */
  async function stall(purchase) {
    await chain.rpc('evm_setAutomine', false)
    const outcome = purchase()
    await eventually(async () => Number((await chain.rpc('txpool_status')).pending) > 0)
    return { outcome }
  }
  async function mine() {
    await chain.rpc('evm_mine')
    await chain.rpc('evm_setAutomine', true)
  }

  await t.test(
    'a start removes expired answers and torn writes, and makes no store before a sale',
    async (t) => {
      t.absent(existsSync(answers))
      mkdirSync(answers)
      for (const end of ['1', `${Date.now() * 2}.12345`])
        writeFileSync(join(answers, `${'a'.repeat(64)}-${end}`), '')
      await wallet.unlock()
      await eventually(() => readdirSync(answers).length === 0)
    },
  )

  await t.test('the official client gets its answer when settling takes over 30 s', async (t) => {
    const { outcome } = await stall(async () => buyer.fetch(await urlOf('slow')))
    await sleep(32_000)
    await mine()
    const response = await outcome
    t.alike([response.status, await response.text()], [200, '/echo?q=slow'])
    t.alike([await balance(), runsOf('slow')], ['9.75', 1])
    await eventually(() => readdirSync(answers).length === 0)
  })

  await t.test('a buyer who gave up gets its answer by a repeat, once, and nobody else does', async (t) => {
    const [paid, leaving] = [await sign(), new AbortController()]
    const { outcome } = await stall(() => failure(ask('left', paid, leaving.signal)))
    t.is((await ask('left', paid)).status, 402, 'a replay while the buyer waits')
    leaving.abort()
    await outcome
    t.is((await ask('other', paid)).status, 402, 'another request, before the block')
    await mine()
    await eventually(async () => (await earned()) === '0.5')
    t.is((await ask('other', paid)).status, 402, 'another request, after it')
    // All that the chain shows of the payment, with terms that anyone can ask for.
    const { payload } = decode(paid['payment-signature'])
    const fresh = decode((await sign())['payment-signature'])
    for (const copy of [
      { 'payment-signature': encode({ ...fresh, payload }) },
      { 'payment-signature': encode({ ...fresh, payload, accepted: { ...fresh.accepted, extra: {} } }) },
      inVersion1(paid),
    ])
      t.is((await ask('left', copy)).status, 402, "an onlooker at the buyer's address")

    const moved = { ...paid, 'x-forwarded-for': '192.0.2.1' }
    const repeats = await Promise.all(Array.from({ length: 10 }, () => ask('left', moved)))
    t.alike(
      repeats.filter(({ status }) => status !== 402),
      [{ status: 200, body: '/echo?q=left' }],
    )
    t.is((await ask('left', paid)).status, 402)
    t.alike([await balance(), await earned(), runsOf('left'), runsOf('other')], ['9.5', '0.5', 1, 0])
  })

  await t.test('an answer outlives a crash of the seller', async (t) => {
    const paid = await sign()
    const { outcome } = await stall(() => failure(ask('crash', paid)))
    await wallet.kill()
    await outcome
    await wallet.unlock()
    t.is((await ask('other', paid)).status, 402, 'the unmined authorization buys nothing else')
    await mine()
    t.alike(await ask('crash', paid), { status: 200, body: '/echo?q=crash' })
    t.alike([await balance(), await earned(), runsOf('crash'), runsOf('other')], ['9.25', '0.75', 1, 0])
  })

  await t.test('a buyer is not charged for an answer that cannot be kept', async (t) => {
    await eventually(() => readdirSync(answers).length === 0)
    rmSync(answers, { recursive: true })
    writeFileSync(answers, '')
    t.alike([(await ask('unkept', await sign())).status, await balance()], [503, '9.25'])
    rmSync(answers)
    mkdirSync(answers)
  })

  await t.test(
    'a buyer whose payment is undecided at a lock is told to repeat it, not to pay again',
    async (t) => {
      const paid = await sign()
      const { outcome } = await stall(() => ask('lock', paid))
      await wallet.cli(['lock'])
      const { status, body } = await outcome
      t.alike([status, JSON.parse(body).error.code], [503, 'settlement_pending'])
      await mine()
      await wallet.unlock()
      t.alike(await ask('lock', paid), { status: 200, body: '/echo?q=lock' })
      t.alike([await balance(), runsOf('lock')], ['9', 1])
    },
  )

  await t.test('Purser as the buyer gets the answer that it paid for, and pays once', async (t) => {
    const url = await urlOf('purser')
    const agent = await startBuyer(t, [chain], [new URL(url)])
    const { outcome } = await stall(() => failure(agent.fetch(url)))
    await agent.kill()
    await outcome
    await mine()
    await agent.unlock()
    const undelivered = async () => (await agent.tool('x402_status')).paidNotDelivered
    const { id } = await eventually(async () => (await undelivered())[0])
    await agent.unlock()

    const { body, paid, payment } = await agent.fetch(url)
    t.alike([body, paid, payment.id, runsOf('purser')], ['/echo?q=purser', true, id, 1])
    await eventually(async () => (await undelivered()).length === 0)
    t.absent(/not delivered/.test((await agent.outcome(payment)).note))
    t.alike(
      [await chain.balanceOf(agent.address, 'USDC'), (await agent.limit('max_per_day', 'USDC')).spent],
      ['9.75', '0.25'],
    )
    t.not((await agent.fetch(url)).payment.id, id, 'the next call is a new purchase')
  })

  await t.test('a buyer of version 1, which echoes nothing, never loses its answer to another', async (t) => {
    const [paid, leaving] = [inVersion1(await sign()), new AbortController()]
    const { outcome } = await stall(() => failure(ask('old', paid, leaving.signal)))
    t.is((await ask('old', paid)).status, 503, 'a copy is told to wait, and not to pay again')
    leaving.abort()
    await outcome
    await mine()
    t.is((await ask('old', { ...paid, 'x-forwarded-for': '192.0.2.2' })).status, 402, 'from another address')
    await eventually(async () => (await ask('old', paid)).status === 200)
    await eventually(async () => (await ask('old', paid)).status === 200)
    t.alike([await balance(), runsOf('old')], ['8.75', 1])
  })

  await t.test('a payment that expires unmined gets 402 and costs nothing', async (t) => {
    const paid = await sign()
    const { outcome } = await stall(() => ask('expired', paid))
    await passTime(chain, 200)
    await mine()
    t.alike([(await outcome).status, await balance()], [402, '8.75'])
  })
})
