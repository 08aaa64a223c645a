import { dispatcher } from '../../../shared/messages/api.ts'
import { receivingApi } from '../../../shared/messages/receiving-api.ts'
import type { Home } from '../../home/home.ts'
import { proveAddresses } from '../addresses.ts'
import type { OwnerKeys } from '../keys.ts'
import { changeRoute } from '../routes.ts'
import type { Watch } from './watch.ts'

export const receivingMethods = (home: Home, watch: Watch) =>
  dispatcher<typeof receivingApi, OwnerKeys>(receivingApi, {
    'ui/addresses': (_params, keys) => proveAddresses(home, keys),
    'ui/lightningInvoice': async (order, keys) =>
      (await import('../lightning-invoice.ts')).provedInvoice(home, keys, order),
    async 'ui/route'({ name, settings }, keys) {
      const { apply } = await changeRoute(home, await watch.daemon(), name, settings)
      await apply(keys)
      await watch.refresh()
      return {}
    },
  })
