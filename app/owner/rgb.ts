import { type ErrorBody, errorBody, PurserError } from '../../shared/errors.ts'
import type { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { ACCESS_KEY, RGB, resolveRgb } from '../../shared/families/rgb/chain.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { quote } from '../../shared/wording/text.ts'
import { assetsIn, type RgbAsset } from '../features/rgb/assets.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import type { Owner } from './actions.ts'
import { sealOwnChain } from './chain-setting.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { encryptSecret } from './vault.ts'

type Settings = Parameters<typeof resolveRgb>[0]

const settingsOf = (chain?: Chain): Settings => ({
  network: chain?.network,
  rpc: chain?.rpc,
  connection: chain?.connection,
  tokens: Object.fromEntries(
    chain?.tokens.map(({ symbol, address = '', decimals }) => [symbol, { address, decimals }]) ?? [],
  ),
})

function sealRgb(home: Home, owner: Owner, change: (settings: Settings) => Settings): Promise<unknown> {
  const refuse = (why: string): Error =>
    new PurserError('invalid_config', `For RGB, ${why}.`, 'Nothing was changed.')
  const chainFor = (chains: Chain[]) =>
    resolveRgb(change(settingsOf(chains.find(({ name }) => name === RGB))), refuse)
  return sealOwnChain(home, owner, chainFor, settingsOf)
}

export const readAssets = async ({ daemon }: Owner): Promise<RgbAsset[]> =>
  assetsIn((await daemon.wallet('rgb/listing', {})).text)

/** Only an isolate of this process's own sees the token, and hands it back encrypted. */
export async function connectRgb(
  home: Home,
  keys: OwnerKeys,
  url: string,
  token: string,
  network?: BitcoinNetwork,
): Promise<{ assets: RgbAsset[]; problem?: ErrorBody }> {
  const connection = await encryptSecret(home, keys, ACCESS_KEY, { url, rgbToken: token })
  return asOwner(home, keys, async (owner) => {
    await sealRgb(home, owner, (old) => ({
      ...old,
      network: network ?? old.network ?? readConfig(home.config).network,
      rpc: [url],
      connection,
    }))
    // It is on by now, whether or not the node answers.
    return readAssets(owner).then(
      (assets) => ({ assets }),
      (error) => ({ assets: [], problem: errorBody(error) }),
    )
  })
}

/** Gives an asset the name by which limits and agents know it. */
export function nameRgbAsset(
  home: Home,
  keys: OwnerKeys,
  symbol: string,
  assetId: string,
): Promise<RgbAsset> {
  if (!/^[a-z][a-z\d]{0,15}$/i.test(symbol))
    throw new PurserError('usage', 'A name has up to 16 letters and digits.', 'Such as POINTS.')
  return asOwner(home, keys, async (owner) => {
    const asset = (await readAssets(owner)).find((each) => each.assetId === assetId)
    if (!asset)
      throw new PurserError(
        'unknown_asset',
        `The node has no asset ${quote(assetId, 120)}.`,
        'Give its id, and not its ticker.',
      )
    await sealRgb(home, owner, (old) => {
      // Two names for one asset would split its budget.
      const others = Object.entries(old.tokens).filter(
        ([, token]) => typeof token === 'string' || token.address !== assetId,
      )
      return {
        ...old,
        tokens: {
          ...Object.fromEntries(others),
          [symbol.toUpperCase()]: { address: assetId, decimals: asset.precision },
        },
      }
    })
    return asset
  })
}
