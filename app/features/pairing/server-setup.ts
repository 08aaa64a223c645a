import * as v from 'valibot'
import { Mode } from '../../../shared/config/gate.ts'
import { type Api, caller, dispatcher } from '../../../shared/messages/api.ts'
import { type Owners, speaksForOwner } from '../../../shared/messages/devices.ts'
import { SignedAction } from '../../../shared/messages/owner-action.ts'
import { createOwnerCheck, signAction } from '../../../shared/messages/owner-proof.ts'
import { openApi } from '../../../shared/messages/ui-api.ts'
import { Nothing, parse } from '../../../shared/schema.ts'
import type { DaemonCalls } from '../../daemon/client.ts'
import type { Host } from '../../daemon/feature.ts'
import type { Owner } from '../../owner/actions.ts'
import { setConfigKey } from '../../owner/settings.ts'
import { listClients } from '../../owner/ui/clients.ts'

const SetMode = v.object({ type: v.literal('set-mode'), mode: Mode })

/** The clients and the mode are files on the server, which a device reaches through the daemon. */
const setupApi = {
  'setup/clients': openApi['ui/clients'],
  'setup/challenge': { params: Nothing, result: v.object({ challenge: v.string() }) },
  'setup/mode': { params: SignedAction, result: Nothing },
} satisfies Api

export function serveSetup(host: Host): (method: string, params: unknown) => unknown {
  let owners: Owners = { devices: [] }
  const owner = createOwnerCheck(
    (key) => speaksForOwner(owners, key),
    () => performance.now(),
  )
  return dispatcher(setupApi, {
    'setup/clients': () => listClients(host.home),
    'setup/challenge': () => ({ challenge: owner.challenge() }),
    async 'setup/mode'(signed) {
      owners = await host.wallet('devices', {})
      await setConfigKey(host.home, 'mode', parse(SetMode, owner.verify(signed)).mode)
      return {}
    },
  })
}

export const serverClients = ({ link }: DaemonCalls) => caller(setupApi, link.request)('setup/clients', {})

export async function setServerMode({ daemon, signing }: Owner, mode: Mode): Promise<void> {
  const call = caller(setupApi, daemon.link.request)
  const { challenge } = await call('setup/challenge', {})
  await call('setup/mode', signAction(signing, challenge, { type: 'set-mode', mode }))
}
