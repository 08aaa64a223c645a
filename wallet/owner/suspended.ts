import type { Suspended } from '../../shared/messages/devices.ts'
import type { Store } from '../../shared/store/store.ts'
import { readAgents } from './agents.ts'
import { readStoredDevices } from './devices.ts'
import { readPhones } from './phones.ts'
import { readStoredStrategies } from './strategies.ts'

/** What waits for the owner's word after a restore or a rollback. It needs no key. */
export async function readSuspended(
  store: Store,
  owner: string | undefined,
): Promise<Suspended[] | undefined> {
  const [devices, phones, agents, strategies] = await Promise.all([
    readStoredDevices(store, owner),
    readPhones(store, owner),
    readAgents(store),
    readStoredStrategies(store),
  ])
  const listed = (
    kind: Suspended['kind'],
    all: { id?: string; name: string; suspended?: boolean }[],
  ): Suspended[] =>
    all.filter(({ suspended }) => suspended).map(({ name, id = name }) => ({ kind, id, name }))
  const suspended = [
    ...listed('device', devices),
    ...listed('phone', phones),
    ...listed('agent', agents),
    ...listed('strategy', strategies),
  ]
  return suspended.length > 0 ? suspended : undefined
}
