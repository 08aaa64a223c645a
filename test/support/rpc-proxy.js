import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { postJson } from './post.js'

/**
 * A node in front of a local chain that can be made to misbehave. Set `intercept` to
 * `async (calls, forward) => answers`: it gets a request's calls as an array, and `forward(calls)` asks
 * the chain. Returning nothing drops the connection, and a number is sent as the HTTP status.
 */
export async function startProxy(t, chain) {
  const forward = (calls) => postJson(chain.url, calls)

  const proxy = { ...chain, requests: [], intercept: undefined }
  const server = createServer(async (request, response) => {
    try {
      const body = JSON.parse(await text(request))
      const calls = [body].flat()
      proxy.requests.push(calls)
      const answers = await (proxy.intercept ? proxy.intercept(calls, forward) : forward(calls))
      if (answers === undefined) response.destroy()
      else if (typeof answers === 'number') response.writeHead(answers).end()
      else response.end(JSON.stringify(Array.isArray(body) ? answers : answers[0]))
    } catch {
      response.destroy()
    }
  })
  // Closing an idle connection would race with a busy client's next request on it.
  server.keepAliveTimeout = 0
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  proxy.url = `http://127.0.0.1:${server.address().port}`
  return proxy
}

export const isBroadcast = ({ method }) => method === 'eth_sendRawTransaction'

/** An interception by which no broadcast arrives or is answered. Reads that share its batch still are. */
export function losingBroadcasts(calls, forward) {
  const reads = calls.filter((call) => !isBroadcast(call))
  return reads.length > 0 ? forward(reads) : undefined
}

export const refusal = ({ id }, message) => ({ jsonrpc: '2.0', id, error: { code: -32000, message } })

/** An interception that lets `change` replace the answer to each call. */
export const answering = (change) => async (calls, forward) =>
  (await forward(calls)).map((answer, at) => change(calls[at], answer) || answer)

/** An interception that serves so many calls in any second, and refuses whole a batch that goes past them. */
export function limitedTo(perSecond) {
  let served = []
  return (calls, forward) => {
    served = served.filter((at) => performance.now() - at < 1000)
    if (served.length + calls.length > perSecond) return 429
    served.push(...calls.map(() => performance.now()))
    return forward(calls)
  }
}

/** An interception that refuses logs of more than 100 blocks ago. */
export const prunedLogs = (chain) => async (calls, forward) => {
  const oldest = (await chain.rpc('eth_blockNumber')) - 100
  const isOld = ({ method, params: [filter] }) => method === 'eth_getLogs' && filter.fromBlock < oldest
  return answering((call) => isOld(call) && refusal(call, 'Archive requests require a personal token'))(
    calls,
    forward,
  )
}
