// Two issues can ask for assets that look alike, so each proposal owns the asset that confirmed it.
import * as v from 'valibot'
import { ask, EVERY_ASSET, type Rgb } from './node.ts'
import type { IssueWork } from './work.ts'

const issuerKey = (assetId: string): string => `rgb/issuer/${assetId}`

const isFreeFor = async ({ wallet }: Rgb, id: string, assetId: string): Promise<boolean> =>
  ((await wallet.store.get(issuerKey(assetId), v.string())) ?? id) === id

/** The id of a new asset that fits the request, and that no other proposal owns. */
export async function findIssued(rgb: Rgb, work: IssueWork, id: string): Promise<string | undefined> {
  for (const { asset_id, ticker, name, issued_supply } of (await ask(rgb, 'listassets', EVERY_ASSET)).nia) {
    const fits = ticker === work.ticker && name === work.name && `${issued_supply}` === work.supply
    if (fits && !work.known.includes(asset_id) && (await isFreeFor(rgb, id, asset_id))) return asset_id
  }
  return undefined
}

/** Call it in a turn. It returns what stages the change, unless another proposal has taken the asset. */
export async function ownIssued(rgb: Rgb, id: string, assetId: string): Promise<(() => void) | undefined> {
  return (await isFreeFor(rgb, id, assetId)) ? () => rgb.wallet.store.put(issuerKey(assetId), id) : undefined
}
