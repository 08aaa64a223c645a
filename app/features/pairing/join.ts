import { existsSync } from 'node:fs'
import { hostname } from 'node:os'
import HyperDHT from 'hyperdht'
import { dhtOptions } from '../../../shared/config/swarm.ts'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { caller } from '../../../shared/messages/api.ts'
import { DeviceName } from '../../../shared/messages/devices.ts'
import { linkOver } from '../../../shared/messages/relay.ts'
import { boxKeyPair } from '../../../shared/messages/sealed-box.ts'
import { parse } from '../../../shared/schema.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import { stopDaemon } from '../../daemon/client.ts'
import type { Home } from '../../home/home.ts'
import type { OwnerKeys } from '../../owner/keys.ts'
import { keyPairOf, publicKeyOf, randomHex, writeDeviceFile } from './device.ts'
import { dial } from './dial.ts'
import { codeOf, type DeviceSide, decodeInvite, handshakeApi, notPaired } from './handshake.ts'

export interface Joining {
  code: string
  /** The owner saw the same code on the server. Resolves once the server agrees, and this home is paired. */
  accept(): Promise<void>
  close(): Promise<void>
}

export function refuseOwnWallet(home: Home): void {
  if (!existsSync(home.vault)) return
  throw new PurserError('wallet_exists', 'This home has a wallet of its own.', 'Join from another --home.')
}

/** `keys` are those of the passphrase that will guard this device's secrets. */
export async function joinInvite(
  home: Home,
  text: string,
  { credentials }: OwnerKeys,
  name = hostname().slice(0, 60),
): Promise<Joining> {
  refuseOwnWallet(home)
  const { key, seed, expiresAt, bootstrap } = decodeInvite(text)
  const [signingSeed, unlockSeed, linkSeed] = [randomHex(), randomHex(), randomHex()]
  const own: DeviceSide = {
    name: parse(DeviceName, name, 'usage', 'Name the device in up to 60 characters.'),
    key: publicKeyOf(signingSeed),
    linkKey: publicKeyOf(linkSeed),
    unlockKey: boxKeyPair(Buffer.from(unlockSeed, 'hex')).publicKey.toString('hex'),
    nonce: randomHex(),
  }

  const dht = new HyperDHT(dhtOptions(bootstrap))
  // The server's clock ends an invite. This one only explains.
  const why =
    Date.now() > expiresAt
      ? 'The invite has expired.'
      : 'The invite is used up, or the server is out of reach.'
  const stream = await dial(dht, key, keyPairOf(seed)).catch(async () => {
    await dht.destroy()
    throw notPaired(why)
  })
  const link = linkOver(stream)
  const call = caller(handshakeApi, link.request)
  const lostAs = (message: string) => (error: unknown) =>
    Promise.reject(hasCode(error, 'connection_lost') ? notPaired(message) : error)

  async function close(): Promise<void> {
    link.close()
    await dht.destroy()
  }

  try {
    const server = await call('commit', { digest: digestOf(own) }).catch(lostAs(why))
    const ended = lostAs('The server ended the pairing.')
    await call('reveal', own).catch(ended)
    return {
      code: codeOf(own, server),
      async accept() {
        await call('accept', {}).catch(ended)
        // A daemon that was started here before would be out of reach from now on.
        await stopDaemon(home)
        const { hostKey, isolateKey } = server
        await writeDeviceFile(
          home,
          credentials,
          { hostKey, bootstrap, linkSeed },
          { signingSeed, unlockSeed, isolateKey },
        )
      },
      close,
    }
  } catch (error) {
    await close()
    throw error
  }
}
