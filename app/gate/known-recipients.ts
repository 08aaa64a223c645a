import * as v from 'valibot'
import type { Near, Origin } from '../../shared/messages/origin.ts'
import { createLookalikes } from '../../shared/policy/lookalike.ts'
import { recipientKey } from '../../shared/policy/recipient.ts'
import type { Store } from '../../shared/store/store.ts'

const MAX_KNOWN = 50_000
const MAX_LENGTH = 300
const MAX_NEAR = 16

/** The recipients whom the owner has approved. They are not vouched for, but a near copy of one is a lookalike. */
export interface KnownRecipients {
  add(address: string): void
  /** What a recipient resembles. A known one imitates nobody, though it may still have been disguised. */
  nearOf(address: string, origin: Origin): Near[]
}

export async function openKnownRecipients(store: Store): Promise<KnownRecipients> {
  const known = new Map(await store.scan({ prefix: 'known/' }, v.string()))
  const lookalikes = createLookalikes([...known.values()].map((address) => ({ address })))
  return {
    add(address) {
      const key = recipientKey(address)
      if (known.has(key) || known.size >= MAX_KNOWN || address.length > MAX_LENGTH) return
      known.set(key, address)
      lookalikes.add({ address })
      store.put(`known/${key}`, address)
    },
    nearOf: (address, { near }) =>
      known.has(recipientKey(address))
        ? near.filter(({ kind }) => kind !== 'address-poisoning')
        : [...lookalikes.find(address), ...near].slice(0, MAX_NEAR),
  }
}
