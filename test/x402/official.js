// The x402 project's own facilitator, server and client, on a local chain.
import { x402Facilitator } from '@x402/core/facilitator'
import { HTTPFacilitatorClient } from '@x402/core/server'
import { DEFAULT_ASSETS, toFacilitatorEvmSigner } from '@x402/evm'
import { ExactEvmScheme as ClientScheme } from '@x402/evm/exact/client'
import { ExactEvmScheme as FacilitatorScheme } from '@x402/evm/exact/facilitator'
import { ExactEvmScheme as ServerScheme } from '@x402/evm/exact/server'
import { paymentMiddleware, x402ResourceServer } from '@x402/express'
import { wrapFetchWithPayment, x402Client } from '@x402/fetch'
import express from 'express'
import { createWalletClient, http, nonceManager, publicActions } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { coinOf } from '../sandbox/assets.js'
import { DOMAIN, listen } from './support.js'

/** A new account with these funds, as a viem client. */
export async function newSigner(chain, funds) {
  const account = privateKeyToAccount(generatePrivateKey(), { nonceManager })
  await chain.fund(account.address, funds)
  const local = { id: chain.chainId, name: chain.name, rpcUrls: { default: { http: [chain.url] } } }
  // On a chain this cheap, anvil fills in a tip above the fee cap.
  const transport = http(chain.url, { methods: { exclude: ['eth_fillTransaction'] } })
  const options = { account, chain: local, transport, pollingInterval: 10 }
  return createWalletClient(options).extend(publicActions)
}

export async function startFacilitator(t, chain) {
  const client = await newSigner(chain, { [coinOf(chain)]: '10' })
  const signer = toFacilitatorEvmSigner({ ...client, address: client.account.address })
  const facilitator = new x402Facilitator().register(`eip155:${chain.chainId}`, new FacilitatorScheme(signer))
  const app = express().use(express.json())
  app.get('/supported', (_request, response) => response.json(facilitator.getSupported()))
  for (const step of ['verify', 'settle']) {
    app.post(`/${step}`, async ({ body }, response) =>
      response.json(await facilitator[step](body.paymentPayload, body.paymentRequirements)),
    )
  }
  return listen(t, app)
}

/** Sells GET /weather and POST /echo for a cent each: in the package's default asset, or else in USDT. */
export async function startOfficialSeller(t, chain, payTo) {
  const network = `eip155:${chain.chainId}`
  const { url } = await startFacilitator(t, chain)
  const server = new x402ResourceServer(new HTTPFacilitatorClient({ url })).register(
    network,
    new ServerScheme(),
  )
  const price = DEFAULT_ASSETS[network]
    ? '$0.01'
    : { amount: '10000', asset: chain.tokens.USDT, extra: DOMAIN }
  const route = { accepts: { scheme: 'exact', network, payTo, price } }
  const app = express().use(paymentMiddleware({ 'GET /weather': route, 'POST /echo': route }, server))
  app.get('/weather', (_request, response) => response.json({ sky: 'clear' }))
  app.post('/echo', express.json(), (request, response) => response.json(request.body))
  return listen(t, app)
}

/** The official client with its defaults, for every EVM network. */
export async function newOfficialBuyer(chain, funds = { USDC: '10' }) {
  const { account } = await newSigner(chain, funds)
  const client = new x402Client().register('eip155:*', new ClientScheme(account))
  return { address: account.address, client, fetch: wrapFetchWithPayment(fetch, client) }
}
