import { openBilling } from '../books/billing.ts'
import { configureAccounts } from '../core/accounts.ts'
import { openCore } from '../core/open.ts'
import type { Keyring } from '../keys/keyring.ts'
import { openAgents } from '../owner/agents.ts'
import { createAuthority } from '../owner/authority.ts'
import { openDevices } from '../owner/devices.ts'
import type { OwnedWallet } from '../owner/owned-wallet.ts'
import { openPhones } from '../owner/phones.ts'
import { openPolicyVersions } from '../owner/policy-versions.ts'
import { openStrategies } from '../owner/strategies.ts'
import { plugins } from '../plugins.ts'
import { openFreeze } from '../store/freeze.ts'
import { openJournal } from '../store/journal.ts'
import { openStorage } from '../store/storage.ts'
import type { Surroundings } from './surroundings.ts'

/** Opens the store and the accounts. It reaches no chain. */
export async function openWallet(
  { home, clock, announce, log, exit }: Surroundings,
  keys: Keyring,
): Promise<OwnedWallet> {
  const { store, truncated } = await openStorage(home, { keys: keys.keyPairFor('journal'), onFailure: exit })
  const journal = await openJournal(store, clock.now, announce)
  const [freeze, policies, agents, strategies, devices, phones] = await Promise.all([
    openFreeze(home, store, journal, log),
    openPolicyVersions(home, store, journal, clock),
    openAgents(store, journal, clock),
    openStrategies(store, journal, clock),
    openDevices(store, journal, clock, keys.owner),
    openPhones(store, journal, clock, keys),
  ])
  const authority = createAuthority(() => wallet)
  const owners = { policies, agents, strategies, devices, phones, authority }
  const core = await openCore({ keys, clock, store, journal, freeze, plugins, log, ...owners })
  const wallet: OwnedWallet = Object.assign(core, { billing: await openBilling(core) })

  await configureAccounts(wallet, policies.latest()?.settings.chains ?? [])
  if (truncated)
    authority.reportRollback('The journal is shorter than it was: its store is an older copy, or is damaged.')
  policies.publish()
  return wallet
}
