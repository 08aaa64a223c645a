import { randomBytes } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { Interface } from 'ethers/abi'
import mutexify from 'mutexify/promise.js'
import { messageOf } from '../../shared/errors.ts'
import { checksummed } from '../../shared/families/evm/address.ts'
import { listenAt, sendJson } from '../daemon/web.ts'
import { askForPayment, type Listing, type Payment, paymentIn, setReceipt } from '../features/x402/listing.ts'
import { impersonate, transact } from './operator.ts'
import type { Part } from './sandbox.ts'

const GOODS = new Map([
  ['/weather', { units: '10000', answer: { city: 'Lisbon', sky: 'clear', celsius: 21 } }],
  // Above the everyday policy's allowance for strangers, so the owner is asked.
  ['/report', { units: '8000000', answer: { title: 'A made-up market report', outlook: 'mixed' } }],
])

const token = new Interface([
  'function transferWithAuthorization(address, address, uint256, uint256, uint256, bytes32, bytes)',
])

/** An x402 seller on the local Plasma, which settles for itself. */
export const seller: Part = async ({ chains }) => {
  const chain = chains.find(({ name }) => name === 'plasma')
  const usdt = chain?.tokens.USDT
  if (!chain || !usdt) return undefined
  const payTo = checksummed(`0x${randomBytes(20).toString('hex')}`)
  const price = { chain: chain.name, chainId: chain.chainId, token: usdt, payTo }
  // The node picks the nonces, and would give two transactions at once the same.
  const lock = mutexify()
  await impersonate(chain, payTo)

  const settle = async ({ transfer }: Payment, units: string): Promise<string> => {
    const { from, to, value, validAfter, validBefore, nonce } = transfer.authorization
    if (to !== payTo.toLowerCase() || value !== units) throw new Error('The payment is not on these terms.')
    const fields = [from, to, value, validAfter, validBefore, nonce, transfer.signature]
    const data = token.encodeFunctionData('transferWithAuthorization', fields)
    const release = await lock()
    return (await transact(chain, { from: payTo, to: usdt, data }).finally(release)).transactionHash
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?', 1)
    const good = GOODS.get(path)
    if (!good) return sendJson(response, 404, { paths: [...GOODS.keys()] })
    const prices = [{ ...price, units: good.units, domain: { name: 'USDT0', version: '1' } }]
    const listing: Listing = {
      url: `http://${host}${path}`,
      description: 'Sandbox data',
      method: 'GET',
      prices,
    }
    try {
      const payment = paymentIn(request.headers, listing)
      if (!payment) return askForPayment(response, listing)
      setReceipt(response, payment, await settle(payment, good.units))
      sendJson(response, 200, good.answer)
    } catch (error) {
      askForPayment(response, listing, messageOf(error))
    }
  }

  const server = createServer(serve)
  const host = `127.0.0.1:${await listenAt(server, 0)}`

  return {
    configure({ config }) {
      config.x402 = { allowPrivateHosts: [host] }
    },
    describe(description) {
      description.x402 = { url: `http://${host}/weather`, payTo }
    },
    stop: () => server.close().closeAllConnections(),
  }
}
