// The real core on a store and a chain in memory.
import { configureAccounts } from '../../wallet/core/accounts.ts'
import { openCore } from '../../wallet/core/open.ts'
import { openJournal } from '../../wallet/store/journal.ts'
import { CHAIN } from './family.js'

export const PASSPHRASE = { id: 'owner', name: 'passphrase', check() {} }

/** It is never frozen, and trusts every agent. `budgetOf` gives an agent's own budget. */
export async function openWallet({ clock, store, policy, plugins, budgetOf = () => undefined }) {
  const wallet = await openCore({
    clock,
    store,
    journal: await openJournal(store, clock.now, () => {}),
    keys: { signer: {}, keyFor: () => Buffer.alloc(32) },
    freeze: { reason() {} },
    policies: { current: () => policy },
    authority: { objectionsTo: () => [], budgetOf, standingOf: () => '', trusts: () => true, note() {} },
    plugins,
    log() {},
  })
  await configureAccounts(wallet, [CHAIN])
  return wallet
}
