import crypto from 'hypercore-crypto'
import { PurserError } from '../../shared/errors.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import type { Handler } from '../../shared/messages/link.ts'
import { createOwnerCheck, signAction } from '../../shared/messages/owner-proof.ts'
import { boxKeyPair, unseal } from '../../shared/messages/sealed-box.ts'
import { Unlocked, type Unlocking } from '../../shared/messages/secret-api.ts'
import { UnlockRequest, unlockApi } from '../../shared/messages/unlock-api.ts'
import { parse } from '../../shared/schema.ts'
import { readDevices } from '../owner/devices.ts'
import { readVault } from '../store/vault-file.ts'
import { serveLocked } from './locked.ts'
import { serveOwner } from './openings.ts'
import { pinnedKeys } from './pinned-key.ts'
import type { Surroundings } from './surroundings.ts'

/**
 * Serves a locked wallet that a paired device can unlock. The device's secret is sealed to a key that
 * lives only in this process and serves one unlock, so whoever relays it can neither read nor reuse it.
 */
export function serveUnlockable(surroundings: Surroundings): Handler {
  const { home, clock, exit } = surroundings
  const locked = serveLocked(surroundings)
  const boxKeys = boxKeyPair(crypto.randomBytes(32))
  let deviceKeys: string[] = []
  const check = createOwnerCheck((key) => deviceKeys.includes(key), clock.elapsed)
  let opening: Promise<unknown> | undefined
  let opened: Handler | undefined

  async function open(unlocking: Unlocking): Promise<Unlocked> {
    try {
      await (await locked.storage())?.close()
      const secrets = serveOwner(surroundings, (handle) => {
        opened = handle
      })
      return parse(Unlocked, await secrets('unlock', unlocking))
    } catch (error) {
      // The store is closed, so a new locked isolate takes over once the error has been sent.
      setTimeout(() => exit(error), 0)
      throw error
    }
  }

  const dispatch = dispatcher(unlockApi, {
    unlockOffer: ({ nonce }) =>
      signAction(pinnedKeys(home), nonce, {
        type: 'unlock-offer',
        boxKey: boxKeys.publicKey.toString('hex'),
        challenge: check.challenge(),
      }),
    async unlockByDevice(signed) {
      const keys = pinnedKeys(home)
      const devices = await readDevices((await locked.storage())?.store, readVault(home)?.owner)
      deviceKeys = devices.map(({ key }) => key)
      const { box, seconds, ownerOnly } = parse(UnlockRequest, check.verify(signed))
      const device = devices.find(({ key }) => key === signed.key)
      const seed = unseal(boxKeys, box)
      const vaultKey = seed && device?.vaultKeyBox && unseal(boxKeyPair(seed), device.vaultKeyBox)
      if (!vaultKey) {
        throw new PurserError('not_unlocked', "The device's key does not open the vault.", 'Try again.')
      }
      boxKeys.secretKey.fill(0)
      const unlocked = open({ vaultKey: vaultKey.toString('hex'), seconds, ownerOnly })
      opening = unlocked
      return signAction(keys, signed.signature, await unlocked)
    },
  })

  return async (method, params) => {
    if (opening) await opening
    if (opened) return opened(method, params)
    return Object.hasOwn(unlockApi, method) ? dispatch(method, params) : locked.handle(method, params)
  }
}
