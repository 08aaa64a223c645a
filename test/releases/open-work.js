// What the maker of a home with open work and the test that finishes it must agree on.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { startChain } from '../support/chain.js'
import { eventually } from '../support/purser.js'
import { askFor, decode, offerOn } from '../x402/support.js'

// The home has sealed both addresses, so they cannot be picked anew. Both are below the ephemeral ports.
const NODE_PORT = '24545'
export const SELLER = '127.0.0.1:24021'
export const GOODS = `http://${SELLER}/report`

/** Where another run of the suite has the port, this waits for it. */
const onceFree = (start) => eventually(() => start().catch(() => undefined), 120_000)

/** `deliver` answers the paid request for GOODS. */
export async function startWorld(t, time, deliver) {
  const server = createServer(({ headers }, response) => {
    const payment = headers['payment-signature']
    if (payment) deliver(decode(payment), response)
    else askFor(response, offerOn(chain, { maxTimeoutSeconds: 600 }))
  })
  const [host, port] = SELLER.split(':')
  await onceFree(() => once(server.listen(Number(port), host), 'listening'))
  t.teardown(() => server.close().closeAllConnections())
  const anvilArgs = ['--port', NODE_PORT, '--timestamp', String(Math.floor(time / 1000))]
  const chain = await onceFree(() => startChain(t, 'plasma', { anvilArgs }))
  return chain
}
