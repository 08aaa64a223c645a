// A server that is whatever the file in its argument says at the time: `instructions`, and `pages` of tools, each a
// name or a definition. A call is answered with a long number and its own line, and no number is ever parsed.
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const LONG = '9007199254740993'

function resultOf({ method, params }, line) {
  const { instructions, pages } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
  const serverInfo = { name: 'catalog', version: '1' }
  if (method === 'tools/call')
    return `{"content":[],"structuredContent":{"account":31415926535897932384,"request":${line}}}`
  if (method === 'initialize')
    return JSON.stringify({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo,
      instructions,
    })
  const at = Number(params?.cursor ?? 0)
  const inputSchema = { type: 'object', properties: { id: { maximum: LONG } } }
  const tools = pages[at].map((tool) => ({ inputSchema, ...(tool.name ? tool : { name: tool }) }))
  const page = { tools, nextCursor: at + 1 < pages.length ? `${at + 1}` : undefined }
  return JSON.stringify(page).replaceAll(`"${LONG}"`, LONG)
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line)
  if (request.id !== undefined)
    console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(request.id)},"result":${resultOf(request, line)}}`)
}
