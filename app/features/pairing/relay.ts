import { hasCode, messageOf } from '../../../shared/errors.ts'
import { caller } from '../../../shared/messages/api.ts'
import type { Link } from '../../../shared/messages/link.ts'
import { relayApi } from '../../../shared/messages/relay.ts'
import { HOST_KEY_FILE } from '../../../shared/messages/unlock-api.ts'
import type { Host } from '../../daemon/feature.ts'
import type { Swarm } from '../../daemon/swarm.ts'
import { readVaultFile } from '../../home/drafts.ts'
import { watchSaves } from '../../home/watch-saves.ts'
import { readSeed } from './server-keys.ts'

/** Keeps the swarm worker listening for the devices that the isolate lists, and for no other. */
export function relayDevices(host: Host, swarm: Swarm): void {
  let admission: { seed: string; linkKeys: string[] } | undefined
  let updated = Promise.resolve()
  let following: Promise<void> | undefined

  const admit = async (request: Link['request']): Promise<unknown> =>
    admission && caller(relayApi, request)('devices/admit', { ...admission, socket: host.home.socket })

  async function listed(): Promise<string[]> {
    const { owner, devices } = await host.wallet('devices', {})
    // A new passphrase ends every pairing, and an isolate that is about to lock has not heard of it.
    return owner === readVaultFile(host.home).owner ? devices.map(({ linkKey }) => linkKey) : []
  }

  async function update(): Promise<void> {
    const seed = readSeed(host.home, HOST_KEY_FILE)
    const linkKeys = seed ? await listed() : []
    if (linkKeys.length > 0)
      following ??= import('./server-draft.ts').then(({ followSeals }) => followSeals(host))
    await following
    admission = seed && linkKeys.length > 0 ? { seed, linkKeys } : undefined
    swarm.refresh()
    await admit(swarm.request)
  }

  function refresh(): void {
    updated = updated.then(update).catch((error) => {
      // The daemon is stopping.
      if (!hasCode(error, 'swarm_off')) host.log(`Devices cannot connect: ${messageOf(error)}`)
    })
  }

  swarm.attach({ prefix: 'devices/', wanted: () => admission !== undefined, start: admit })
  host.events.subscribe(({ type }) => type.startsWith('device.') && refresh())
  watchSaves(host.home.vault, refresh)
  refresh()
}
