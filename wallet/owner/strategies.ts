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
import { SUSPENDED_BECAUSE, type Suspendable } from './suspension.ts'

const KEY = 'strategies'
const HISTORY_KEY = 'strategy-history'
const MAX_STRATEGIES = 16
const HISTORY_LENGTH = 50

const Stored = v.object({ ...Activated.entries, suspended: v.optional(v.boolean()) })
type Stored = v.InferOutput<typeof Stored>

export interface Strategies extends Suspendable {
  /** Takes the place of one with the same name. */
  activate(activation: Activation): void
  deactivate(name: string): void
  isActive(name: string): boolean
  activatedAt(name: string): number | undefined
  /** Stages a new proposal into the history, if a strategy caused it. Deals have their rooms instead. */
  note(proposal: Proposal): void
}

export const readStoredStrategies = async (store: Store): Promise<Stored[]> =>
  (await store.get(KEY, v.array(Stored))) ?? []

/** In the order of their first activation, expired ones included. */
export const readStrategies = async (store: Store): Promise<Activated[]> =>
  (await readStoredStrategies(store)).filter(({ suspended }) => !suspended)

const readIds = async (store: Store): Promise<string[]> =>
  (await store.get(HISTORY_KEY, v.array(v.string()))) ?? []

/** Newest first. It is the autopilot's only memory, so no file that an agent can edit makes it forget. */
export async function readHistory(store: Store): Promise<Past[]> {
  const records = await Promise.all((await readIds(store)).map((id) => readRecord(store, id)))
  return records.map(({ request, proposal }) => ({ request, proposal }))
}

export async function openStrategies(store: Store, journal: Journal, clock: Clock): Promise<Strategies> {
  const strategies = new Map((await readStoredStrategies(store)).map((each) => [each.name, each]))
  let history = await readIds(store)

  function save(
    { name, text, attachments }: Activation,
    change: 'activated' | 'deactivated' | 'suspended' | 'reinstated',
  ): void {
    store.put(KEY, [...strategies.values()])
    journal.append({
      type: `strategy.${change}`,
      summary:
        change === 'suspended'
          ? `The strategy ${name} ${SUSPENDED_BECAUSE}`
          : `The owner ${change} the strategy ${name}.`,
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
      return strategy !== undefined && !strategy.suspended && isInForce(strategy, clock.now())
    },
    activatedAt: (name) => strategies.get(name)?.activatedAt,
    suspendAll() {
      for (const strategy of strategies.values())
        if (!strategy.suspended) save(Object.assign(strategy, { suspended: true }), 'suspended')
    },
    reinstate(name) {
      const strategy = strategies.get(name)
      if (!strategy?.suspended) return false
      save(Object.assign(strategy, { suspended: undefined }), 'reinstated')
      return true
    },
    note({ id, strategy, action }) {
      if (strategy === undefined || !(action.type === 'swap' || action.type === 'yield')) return
      history = [id, ...history].slice(0, HISTORY_LENGTH)
      store.put(HISTORY_KEY, history)
    },
  }
}
