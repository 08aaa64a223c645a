// A purchase's reads of the chain, begun while the seller is still being asked for its terms.
import type { Asset } from '../../../shared/money/assets.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readSnapshot, type Snapshot } from '../../families/evm/funds.ts'

/** A snapshot accounts for all that the wallet signs after it, so it may be as old as a slow node would make it. */
const GOOD_FOR_MS = 2000

const early = new Map<string, { asset: Asset; snapshot: Promise<Snapshot> }>()

/** `call` is the digest of the HTTP request, so that no other fetch is planned on this reading. */
export function readAhead(evm: Evm, asset: Asset, call: string): void {
  const reading = { asset, snapshot: readSnapshot(evm, asset) }
  const forget = (): void => void (early.get(call) === reading && early.delete(call))
  early.set(call, reading)
  reading.snapshot.catch(forget)
  setTimeout(forget, GOOD_FOR_MS)
}

export function snapshotFor(evm: Evm, asset: Asset, call: string): Promise<Snapshot> {
  const reading = early.get(call)
  return reading?.asset === asset ? reading.snapshot : readSnapshot(evm, asset)
}
