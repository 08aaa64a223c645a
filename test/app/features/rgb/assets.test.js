// Against the shapes of openapi.yaml in RGB-Tools/rgb-lightning-node, and not against a real node.
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import test from 'brittle'
import { configFor, createHome, eventually } from '../../../support/purser.js'

const balance = (settled) =>
  `{"settled":${settled},"future":7,"spendable":5,"offchain_outbound":2,"offchain_inbound":0}`
const LISTING = `{
  "nia": [{"asset_id":"rgb:one","ticker":"USDT","name":"Tether \\"1\\" 2","details":null,"precision":6,
    "issued_supply":1,"timestamp":1,"added_at":1,"balance":${balance('18446744073709551615')},"media":null}],
  "uda": null,
  "cfa": [{"asset_id":"rgb:two","name":"Art\\u202e","precision":0,"issued_supply":9,"timestamp":1,"added_at":1,
    "balance":${balance(9)}}],
  "ifa": []
}`

test('rgb_assets says when no node is configured, lists exact balances, and names a failure', async (t) => {
  const requests = []
  let reply = [200, LISTING]
  const server = createServer(async (request, response) => {
    requests.push([request.method, request.url, request.headers.authorization, await json(request)])
    response.writeHead(reply[0]).end(reply[1])
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => server.close().closeAllConnections()
  t.teardown(stop)

  const wallet = await createHome(t)
  const list = () => wallet.tool('rgb_assets')
  const none = await list()
  t.alike([none.configured, none.assets], [false, []])
  t.ok(/No RGB node is configured/.test(none.message))

  const rgb = { url: `http://127.0.0.1:${server.address().port}/`, token: 'biscuit' }
  writeFileSync(wallet.home.config, JSON.stringify(configFor([], { rgb })))
  await eventually(async () => (await list()).configured)
  const [tether, art] = (await list()).assets
  t.alike(requests[0], ['POST', '/listassets', 'Bearer biscuit', { filter_asset_schemas: [] }])
  t.alike(tether, {
    assetId: 'rgb:one',
    schema: 'nia',
    ticker: 'USDT',
    name: 'Tether "1" 2',
    precision: 6,
    balance: '18446744073709.551615',
    future: '0.000007',
    spendable: '0.000005',
    offchainOutbound: '0.000002',
    offchainInbound: '0',
  })
  t.alike([art.name, art.balance], ['Art\\u{202e}', '9'])

  reply = [403, '{"error":"Node is locked","code":403,"name":"LockedNode"}']
  await t.exception(list(), /HTTP 403: "Node is locked"/)
  reply = [200, '{}']
  await t.exception(list(), /is no list of assets/)
  stop()
  await t.exception(list(), /cannot be reached/)
})
