// A web server that is paid through a Lightning node: an L402 resource and a Lightning address.
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { inBtc } from '../../wallet/families/lightning/bolt11.ts'

export const PRICE = '0.0000001'

/** `tokens` has the payment hash of each token. `beforeAnswer` is awaited before a paid answer is sent. */
export async function startSeller(node) {
  const tokens = new Map()

  async function sell({ headers }, response) {
    const [, token, preimage = ''] = /^L402 (\S+):([0-9a-f]{64})$/.exec(headers.authorization) ?? []
    if (tokens.get(token) === createHash('sha256').update(preimage, 'hex').digest('hex')) {
      await seller.beforeAnswer?.()
      return response.end('The paid answer')
    }
    const { invoice, hash } = await node.invoice(PRICE)
    const macaroon = randomBytes(60).toString('base64')
    tokens.set(macaroon, hash)
    response.writeHead(402, { 'www-authenticate': `L402 macaroon="${macaroon}", invoice="${invoice}"` }).end()
  }

  async function serve(request, response) {
    const { pathname, searchParams } = new URL(request.url, origin)
    const json = (value) => response.end(JSON.stringify(value))
    if (pathname === '/.well-known/lnurlp/payee')
      return json({
        tag: 'payRequest',
        callback: `${origin}/invoice`,
        minSendable: 1000,
        maxSendable: 1e9,
        metadata: '[]',
      })
    if (pathname === '/invoice')
      return json({
        pr: (await node.invoice(inBtc(BigInt(searchParams.get('amount')) + seller.markup))).invoice,
      })
    return pathname.startsWith('/paid') ? sell(request, response) : response.writeHead(404).end()
  }

  const server = createServer((request, response) => serve(request, response).catch(() => response.destroy()))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const host = `127.0.0.1:${server.address().port}`
  const origin = `http://${host}`
  const seller = {
    host,
    tokens,
    url: `${origin}/paid`,
    address: `payee@${host}`,
    /** With a number of millisatoshis added, this gives an invoice. */
    invoices: `${origin}/invoice?amount=`,
    /** Millisatoshis that the address adds to what is asked of it. */
    markup: 0n,
    beforeAnswer: undefined,
    close: () => server.close().closeAllConnections(),
  }
  return seller
}
