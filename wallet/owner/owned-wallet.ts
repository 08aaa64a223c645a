import type { Billing } from '../books/billing.ts'
import type { Wallet } from '../core/wallet.ts'
import type { Agents } from './agents.ts'
import type { Devices } from './devices.ts'
import type { Phones } from './phones.ts'
import type { PolicyVersions } from './policy-versions.ts'
import type { Strategies } from './strategies.ts'

/** The wallet with what only the owner may change. */
export interface OwnedWallet extends Wallet {
  agents: Agents
  devices: Devices
  phones: Phones
  strategies: Strategies
  policies: PolicyVersions
  billing: Billing
}
