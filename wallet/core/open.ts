import mutexify from 'mutexify/promise.js'
import { openDenials } from './denials.ts'
import { openFormerNames } from './former-names.ts'
import { openKnownRecipients } from './known-recipients.ts'
import { openProposals } from './proposals.ts'
import { createTracker } from './tracker.ts'
import { chainsOf, type Wallet } from './wallet.ts'

type Given = Omit<
  Wallet,
  'proposals' | 'denials' | 'recipients' | 'names' | 'tracker' | 'accounts' | 'inTurn'
>

/** Builds the core on what it is given. It has no accounts yet, and reaches no chain. */
export async function openCore<Parts extends Given>(parts: Parts): Promise<Parts & Wallet> {
  const { store, journal, clock, keys } = parts
  const names = await openFormerNames(store, () => chainsOf(wallet))
  const [proposals, denials, recipients] = await Promise.all([
    openProposals(store, journal, clock, keys.keyFor('signed-work')),
    openDenials(store, names),
    openKnownRecipients(store),
  ])
  const lock = mutexify()
  const wallet: Parts & Wallet = {
    ...parts,
    proposals,
    denials,
    recipients,
    names,
    tracker: createTracker(() => wallet),
    accounts: new Map(),
    async inTurn<T>(job: () => Promise<T>): Promise<T> {
      const release = await lock()
      return job().finally(release)
    },
  }
  return wallet
}
