import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Store } from '../../shared/store/store.ts'
import { Activated, type Activation, isInForce, type Past } from '../../shared/strategy/activation.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Clock } from '../core/clock.ts'
import { readRecord } from '../core/proposals.ts'
import type { Journal } from '../store/journal.ts'

const KEY = 'strategies'
const HISTORY_KEY = 'strategy-history'
const MAX_STRATEGIES = 16
const HISTORY_LENGTH = 50

export interface Strategies {
  /** Takes the place of one with the same name. */
  activate(activation: Activation): void
  deactivate(name: string): void
  isActive(name: string): boolean
  /** Stages a new proposal into the history, if a strategy caused it. Deals have their rooms instead. */
  note(proposal: Proposal): void
}

/** In the order of their first activation, expired ones included. */
export async function readStrategies(store: Store): Promise<Activated[]> {
  return (await store.get(KEY, v.array(Activated))) ?? []
}

const readIds = async (store: Store): Promise<string[]> =>
  (await store.get(HISTORY_KEY, v.array(v.string()))) ?? []

/** Newest first. It is the autopilot's only memory, so no file that an agent can edit makes it forget. */
export async function readHistory(store: Store): Promise<Past[]> {
  const records = await Promise.all((await readIds(store)).map((id) => readRecord(store, id)))
  return records.map(({ request, proposal }) => ({ request, proposal }))
}

export async function openStrategies(store: Store, journal: Journal, clock: Clock): Promise<Strategies> {
  const strategies = new Map((await readStrategies(store)).map((each) => [each.name, each]))
  let history = await readIds(store)

  function save({ name, text, attachments }: Activation, change: 'activated' | 'deactivated'): void {
    store.put(KEY, [...strategies.values()])
    journal.append({
      type: `strategy.${change}`,
      summary: `The owner ${change} the strategy ${name}.`,
      data: { strategy: name, digest: digestOf({ text, attachments }) },
    })
  }

  return {
    activate(activation) {
      if (!strategies.has(activation.name) && strategies.size >= MAX_STRATEGIES) {
        const message = `${MAX_STRATEGIES} strategies are active or expired already.`
        throw new PurserError('too_many_strategies', message, 'Deactivate one first.')
      }
      strategies.set(activation.name, { ...activation, activatedAt: clock.now() })
      save(activation, 'activated')
    },
    deactivate(name) {
      const strategy = strategies.get(name)
      if (!strategy)
        throw new PurserError(
          'not_found',
          `No strategy ${quote(name)} is active.`,
          'See `purser strategy list`.',
        )
      strategies.delete(name)
      save(strategy, 'deactivated')
    },
    isActive(name) {
      const strategy = strategies.get(name)
      return strategy !== undefined && isInForce(strategy, clock.now())
    },
    note({ id, strategy, action }) {
      if (strategy === undefined || !(action.type === 'swap' || action.type === 'yield')) return
      history = [id, ...history].slice(0, HISTORY_LENGTH)
      store.put(HISTORY_KEY, history)
    },
  }
}
