// A purchase's reads of the chain, begun while the seller is still being asked for its terms.
import type { Asset } from '../../../shared/money/assets.ts'
import type { Violation } from '../../../shared/money/proposal.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readSnapshot, type Snapshot } from '../../families/evm/funds.ts'
import { readLosses } from '../../families/evm/losses.ts'

/** A snapshot accounts for all that the wallet signs after it, so it may be as old as a slow node would make it. */
const GOOD_FOR_MS = 2000

type Reads = Promise<[Snapshot, Violation[]]>

const early = new Map<string, { asset: Asset; to: string; reads: Reads }>()

/** The wallet's funds, and any reason why what is sent to this recipient would be lost. */
export const readNow = (evm: Evm, asset: Asset, to: string): Reads =>
  Promise.all([readSnapshot(evm, asset, { mayDraw: true }), readLosses(evm, asset, to)])

/** `call` is the digest of the HTTP request, so that no other fetch is planned on this reading. */
export function readAhead(evm: Evm, asset: Asset, to: string, call: string): void {
  const reading = { asset, to, reads: readNow(evm, asset, to) }
  const forget = (): void => void (early.get(call) === reading && early.delete(call))
  early.set(call, reading)
  reading.reads.catch(forget)
  setTimeout(forget, GOOD_FOR_MS)
}

export function readsFor(evm: Evm, asset: Asset, to: string, call: string): Reads {
  const reading = early.get(call)
  return reading?.asset === asset && reading.to === to ? reading.reads : readNow(evm, asset, to)
}
