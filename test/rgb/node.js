// A stand-in for rgb-lightning-node, written from its openapi.yaml. An invoice here is the JSON that it decodes to.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'

export const TOKEN = 'a-biscuit-for-tests'

export async function startRgbNode(t) {
  const assets = []
  const transfers = []
  const balanceOf = (settled) => ({
    settled,
    future: settled,
    spendable: settled,
    offchain_outbound: 0,
    offchain_inbound: 0,
  })
  const assetOf = (id) => assets.find(({ asset_id }) => asset_id === id)

  const routes = {
    networkinfo: () => ({ network: 'Regtest', height: node.height }),
    btcbalance: () => ({ vanilla: balanceOf(50_000), colored: balanceOf(0) }),
    estimatefee: () => ({ fee_rate: 1.5 }),
    decodergbinvoice: ({ invoice }) => JSON.parse(invoice),
    listassets: () => ({ nia: assets, uda: [], cfa: [], ifa: [] }),
    assetbalance: ({ asset_id }) => assetOf(asset_id).balance,
    assetmetadata: ({ asset_id }) => assetOf(asset_id),
    listtransactions: () => ({ transactions: transfers.map(({ txid }) => ({ txid, fee: 310 })) }),
    listtransfers: ({ asset_filter }) => ({
      transfers: transfers.filter(({ asset }) => asset === asset_filter.value),
    }),
    refreshtransfers() {
      for (const transfer of transfers)
        if (transfer.status === 'WaitingCounterparty') transfer.status = node.fate
      return { transfers: {} }
    },
    failtransfers() {
      const expired = transfers.filter(
        ({ status, expiration_timestamp }) =>
          status === 'WaitingCounterparty' && expiration_timestamp < Date.now() / 1000,
      )
      for (const transfer of expired) transfer.status = 'Failed'
      return { transfers_changed: expired.length > 0 }
    },
    issueassetnia({ amounts: [issued_supply], ...named }) {
      assets.push({
        asset_id: `rgb:asset-${assets.length}`,
        ...named,
        issued_supply,
        balance: balanceOf(issued_supply),
      })
      return { asset: assets.at(-1) }
    },
    sendrgb({ recipient_map, expiration_timestamp }) {
      if (node.refusal) throw new Error(node.refusal)
      const [[asset, [{ recipient_id, assignment }]]] = Object.entries(recipient_map)
      const txid = `${transfers.length}`.padStart(64, 'a')
      transfers.push({
        idx: transfers.length,
        created_at: Math.floor(Date.now() / 1000),
        updated_at: Math.floor(Date.now() / 1000),
        assignments: [],
        kind: 'Send',
        status: 'WaitingCounterparty',
        asset,
        recipient_id,
        txid,
        assignment,
        requested_assignment: assignment,
        expiration_timestamp,
      })
      return { txid }
    },
  }

  const server = createServer(async (request, response) => {
    const path = request.url.slice(1)
    try {
      if (request.headers.authorization !== `Bearer ${TOKEN}`)
        throw new Error('Missing or invalid credentials')
      if (node.failsAt === path) throw new Error('An internal error')
      const answer = routes[path](JSON.parse((await text(request)) || '{}'))
      if (node.losesReplyTo === path) response.destroy()
      else response.end(JSON.stringify(answer))
    } catch ({ message }) {
      response.writeHead(node.errorStatus ?? 403).end(JSON.stringify({ error: message, code: 403 }))
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => server.close().closeAllConnections()
  t.teardown(stop)
  const node = {
    url: `http://127.0.0.1:${server.address().port}`,
    assets,
    transfers,
    fate: 'Settled',
    height: 1,
    stop,
  }
  return node
}
