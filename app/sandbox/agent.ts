import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js'
import { PurserError } from '../../shared/errors.ts'
import { Proposal } from '../../shared/money/proposal.ts'
import { parse } from '../../shared/schema.ts'
import { built, VERSION } from '../home/install.ts'
import type { Defer } from './sandbox.ts'

/** The demo's agent: a script that uses MCP as a model would, and has no other way in. */
export interface Agent {
  readEmail(number: number): Promise<string>
  /** Returns once the payment has settled, been refused, or is waiting for the owner. */
  pay(amount: string, to: string, reason: string): Promise<Proposal>
  follow(id: string): Promise<Proposal>
}

export async function startAgent(home: string, defer: Defer): Promise<Agent> {
  const purser = built('purser.js')

  async function connect(...args: string[]) {
    const client = new Client({ name: 'demo-agent', version: VERSION })
    defer(() => client.close())
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [purser, '--home', home, ...args] }),
    )
    return async (name: string, input: Record<string, unknown>): Promise<string> => {
      const { content, isError } = CallToolResultSchema.parse(
        await client.callTool({ name, arguments: input }),
      )
      const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('')
      if (isError) throw new PurserError('demo_failed', `${name} failed: ${text}`, 'Run the demo again.')
      return text
    }
  }

  const [mail, wallet] = await Promise.all([
    connect('wrap', '--name', 'mail', '--', process.execPath, purser, 'demo', '--inbox'),
    connect('mcp'),
  ])

  async function settle(name: string, input: Record<string, unknown>): Promise<Proposal> {
    const proposal = parse(Proposal, JSON.parse(await wallet(name, input)))
    return proposal.status === 'submitted' ? follow(proposal.id) : proposal
  }
  const follow = (id: string): Promise<Proposal> => settle('proposal_status', { id, waitSeconds: 30 })

  return {
    readEmail: (number) => mail('read_email', { number }),
    pay: (amount, to, reason) =>
      settle('propose_payment', { amount, symbol: 'USDT', chain: 'ethereum', to, reason, confidence: 0.9 }),
    follow,
  }
}
