import http from 'bare-http1'

/** Listens on loopback until the test ends, and returns the server's host and port. */
export async function listen(t, server) {
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  t.teardown(() => {
    for (const socket of server.connections) socket.destroy()
    server.close()
  })
  return `127.0.0.1:${server.address().port}`
}

/** A server that sends what `answer(path, body)` returns: text as it is, and anything else as JSON. */
export function serve(t, answer) {
  const server = http.createServer((request, response) => {
    const chunks = []
    request.on('data', (chunk) => chunks.push(chunk))
    request.on('end', () => {
      const said = answer(request.url, Buffer.concat(chunks).toString())
      const bytes = Buffer.from(typeof said === 'string' ? said : JSON.stringify(said))
      response.setHeader('content-length', bytes.length)
      response.end(bytes)
    })
  })
  return listen(t, server)
}

/** The URL of a JSON-RPC server whose results are those of `resultOf(method)`, where that gives one. */
export async function serveRpc(t, resultOf) {
  function reply({ id, method }) {
    const result = resultOf(method)
    return result === undefined ? { id, error: { code: -32601, message: 'No such method' } } : { id, result }
  }
  return `http://${await serve(t, (_, body) => [JSON.parse(body)].flat().map(reply))}`
}
