import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { configFor, eventually, policyWith, startWallet } from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'
import { newOfficialBuyer, startFacilitator } from './official.js'
import { decode, encode, listen, STRANGER, shareClock, startSeller } from './support.js'

const passTrueTime = shareClock()

test('selling', { timeout: 240_000 }, async (t) => {
  const [chain, upstream] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const node = await startProxy(t, chain)
  const service = (path, handle) => ({ price: '0.25', upstream: upstream.route(path, handle) })
  const services = {
    echo: service('/echo', async ({ body, url }, response) => {
      await sleep(50)
      response.end(`${url} ${body}`)
    }),
    broken: service('/broken', (_call, response) => response.writeHead(500).end()),
    gone: service('/gone', (_call, response) => response.destroy()),
    files: { price: '0.25', upstream: `${upstream.url}/files/?plan=basic` },
  }
  upstream.route('/files/a', ({ url }, response) => response.end(url))
  const wallet = await startWallet(t, {
    chains: [node],
    funds: { ETH: '1' },
    policy: policyWith(['type: cooldown_seconds, seconds: 600']),
    config: { x402: { services } },
  })
  const shop = `${(await wallet.status()).url}/x402`
  const buyer = await newOfficialBuyer(chain)
  const earned = () => chain.balanceOf(wallet.address, 'USDC')

  async function sign(name, { client } = buyer, changes = {}) {
    const terms = decode((await fetch(`${shop}/${name}`)).headers.get('payment-required'))
    const payment = await client.createPaymentPayload({
      ...terms,
      accepts: [{ ...terms.accepts[0], ...changes }],
    })
    return { headers: { 'payment-signature': encode(payment) } }
  }
  async function statusOf(name, init) {
    const response = await fetch(`${shop}/${name}`, init)
    await response.arrayBuffer()
    return response.status
  }
  function configure(x402) {
    writeFileSync(wallet.home.config, JSON.stringify(configFor([node], { x402: { services, ...x402 } })))
  }

  await t.test(
    'the official client with its defaults buys from Purser, which settles with its own gas',
    async (t) => {
      const response = await buyer.fetch(`${shop}/echo?q=1`, { method: 'POST', body: 'hello' })
      t.alike([response.status, await response.text()], [200, '/echo?q=1 hello'])
      t.alike([await earned(), await chain.balanceOf(buyer.address, 'USDC')], ['0.25', '9.75'])
      const { transaction } = decode(response.headers.get('payment-response'))
      t.is((await chain.rpc('eth_getTransactionReceipt', transaction)).from, wallet.address.toLowerCase())
      const [{ payment, headers }] = upstream.seen
      t.alike([payment, headers['x-payer']], [undefined, buyer.address])
      t.alike((await wallet.tool('x402_status')).totalEarned, { USDC: '0.25' })
      const arrivals = await eventually(async () => {
        const { entries } = await (await wallet.daemon()).wallet('journal', { limit: 100 })
        const found = entries.filter(
          ({ type, data }) => type === 'transfer.received' && data.symbol === 'USDC',
        )
        return found.length > 0 && found
      })
      t.alike(
        arrivals.map(({ data }) => data.txHash),
        [transaction],
      )
    },
  )

  await t.test('one authorization buys one answer, also when replayed in parallel', async (t) => {
    const [paid, before] = [await sign('echo'), upstream.seen.length]
    const statuses = await Promise.all(Array.from({ length: 20 }, () => statusOf('echo', paid)))
    t.alike(statuses.sort(), [200, ...Array(19).fill(402)])
    t.is(await statusOf('files/a', paid), 402)
    t.alike([upstream.seen.length - before, await earned()], [1, '0.5'])
  })

  await t.test('a failing upstream is not charged for, and a buyer does not learn its address', async (t) => {
    const paid = await sign('broken')
    t.is(await statusOf('broken', paid), 500)
    const gone = await fetch(`${shop}/gone`, paid)
    t.alike([gone.status, (await gone.text()).includes(upstream.host), await earned()], [502, false, '0.5'])
  })

  await t.test(
    'a payment that is short, misdirected, forged or not covered never reaches the upstream',
    async (t) => {
      const before = upstream.seen.length
      const forged = decode((await sign('echo')).headers['payment-signature'])
      forged.payload.authorization.nonce = `0x${'1'.repeat(64)}`
      const poor = await newOfficialBuyer(chain, { USDC: '0.3' })
      for (const init of [
        await sign('echo', buyer, { amount: '249999' }),
        await sign('echo', buyer, { payTo: STRANGER }),
        await sign('echo', buyer, { maxTimeoutSeconds: 30 }),
        { headers: { 'payment-signature': encode(forged) } },
        { headers: { 'x-payment': 'nonsense' } },
      ]) {
        t.is(await statusOf('echo', init), 402)
      }
      const three = [await sign('echo', poor), await sign('echo', poor), await sign('echo', poor)]
      t.alike((await Promise.all(three.map((init) => statusOf('echo', init)))).sort(), [200, 402, 402])
      t.is(upstream.seen.length - before, 1)
    },
  )

  await t.test("a buyer cannot leave the upstream's path or change its query", async (t) => {
    t.is(await (await buyer.fetch(`${shop}/files/a?plan=gold&n=1`)).text(), '/files/a?plan=basic&n=1')
    for (const path of ['files/..%2fecho', 'files/..;/echo', 'echo/more', 'none'])
      t.is(await statusOf(path), 404, path)
    t.is(await statusOf('echo', { method: 'DELETE' }), 405)
  })

  await t.test('a buyer who hangs up while the upstream works is charged', async (t) => {
    const leaving = new AbortController()
    upstream.route('/files/slow', async (_call, response) => {
      leaving.abort()
      await sleep(200)
      response.end()
    })
    await t.exception.all(fetch(`${shop}/files/slow`, { ...(await sign('files')), signal: leaving.signal }))
    await eventually(async () => (await earned()) === '1.25')
  })

  await t.test('a payment that would burn gas is not settled', async (t) => {
    node.intercept = async (calls, forward) =>
      (await forward(calls)).map((answer) =>
        calls.some(({ id, method }) => id === answer.id && method === 'eth_estimateGas')
          ? { ...answer, result: '0x100000' }
          : answer,
      )
    const before = upstream.seen.length
    t.alike([await statusOf('echo', await sign('echo')), upstream.seen.length], [503, before])
    node.intercept = undefined
  })

  await t.test(
    'a buyer with code, which could pass the trial and then revert, gets no work done',
    async (t) => {
      const contract = await newOfficialBuyer(chain)
      await chain.rpc('anvil_setCode', contract.address, '0x00')
      const before = upstream.seen.length
      t.alike([await statusOf('echo', await sign('echo', contract)), upstream.seen.length], [402, before])
    },
  )

  await t.test(
    'no gas is spent on a buyer who takes on code after its trial, or on its repeat',
    async (t) => {
      const turncoat = await newOfficialBuyer(chain)
      upstream.route('/files/code', async (_call, response) => {
        // It answers every call with ERC-1271's yes.
        await chain.rpc('anvil_setCode', turncoat.address, '0x631626ba7e60e01b60005260206000f3')
        response.end()
      })
      const [paid, sent] = [await sign('files', turncoat), await chain.nonceOf(wallet.address)]
      t.alike([await statusOf('files/code', paid), await statusOf('files/code', paid)], [503, 503])
      t.is(await chain.nonceOf(wallet.address), sent)
    },
  )

  await t.test('a buyer who was told that its payment failed is not charged by an approval', async (t) => {
    upstream.route('/files/asked', async (_call, response) => {
      await wallet.seal(
        policyWith([], { rest: 'rules: [{ id: all, match: { server: purser }, action: ask, reason: Why }]' }),
      )
      response.end()
    })
    const before = await earned()
    t.is(await statusOf('files/asked', await sign('files')), 503)
    const { id, status } = (await wallet.tool('audit_log', { limit: 1 })).entries[0].proposal
    t.is(status, 'pending_approval')
    await wallet.approve(id).catch(() => {})
    t.alike([(await wallet.outcome({ id })).status, await earned()], ['rejected', before])
  })

  await t.test('nothing is sold once settling would pass the fee limit', async (t) => {
    await wallet.seal(policyWith(['type: max_fee_per_day, symbol: ETH, amount: 0.000000001']))
    const before = upstream.seen.length
    t.is(await statusOf('echo', await sign('echo')), 503)
    t.is(upstream.seen.length, before)
  })

  await t.test('a facilitator settles once it is sealed, and not before', async (t) => {
    configure({ facilitator: (await startFacilitator(t, chain)).url })
    t.is(await statusOf('echo', await sign('echo')), 503)
    await wallet.seal()
    const sent = await chain.nonceOf(wallet.address)
    t.is((await buyer.fetch(`${shop}/echo`)).status, 200)
    t.alike([await earned(), await chain.nonceOf(wallet.address)], ['1.5', sent])
  })

  const lazy = await listen(t, (_request, response) => response.end('{"isValid":true,"success":false}'))

  await t.test('no answer is given for a payment that the chain does not show', async (t) => {
    configure({ facilitator: lazy.url })
    await wallet.seal()
    t.is(await statusOf('echo', await sign('echo')), 402)
    t.alike((await wallet.tool('x402_status')).totalEarned, { USDC: '1.5' })
  })

  await t.test(
    'a repeat of an unpaid answer does not wait for the chain, also after a restart',
    async (t) => {
      const paid = await sign('echo', buyer, { maxTimeoutSeconds: 3600 })
      t.alike([await statusOf('echo', paid), await statusOf('echo', paid)], [402, 402])
      await wallet.unlock()
      const repeat = async () => (await fetch(`${(await wallet.status()).url}/x402/echo`, paid)).status
      t.is(await repeat(), 503, 'it is no longer known to have failed')
      await passTrueTime(wallet, chain, 4000)
      t.is(await repeat(), 402)
    },
  )
})
