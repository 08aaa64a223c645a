import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { Agent } from '../../shared/messages/agents.ts'
import type { Store } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Clock } from '../core/clock.ts'
import type { Journal } from '../store/journal.ts'
import { SUSPENDED_BECAUSE, type Suspendable } from './suspension.ts'

const KEY = 'agents'
const MAX_AGENTS = 256

export interface Agents extends Suspendable {
  /** A name that was revoked can be added again. It keeps its budgets and idempotency keys. */
  add(name: string, tokenDigest: string): void
  revoke(name: string): void
  find(name: string): Agent | undefined
}

export async function readAgents(store: Store): Promise<Agent[]> {
  return (await store.get(KEY, v.array(Agent))) ?? []
}

export async function openAgents(store: Store, journal: Journal, clock: Clock): Promise<Agents> {
  const agents = new Map((await readAgents(store)).map((agent) => [agent.name, agent]))

  function save(agent: Agent, change: 'added' | 'revoked' | 'suspended' | 'reinstated'): void {
    store.put(KEY, [...agents.set(agent.name, agent).values()])
    journal.append({
      type: `agent.${change}`,
      summary:
        change === 'suspended'
          ? `The agent ${agent.name} ${SUSPENDED_BECAUSE}`
          : `The owner ${change} the agent ${agent.name}.`,
      data: { agent: agent.name },
    })
  }

  return {
    add(name, tokenDigest) {
      const known = agents.get(name)
      if (known && !known.revokedAt && !known.suspended) {
        throw new PurserError(
          'agent_exists',
          `There is an agent ${name} already.`,
          'To replace its token, revoke it first.',
        )
      }
      if (!known && agents.size >= MAX_AGENTS) {
        throw new PurserError(
          'too_many_agents',
          `There are ${MAX_AGENTS} agents already.`,
          'Use the name of a revoked one again.',
        )
      }
      save({ name, tokenDigest, addedAt: clock.now() }, 'added')
    },
    revoke(name) {
      const agent = agents.get(name)
      if (!agent || agent.revokedAt)
        throw new PurserError(
          'not_found',
          `There is no agent ${quote(name)} to revoke.`,
          'See `purser agent list`.',
        )
      save({ ...agent, revokedAt: clock.now(), suspended: undefined }, 'revoked')
    },
    find: (name) => agents.get(name),
    suspendAll() {
      for (const agent of agents.values())
        if (!agent.revokedAt && !agent.suspended) save({ ...agent, suspended: true }, 'suspended')
    },
    reinstate(name) {
      const agent = agents.get(name)
      if (agent?.suspended) save({ ...agent, suspended: undefined }, 'reinstated')
      return agent?.suspended === true
    },
  }
}
