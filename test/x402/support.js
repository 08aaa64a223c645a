import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { Interface } from 'ethers'
import mutexify from 'mutexify/promise.js'
import { transact } from '../../app/sandbox/operator.ts'
import { dollarOf } from '../sandbox/assets.js'
import { setClockOffset } from '../support/isolate.js'
import { policyWith, recipient, startWallet } from '../support/purser.js'

export const DOMAIN = { name: 'USDT0', version: '1' }
/** A seller whom `policyWith` does not vouch for. */
export const STRANGER = recipient(50)

export const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64')
export const decode = (header) => JSON.parse(Buffer.from(header, 'base64'))

export async function listen(t, handler) {
  const server = createServer(handler)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const host = `127.0.0.1:${server.address().port}`
  return { host, url: `http://${host}` }
}

export const offerOn = (chain, more) => ({
  scheme: 'exact',
  network: `eip155:${chain.chainId}`,
  amount: '10000',
  asset: chain.tokens[dollarOf(chain)],
  payTo: STRANGER,
  maxTimeoutSeconds: 60,
  extra: chain.tokens.USDT ? DOMAIN : { name: 'USD Coin', version: '2' },
  ...more,
})

export function askFor(response, ...accepts) {
  response.writeHead(402, { 'payment-required': encode({ x402Version: 2, accepts }) }).end()
}

/** A server whose routes each test adds. `seen` has every request, with its body and any payment. */
export async function startSeller(t) {
  const routes = new Map()
  const seen = []
  const server = await listen(t, async (request, response) => {
    const { method, headers, url } = request
    const header = headers['payment-signature'] ?? headers['x-payment']
    const [path] = url.split('?')
    const call = {
      url,
      path,
      method,
      headers,
      body: await buffer(request),
      payment: header && decode(header),
    }
    seen.push(call)
    await routes.get(path)(call, response)
  })
  function route(path, handle) {
    routes.set(path, handle)
    return server.url + path
  }
  return {
    ...server,
    seen,
    route,
    /** A route that asks for these offers, and leaves the paid request to `deliver`. */
    sell: (path, offers, deliver = (_call, response) => response.end('goods')) =>
      route(path, (call, response) => (call.payment ? deliver(call, response) : askFor(response, ...offers))),
    payments: (path) => seen.flatMap((call) => (call.path === path && call.payment) || []),
  }
}

const token = new Interface([
  'function transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,bytes)',
])

const lock = mutexify()

/** Sends a payment to the chain, as a facilitator would. The node picks nonces, so they go one at a time. */
export async function settle(chain, { payload: { authorization, signature } }, symbol = dollarOf(chain)) {
  const { from, to, value, validAfter, validBefore, nonce } = authorization
  const data = token.encodeFunctionData('transferWithAuthorization', [
    from,
    to,
    value,
    validAfter,
    validBefore,
    nonce,
    signature,
  ])
  const release = await lock()
  return transact(chain, { to: chain.tokens[symbol], data }).finally(release)
}

export async function passTime(chain, seconds) {
  await chain.rpc('evm_increaseTime', seconds)
  await chain.rpc('evm_mine')
}

/** Has this file's daemons take their clock from the test. Returns what moves it on with a chain's. */
export function shareClock() {
  process.env.NODE_OPTIONS = `--import ${new URL('../support/shifted-machine.js', import.meta.url)}`
  let passed = 0
  return async ({ home }, chain, seconds) => {
    passed += seconds
    setClockOffset(home, passed * 1000)
    await passTime(chain, seconds)
  }
}

export const policyAllowing = (forStrangers, symbol = 'USDT') =>
  policyWith([
    `type: max_per_day, symbol: ${symbol}, amount: 100`,
    `type: max_unvouched_per_day, symbol: ${symbol}, amount: ${forStrangers}`,
  ])

/** A wallet with 10 dollars and no gas on each chain, that may fetch from these servers. */
export async function startBuyer(t, chains, servers, { allowance = 5, config, ...options } = {}) {
  const wallet = await startWallet(t, {
    chains,
    funds: { [dollarOf(chains[0])]: '10' },
    policy: policyAllowing(allowance, dollarOf(chains[0])),
    config: { ...config, x402: { ...config?.x402, allowPrivateHosts: servers.map(({ host }) => host) } },
    ...options,
  })
  return { ...wallet, fetch: (url, more) => wallet.tool('x402_fetch', { url, ...more }) }
}

/** The error that a promise fails with. */
export const failure = (promise) =>
  promise.then(
    (result) => ({ code: `no error: ${JSON.stringify(result)}` }),
    (error) => error,
  )
