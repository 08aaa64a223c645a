import * as v from 'valibot'
import type { Near } from '../../shared/messages/origin.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { createLookalikes, type Lookalikes } from '../../shared/policy/lookalike.ts'
import type { Store } from '../../shared/store/store.ts'

/** By address, the id of the proposal that made it known. */
const PREFIX = 'known/'

/** Those whom the owner paid, or approved a payment to. Their lookalikes are refused. They are not vouched for. */
export interface KnownRecipients {
  has(address: string): boolean
  /** The known addresses that this one is a near copy of. A known address is a copy of none. */
  resembledBy(address: string): Near[]
  add(proposal: Proposal): void
  /** Takes back what `add` did, for a payment that was cancelled or failed. */
  remove(proposal: Proposal): void
}

export const readKnownRecipients = async (store: Store): Promise<string[]> =>
  (await store.scan({ prefix: PREFIX }, v.string())).map(([address]) => address)

export async function openKnownRecipients(store: Store): Promise<KnownRecipients> {
  const known = new Map(await store.scan({ prefix: PREFIX }, v.string()))
  let lookalikes: Lookalikes | undefined

  return {
    has: (address) => known.has(address),
    resembledBy(address) {
      if (known.has(address)) return []
      lookalikes ??= createLookalikes([...known.keys()].map((each) => ({ address: each })))
      return lookalikes.find(address).filter(({ kind }) => kind !== 'same-host')
    },
    add({ id, action: { to } }) {
      if (to === undefined || known.has(to)) return
      known.set(to, id)
      store.put(PREFIX + to, id)
      lookalikes?.add({ address: to })
    },
    remove({ id, action: { to = '' } }) {
      if (known.get(to) !== id) return
      known.delete(to)
      store.put(PREFIX + to, undefined)
      lookalikes = undefined
    },
  }
}
