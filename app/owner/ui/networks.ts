import { dispatcher } from '../../../shared/messages/api.ts'
import { networksApi } from '../../../shared/messages/networks-api.ts'
import { refuseOnDevice } from '../../features/pairing/paired.ts'
import type { Home } from '../../home/home.ts'
import { turnOffChain } from '../chain-setting.ts'
import type { OwnerKeys } from '../keys.ts'
import { connectLightning } from '../lightning.ts'
import { connectRgb, nameRgbAsset, readAssets } from '../rgb.ts'
import { asOwner } from '../session.ts'
import { turnOnSolana } from '../solana.ts'
import type { Watch } from './watch.ts'

/** A connection's secret goes from here to an isolate of this process's own, and never to the daemon. */
export function networkMethods(home: Home, watch: Watch) {
  const dispatch = dispatcher<typeof networksApi, OwnerKeys>(networksApi, {
    'ui/solana': ({ url }, keys) => turnOnSolana(home, keys, url),
    'ui/lightning': ({ connection, network }, keys) => connectLightning(home, keys, connection, network),
    'ui/rgb': ({ url, token, network }, keys) => connectRgb(home, keys, url, token, network),
    'ui/rgbAssets': async (_params, keys) => ({ assets: await asOwner(home, keys, readAssets) }),
    'ui/nameRgbAsset': ({ name, assetId }, keys) => nameRgbAsset(home, keys, name, assetId).then(() => ({})),
    'ui/networkOff': ({ name }, keys) => turnOffChain(home, keys, name).then(() => ({})),
  })
  return async (method: string, params: unknown, keys: OwnerKeys): Promise<unknown> => {
    refuseOnDevice(home, 'turn a network on or off')
    const result = await dispatch(method, params, keys)
    await watch.refresh()
    return result
  }
}
