import HyperDHT, { type SecretStream } from 'hyperdht'
import { dhtOptions, refuseOutsideDht } from '../../../shared/config/swarm.ts'
import { dispatcher } from '../../../shared/messages/api.ts'
import type { Device } from '../../../shared/messages/devices.ts'
import type { Link } from '../../../shared/messages/link.ts'
import { linkOver } from '../../../shared/messages/relay.ts'
import { sealTo } from '../../../shared/messages/sealed-box.ts'
import { HOST_KEY_FILE, ISOLATE_KEY_FILE } from '../../../shared/messages/unlock-api.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import { MINUTE, sleep, within } from '../../../shared/time.ts'
import { ensureDaemon } from '../../daemon/client.ts'
import { readConfig, readVaultFile } from '../../home/drafts.ts'
import type { Home } from '../../home/home.ts'
import { act } from '../../owner/actions.ts'
import type { OwnerKeys } from '../../owner/keys.ts'
import { asOwner } from '../../owner/session.ts'
import { keyPairOf, publicKeyOf, randomHex } from './device.ts'
import {
  codeOf,
  type DeviceSide,
  encodeInvite,
  handshakeApi,
  notPaired,
  type ServerSide,
} from './handshake.ts'
import { refuseOnDevice } from './paired.ts'
import { ensureSeed } from './server-keys.ts'

const INVITE_LIFE_MS = 10 * MINUTE
const FAREWELL_MS = 2000

export interface Applicant {
  name: string
  code: string
  /** The owner saw the same code on the device. Waits for the device to say so too, then lists it. */
  accept(terms: { unlocks: boolean }): Promise<Device>
}

export interface OpenInvite {
  invite: string
  expiresAt: number
  /** The first device to come. The invite serves no other. */
  joined: Promise<Applicant>
  close(): Promise<void>
}

function deferred<T>(): {
  promise: Promise<T>
  resolve(value: T | Promise<T>): void
  reject(error: Error): void
} {
  let settle = { resolve(_value: T | Promise<T>) {}, reject(_error: Error) {} }
  const promise = new Promise<T>((resolve, reject) => {
    settle = { resolve, reject }
  })
  // It may fail before anyone waits for it.
  promise.catch(() => {})
  return { promise, ...settle }
}

async function enlist(
  home: Home,
  keys: OwnerKeys,
  { name, key, linkKey, unlockKey }: DeviceSide,
  unlocks: boolean,
): Promise<Device> {
  const vaultKeyBox = unlocks ? sealTo(unlockKey, Buffer.from(keys.credentials.vaultKey, 'hex')) : undefined
  await asOwner(home, keys, (owner) =>
    act(owner, { type: 'pair-device', device: { name, key, linkKey, vaultKeyBox } }),
  )
  // The device needs a daemon to connect to, locked or not.
  const daemon = await ensureDaemon(home)
  const { devices } = await daemon.wallet('devices', {}).finally(daemon.link.close)
  const device = devices.find((each) => each.key === key)
  if (!device) throw notPaired('The wallet does not list the device.')
  return device
}

/** This process meets the device itself, so neither the daemon nor the swarm worker has a part in pairing. */
export async function openInvite(home: Home, keys: OwnerKeys, lifeMs = INVITE_LIFE_MS): Promise<OpenInvite> {
  refuseOnDevice(home, 'invite another')
  const { bootstrap } = readConfig(home.config).swarm
  refuseOutsideDht(readVaultFile(home).sandbox, bootstrap)
  const own: ServerSide = {
    hostKey: publicKeyOf(ensureSeed(home, HOST_KEY_FILE)),
    isolateKey: publicKeyOf(ensureSeed(home, ISOLATE_KEY_FILE)),
    nonce: randomHex(),
  }
  const [listenSeed, seed] = [randomHex(), randomHex()]
  const [joined, confirmed, listed] = [deferred<Applicant>(), deferred<void>(), deferred<Device>()]
  let guest: SecretStream | undefined
  let gone: Promise<void> | undefined
  let commitment: string | undefined

  function end(message: string): void {
    for (const step of [joined, confirmed, listed]) step.reject(notPaired(message))
  }

  const dispatch = dispatcher(handshakeApi, {
    commit({ digest }) {
      commitment ??= digest
      return own
    },
    reveal(device) {
      if (digestOf(device) !== commitment) {
        end('The device changed its keys midway.')
        return listed.promise
      }
      async function accept({ unlocks }: { unlocks: boolean }): Promise<Device> {
        await confirmed.promise
        const listing = enlist(home, keys, device, unlocks)
        listed.resolve(listing)
        return listing
      }
      joined.resolve({ name: device.name, code: codeOf(device, own), accept })
      return {}
    },
    accept() {
      confirmed.resolve()
      return listed.promise.then(() => ({}))
    },
  })

  const dht = new HyperDHT(dhtOptions(bootstrap))
  const invited = keyPairOf(seed).publicKey
  const server = dht.createServer(
    { firewall: (key) => guest !== undefined || !key.equals(invited) },
    (stream) => {
      // The first to speak takes the invite, since a device dials again when a connection carries nothing.
      const link: Link = linkOver(stream, (method, params) => {
        guest ??= stream
        if (stream !== guest) return link.close()
        gone ??= link.closed.then(() => end('The device left before pairing was done.'))
        return dispatch(method, params)
      })
    },
  )
  await server.listen(keyPairOf(listenSeed))

  const expiresAt = Date.now() + lifeMs
  const timer = setTimeout(() => close('The invite has expired.'), lifeMs)
  let closing: Promise<void> | undefined

  function close(message: string): Promise<void> {
    clearTimeout(timer)
    end(message)
    // The device hangs up once it has its answer.
    closing ??= within(FAREWELL_MS, gone ?? sleep(0)).then(() => {
      guest?.destroy()
      return dht.destroy()
    })
    return closing
  }

  return {
    invite: encodeInvite({ key: publicKeyOf(listenSeed), seed, expiresAt, bootstrap }),
    expiresAt,
    joined: joined.promise,
    close: () => close('Pairing was declined on the server.'),
  }
}
