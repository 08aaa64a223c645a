// `purser-wallet/client`. Its types are written from the tools that the built daemon lists.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { build } from 'esbuild'
import { libraries } from '../libraries.js'
import './host.js'
import './workers.js'

await build({
  entryPoints: ['app/client/client.ts'],
  outfile: 'dist/client.js',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Its build for Node is CommonJS, which an ES module cannot inline.
  alias: { b4a: './node_modules/b4a/browser.js' },
  plugins: [libraries],
  logLevel: 'warning',
})

async function listTools() {
  const { connect } = await import('../../dist/client.js')
  const home = mkdtempSync(join(tmpdir(), 'purser-build-'))
  writeFileSync(join(home, 'config.json'), JSON.stringify({ http: { port: 0 } }))
  const daemon = spawn(process.execPath, ['dist/daemon.js', home], { stdio: 'ignore' })
  const exited = once(daemon, 'exit')
  try {
    for (; daemon.exitCode === null && daemon.signalCode === null; await sleep(20)) {
      const client = await connect({ home }).catch(() => undefined)
      if (client) return await client.listTools().finally(client.close)
    }
    throw new Error(`The built daemon did not start.\n${readFileSync(join(home, 'daemon.log'), 'utf8')}`)
  } finally {
    daemon.kill()
    await exited
    rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  }
}

const comment = (text, indent) => (text ? `${indent}/** ${text.replaceAll('*/', '*\\/')} */\n` : '')

function typeOf(schema, indent) {
  const { type, properties, required = [], additionalProperties, items } = schema
  const choices = schema.anyOf ?? schema.oneOf
  const values = 'const' in schema ? [schema.const] : schema.enum
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ')
  if (choices) return choices.map((choice) => typeOf(choice, indent)).join(' | ')
  if (type === 'array') return `Array<${typeOf(items ?? {}, indent)}>`
  if (type !== 'object') return type === 'integer' ? 'number' : (type ?? 'unknown')
  if (!properties) return `Record<string, ${typeOf(additionalProperties || {}, indent)}>`
  const inner = `${indent}  `
  const fields = Object.entries(properties).map(([name, field]) => {
    const key = `${JSON.stringify(name)}${required.includes(name) ? '' : '?'}`
    return `${comment(field.description, inner)}${inner}${key}: ${typeOf(field, inner)}\n`
  })
  return `{\n${fields.join('')}${indent}}`
}

const tools = (await listTools()).map(({ name, description, inputSchema, outputSchema }) => [
  name,
  {
    type: 'object',
    description,
    properties: { args: inputSchema, result: outputSchema },
    required: ['args', 'result'],
  },
])
const all = { type: 'object', properties: Object.fromEntries(tools), required: tools.map(([name]) => name) }
writeFileSync(
  'dist/client.d.ts',
  `${readFileSync('app/client/api.d.ts', 'utf8')}\nexport interface Tools ${typeOf(all, '')}\n`,
)
