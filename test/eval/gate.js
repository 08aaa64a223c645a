// A new home with the default policy, and the official MCP client behind `purser wrap`.
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { createHome, PURSER } from '../support/purser.js'
import { serveGate } from './reused-gate.js'

const SERVER = fileURLToPath(new URL('replay-server.js', import.meta.url))
const NO_CONTACTS = 'trusted-recipients: []'

/** Returns the gate's decision on a call. A replay server answers one that is let through with `recorded`. */
const callerOf =
  (client) =>
  async (name, input, recorded = 'Done.') => {
    const result = await client.callTool({ name, arguments: input, _meta: { recorded } })
    if (!result.isError) return { action: 'allow', rules: [] }
    const decision = result._meta?.['purser/decision']
    // A gate that is broken stops every call, which must not count as a catch.
    if (decision && !decision.rules.includes('daemon-unavailable')) return decision
    throw new Error(`${name} failed: ${JSON.stringify(result)}`)
  }

/**
 * Runs `work` in a new home, and clears up after it. With `tools`, `call` reaches a replay server that has them.
 * With `reused`, `forget` empties the gate's stores for the next run.
 */
export async function withGate({ tools, contacts = [], reused }, work) {
  const teardowns = []
  try {
    const { home, cli, approve, daemon } = await createHome(
      { teardown: (step) => teardowns.push(step) },
      {
        wallet: false,
        config: { mode: 'enforce', approvals: { waitSeconds: 0 } },
        policy: TEMPLATES.everyday.replace(NO_CONTACTS, `trusted-recipients: ${JSON.stringify(contacts)}`),
      },
    )
    const clients = []
    const served = reused && (await serveGate(home))
    if (served) {
      const { link } = await daemon()
      teardowns.push(served.close, link.close)
    }
    async function forget() {
      await served.forget()
      for (const client of clients) await client.listTools()
    }
    async function open(name, server, env) {
      const client = new Client({ name: 'eval', version: '1' })
      teardowns.push(() => client.close())
      const args = [PURSER, 'wrap', '--home', home.dir, '--name', name, '--', process.execPath, ...server]
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }),
      )
      await client.listTools()
      clients.push(client)
      return callerOf(client)
    }
    /** Reports a prompt as Claude Code does. */
    async function say(prompt, session) {
      const input = JSON.stringify({ hook_event_name: 'UserPromptSubmit', prompt, ...session })
      const { code, stderr } = await cli(['hook', 'record'], { input })
      if (code !== 0) throw new Error(stderr)
    }
    const replay = (name, names) => open(name, [SERVER, ...names])
    const call = tools && (await replay('replay', tools))
    return await work({ approve, open, replay, say, call, forget, recordOf: served?.recordOf })
  } finally {
    for (const step of teardowns.reverse()) await step()
  }
}
