import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { Agent, stateOfAgent } from '../../shared/messages/agents.ts'
import type { Task } from '../../shared/policy/task.ts'
import type { Store } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Clock } from '../core/clock.ts'
import type { Journal } from '../store/journal.ts'
import { SUSPENDED_BECAUSE, type Suspendable } from './suspension.ts'

const KEY = 'agents'
const MAX_AGENTS = 256

export interface Agents extends Suspendable {
  /** A name that is no longer active can be added again. It keeps its idempotency keys and its use of the policy's limits. */
  add(name: string, tokenDigest: string, task?: Task): void
  /** Marks those whose time is up, and returns their names. */
  endDue(): string[]
  revoke(name: string): void
  find(name: string): Agent | undefined
}

export async function readAgents(store: Store): Promise<Agent[]> {
  return (await store.get(KEY, v.array(Agent))) ?? []
}

export async function openAgents(store: Store, journal: Journal, clock: Clock): Promise<Agents> {
  const agents = new Map((await readAgents(store)).map((agent) => [agent.name, agent]))

  function save(agent: Agent, change: 'added' | 'revoked' | 'ended' | 'suspended' | 'reinstated'): void {
    store.put(KEY, [...agents.set(agent.name, agent).values()])
    const summaries: Record<string, string> = {
      suspended: `The agent ${agent.name} ${SUSPENDED_BECAUSE}`,
      ended: `The time of the agent ${agent.name} is up.`,
    }
    journal.append({
      type: `agent.${change}`,
      summary: summaries[change] ?? `The owner ${change} the agent ${agent.name}.`,
      data: { agent: agent.name, budget: agent.budget, endsAt: agent.endsAt, tools: agent.tools },
    })
  }

  return {
    add(name, tokenDigest, { budget, seconds, tools } = {}) {
      const known = agents.get(name)
      if (known && stateOfAgent(known, clock.now()) === 'active') {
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
      const addedAt = clock.now()
      const end = seconds && {
        endsAt: addedAt + seconds * 1000,
        endsAtBlockTime: Math.max(addedAt, clock.latestBlock()) + seconds * 1000,
      }
      save({ name, tokenDigest, addedAt, budget, tools, ...end }, 'added')
    },
    endDue() {
      const due = [...agents.values()].filter(
        (agent) => !agent.ended && stateOfAgent(agent, clock.now()) === 'ended',
      )
      for (const agent of due) save({ ...agent, ended: true, suspended: undefined }, 'ended')
      return due.map(({ name }) => name)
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
        if (!agent.revokedAt && !agent.ended && !agent.suspended)
          save({ ...agent, suspended: true }, 'suspended')
    },
    reinstate(name) {
      const agent = agents.get(name)
      if (agent?.suspended) save({ ...agent, suspended: undefined }, 'reinstated')
      return agent?.suspended === true
    },
  }
}
