// What a plan will take once it is signed, for the later ones among several that are decided as one.
import { larger } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Plan } from '../../core/plan.ts'
import type { Evm } from './evm.ts'
import type { Snapshot } from './funds.ts'

interface Claim {
  evm: Evm
  nonces: number
  needs: Record<string, string>
}

export const claims = new WeakMap<Plan, Claim>()

export const claimsOf = (evm: Evm, earlier: readonly Plan[]): Claim[] =>
  earlier.flatMap((each) => claims.get(each) ?? []).filter((claim) => claim.evm === evm)

/** What the earlier plans take of something, by its name in `needs`. */
export const claimedBy = (evm: Evm, earlier: readonly Plan[], name: string): bigint =>
  claimsOf(evm, earlier).reduce((sum, { needs }) => sum + BigInt(needs[name] ?? 0), 0n)

/** What the earlier plans leave of an asset. */
export const freeAfter = (evm: Evm, snapshot: Snapshot, earlier: readonly Plan[], asset: Asset): bigint =>
  larger(0n, snapshot.free(asset) - claimedBy(evm, earlier, asset.symbol))
