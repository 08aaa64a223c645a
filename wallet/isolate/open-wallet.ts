import WDK from '@tetherto/wdk'
import mutexify from 'mutexify/promise.js'
import { rateLimit } from '../../shared/messages/rate-limit.ts'
import { configureAccounts } from '../core/accounts.ts'
import { openBook } from '../core/proposals.ts'
import { railOf, type Wallet } from '../core/wallet.ts'
import { seedOf } from '../keys/phrase.ts'
import { keyFor, keyPairFor, type Secrets } from '../keys/vault.ts'
import { openAgents } from '../owner/agents.ts'
import { openDevices } from '../owner/devices.ts'
import { openPolicyVersions } from '../owner/policy-versions.ts'
import { openStrategies } from '../owner/strategies.ts'
import { openFreeze } from '../store/freeze.ts'
import { openJournal } from '../store/journal.ts'
import { openStorage } from '../store/storage.ts'
import type { Surroundings } from './surroundings.ts'

const REFUSALS_PER_SECOND = 20
const REFUSALS_AT_ONCE = 5000

/** Opens the store and the accounts. It reaches no chain. */
export async function openWallet(
  { home, clock, announce, log, exit }: Surroundings,
  secrets: Secrets,
): Promise<Wallet> {
  const { store, truncated } = await openStorage(home, {
    keys: keyPairFor(secrets, 'journal'),
    onFailure: exit,
  })
  const journal = await openJournal(store, clock, announce)
  const [book, freeze, policies] = await Promise.all([
    openBook(store, journal, clock, keyFor(secrets, 'signed-work')),
    openFreeze(home, store, journal),
    openPolicyVersions(home, store, journal, clock),
  ])
  if (truncated) freeze.set('The journal is shorter than it was: its store is an older copy, or is damaged.')

  const lock = mutexify()
  const wallet: Wallet = {
    secrets,
    wdk: secrets.entropy ? new WDK(seedOf(Buffer.from(secrets.entropy, 'hex'))) : undefined,
    clock,
    store,
    journal,
    book,
    agents: await openAgents(store, journal, clock),
    strategies: await openStrategies(store, journal, clock),
    freeze,
    devices: await openDevices(store, journal, clock, secrets.owner),
    policies,
    accounts: new Map(),
    ownAddresses: [],
    admitRefusal: rateLimit('refused proposals', REFUSALS_PER_SECOND, REFUSALS_AT_ONCE, clock.elapsed),
    async inTurn(job) {
      const release = await lock()
      return job().finally(release)
    },
    log,
  }
  await configureAccounts(wallet, policies.latest()?.settings.chains ?? [])
  for (const record of book.open.values()) if (record.work) railOf(wallet, record).track(record)
  policies.publish()
  return wallet
}
