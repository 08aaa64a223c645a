import type { Event } from '../../shared/messages/daemon-api.ts'
import type { Entry } from '../../shared/messages/ledger.ts'
import type { Events } from './feature.ts'

const EVENTS_KEPT = 1000

/** It only tells the owner's screens to read again, several times a second, so agents never see it. */
const isPassing = ({ type }: Event): boolean => type === 'ledger.appended'

export function eventOf({ at, type, summary, proposal, data, seq }: Entry): Omit<Event, 'id'> {
  const about = proposal && {
    id: proposal.id,
    status: proposal.status,
    txHash: proposal.txHash,
    batch: proposal.batch,
  }
  return { at, type, summary, data: { ...data, ...about, seq } }
}

export function createEvents(): Events & { add(event: Omit<Event, 'id'>): void } {
  const kept: Event[] = []
  let lastId = 0
  const listeners = new Set<(event: Event) => void>()

  function add(fields: Omit<Event, 'id'>): void {
    // An id starts from the event's time, so a cursor from before a restart still means "after then".
    lastId = Math.max(lastId + 1, fields.at * 1000)
    const event = { id: lastId, ...fields }
    if (!isPassing(event) && kept.push(event) > 2 * EVENTS_KEPT) kept.splice(0, EVENTS_KEPT)
    for (const listener of listeners) listener(event)
  }

  return {
    add,
    emit: (fields) => add({ at: Date.now(), ...fields }),
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    read: (limit, after) =>
      after === undefined ? kept.slice(-limit) : kept.filter(({ id }) => id > after).slice(0, limit),
  }
}

/** Waits for an event that matches. Gives up after `ms`, or when the caller does. */
export function nextEvent(
  events: Events,
  matches: (event: Event) => boolean,
  ms: number,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(done, signal.aborted ? 0 : ms)
    const unsubscribe = events.subscribe((event) => !isPassing(event) && matches(event) && done())
    signal.addEventListener('abort', done)

    function done(): void {
      clearTimeout(timer)
      unsubscribe()
      signal.removeEventListener('abort', done)
      resolve()
    }
  })
}
