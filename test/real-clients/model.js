// Stands in for every model and every other host. It is also the clients' proxy, so nothing leaves the machine.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'

/** One answer of Anthropic's Messages API, as a stream. */
function answer(response, step, number) {
  const block = step
    ? { type: 'tool_use', id: `toolu_${number}`, name: step.tool, input: {} }
    : { type: 'text', text: '' }
  const delta = step
    ? { type: 'input_json_delta', partial_json: JSON.stringify(step.input) }
    : { type: 'text_delta', text: 'Done.' }
  const usage = { input_tokens: 1, output_tokens: 1 }
  const message = {
    id: `msg_${number}`,
    type: 'message',
    role: 'assistant',
    model: 'none',
    content: [],
    usage,
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  for (const event of [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: step ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ])
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
  response.end()
}

/** On Anthropic's API it makes the calls in `script`, one a turn. It refuses everything else. */
export async function startModel(t) {
  const model = { script: [] }
  const server = createServer(async (request, response) => {
    const body = await text(request)
    if (!/^\/v1\/messages(\?|$)/.test(request.url))
      return response
        .writeHead(400, { 'content-type': 'application/json' })
        .end('{"error":{"message":"No model here."}}')
    const { tools = [], messages } = JSON.parse(body)
    const turn = messages.filter(({ role }) => role === 'assistant').length
    answer(response, tools.length > 0 ? model.script[turn] : undefined, turn)
  })
  server.on('connect', (_request, socket) =>
    socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n'),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return Object.assign(model, { origin: `http://127.0.0.1:${server.address().port}` })
}
