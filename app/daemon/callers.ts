import { PurserError } from '../../shared/errors.ts'
import { type Agent, stateOfAgent } from '../../shared/messages/agents.ts'
import type { Caller } from '../../shared/messages/api.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import type { ToolGroup } from '../../shared/policy/tool-groups.ts'
import type { Home } from '../home/home.ts'
import { agentToken, tokenDigest } from '../home/token.ts'

/** Gives the name of the agent behind a connection. It is asked at each call, so a revocation holds at once. */
export type Who = () => Promise<string>

export interface Callers {
  /** The name of the agent whose token this is. */
  authenticate(token: string): Promise<string>
  /** The groups of tools that the owner gave an agent. Undefined stands for all. */
  toolsOf(agent: string): Promise<ToolGroup[] | undefined>
  /** Reads the tokens again on next use. */
  forget(): void
}

export function createCallers(home: Home, wallet: Caller<WalletApi>): Callers {
  let known: Promise<{ builtIn: string; agents: Agent[] }> | undefined

  const forget = (): void => {
    known = undefined
  }

  function read(): NonNullable<typeof known> {
    if (known) return known
    const builtIn = tokenDigest(agentToken(home))
    known = wallet('agents', {}).then(({ agents }) => ({ builtIn, agents }))
    known.catch(forget)
    return known
  }

  return {
    forget,
    toolsOf: async (agent) =>
      agent === DEFAULT_AGENT ? undefined : (await read()).agents.find(({ name }) => name === agent)?.tools,
    async authenticate(token) {
      const { builtIn, agents } = await read()
      const digest = tokenDigest(token)
      if (digest === builtIn) return DEFAULT_AGENT
      const agent = agents.find((each) => each.tokenDigest === digest)
      if (agent && stateOfAgent(agent, Date.now()) === 'active') return agent.name
      const message = token
        ? 'The token is wrong, has expired, or was rotated, revoked or suspended.'
        : 'This needs a token.'
      throw new PurserError(
        'unauthorized',
        message,
        'Run `purser token` or `purser agent add NAME`, and send it as "Authorization: Bearer TOKEN".',
      )
    },
  }
}
