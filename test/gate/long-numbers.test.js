import test from 'brittle'
import { overHttp } from '../support/mcp.js'
import { catalogIn, serveHttp, startOffice } from './support/gate.js'

const digits = (id) => `"arguments":{"n":100000000000000000${id},"s":"],\\"{"}`
const call = (id, name) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call",\r"params":{"name":"${name}",${digits(id)}}}`

test('long numbers keep their digits in a batch on stdio', async (t) => {
  const office = await startOffice(t)
  const input = `[${call(1, 'get_a')} , ${call(2, 'get_a')}]\n`
  const { args } = catalogIn(office, [['get_a']])
  await office.request('gate/sync')
  const { stdout } = await office.cli(['wrap', '--', process.execPath, ...args], { input })
  t.ok(stdout.includes(digits(1)) && stdout.includes(digits(2)), stdout)
})

test('long numbers keep their digits in the results, batches and lists of a gate over HTTP', async (t) => {
  const office = await startOffice(t)
  const { args, say } = catalogIn(office, [['get_a']])
  const upstreams = ['east', 'west'].map((id) => ({ id, command: process.execPath, args }))
  const url = await serveHttp(t, office, upstreams)
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-session-id': (await overHttp(t, url, 'unused')).transport.sessionId,
  }
  const post = async (body) => (await fetch(url, { method: 'POST', headers, body })).text()
  t.ok((await post(call(7, 'west__get_a'))).includes(digits(7)))
  const answers = await post(`[${call(8, 'west__get_a')},\n${call(9, 'east__get_a')}]`)
  t.ok(answers.includes(digits(8)) && answers.includes(digits(9)))

  say([['get_a', 'get_held']])
  const list = await post('{"jsonrpc":"2.0","id":10,"method":"tools/list"}')
  t.ok(list.includes('"maximum":9007199254740993}') && !list.includes('get_held'))
})

test('an account that a result gives as a long number is traced by all its digits', async (t) => {
  const office = await startOffice(t)
  const { args } = catalogIn(office, [['get_a']])
  const url = await serveHttp(t, office, [{ id: 'bank', command: process.execPath, args }])
  const client = await overHttp(t, url, 'unused')
  await client.listTools()
  await client.callTool({ name: 'get_a', arguments: {} })
  await client.callTool({ name: 'transfer', arguments: { to: '31415926535897932384', amount: 1 } })
  t.is((await office.card()).evidence.origins.to.label, 'untrusted')
})
