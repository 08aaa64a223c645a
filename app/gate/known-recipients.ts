import * as v from 'valibot'
import { messageOf } from '../../shared/errors.ts'
import type { Near, Origin } from '../../shared/messages/origin.ts'
import { createLookalikes } from '../../shared/policy/lookalike.ts'
import { recipientKey } from '../../shared/policy/recipient.ts'
import type { Store } from '../../shared/store/store.ts'
import type { Host } from '../daemon/feature.ts'

const MAX_KNOWN = 50_000
const MAX_LENGTH = 300
const MAX_NEAR = 16

/**
 * The recipients whom the owner has approved, here or in the wallet.
 * They are not vouched for, but a near copy of one is a lookalike.
 */
export interface KnownRecipients {
  add(address: string): void
  /** Takes in the wallet's, if its journal has grown. */
  refresh(): Promise<void>
  /** What a recipient resembles. A known one imitates nobody, though it may still have been disguised. */
  nearOf(address: string, origin: Origin): Near[]
}

export async function openKnownRecipients(host: Host, store: Store): Promise<KnownRecipients> {
  const known = new Set<string>()
  const lookalikes = createLookalikes()
  let last: { journalLength: number; read: Promise<void> } | undefined

  /** Returns whether the address is new. */
  function learn(address: string): boolean {
    const key = recipientKey(address)
    if (known.has(key) || known.size >= MAX_KNOWN || address.length > MAX_LENGTH) return false
    known.add(key)
    lookalikes.add({ address })
    return true
  }

  async function readWallets(): Promise<void> {
    const wallets = await host.wallet('knownRecipients', {}).catch((error) => host.log(messageOf(error)))
    for (const address of wallets?.addresses ?? []) learn(address)
  }

  for (const [, address] of await store.scan({ prefix: 'known/' }, v.string())) learn(address)
  return {
    add(address) {
      if (learn(address)) store.put(`known/${recipientKey(address)}`, address)
    },
    refresh() {
      const journalLength = host.journalLength()
      if (last?.journalLength !== journalLength) last = { journalLength, read: readWallets() }
      return last.read
    },
    nearOf: (address, { near }) =>
      known.has(recipientKey(address))
        ? near.filter(({ kind }) => kind !== 'address-poisoning')
        : [...lookalikes.find(address), ...near].slice(0, MAX_NEAR),
  }
}
