import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { Device, NewDevice, type Owners, speaksForOwner } from '../../shared/messages/devices.ts'
import { hex } from '../../shared/schema.ts'
import type { Store } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Clock } from '../core/clock.ts'
import type { Signatory } from '../core/wallet.ts'
import type { Journal } from '../store/journal.ts'
import { SUSPENDED_BECAUSE, type Suspendable } from './suspension.ts'

const KEY = 'devices'
const LAST_OWNER = 'last-owner'
const MAX_DEVICES = 16

const Stored = v.object({
  ...Device.entries,
  ...NewDevice.entries,
  pairedBy: hex(32),
  suspended: v.optional(v.boolean()),
})
type Stored = v.InferOutput<typeof Stored>

export interface Devices extends Suspendable {
  signatoryOf(signer: string): Signatory
  owners(): Owners
  /** `signer` signed the action. */
  pair(device: NewDevice, signer: string): void
  revoke(id: string): void
}

/** A device stands on the passphrase that paired it, so a new passphrase ends it even in an old journal. */
export async function readStoredDevices(
  store: Store | undefined,
  owner: string | undefined,
): Promise<Stored[]> {
  const stored = (await store?.get(KEY, v.array(Stored))) ?? []
  return stored.filter(({ pairedBy }) => pairedBy === owner)
}

/** Those that speak for the owner. */
export const readDevices = async (store: Store | undefined, owner: string | undefined): Promise<Stored[]> =>
  (await readStoredDevices(store, owner)).filter(({ suspended }) => !suspended)

export const ownersOf = (owner: string | undefined, stored: Stored[]): Owners => ({
  owner,
  devices: stored.filter(({ suspended }) => !suspended).map((device) => v.parse(Device, device)),
})

/** A passphrase is changed while the journal is closed, so it is noticed at the next opening by its key. */
async function noteNewPassphrase(store: Store, journal: Journal, owner: string): Promise<void> {
  const last = await store.get(LAST_OWNER, hex(32))
  if (last === owner) return
  store.put(LAST_OWNER, owner)
  const all = (await store.get(KEY, v.array(Stored))) ?? []
  const unpaired = all.filter(({ pairedBy }) => pairedBy !== owner).map(({ name }) => name)
  // Version 0.1.0 did not store the key, and then only its devices show a change.
  if (last === undefined && unpaired.length === 0) return
  store.put(KEY, await readStoredDevices(store, owner))
  const names = unpaired.map((name) => quote(name)).join(', ')
  journal.append({
    type: 'wallet.passphrase_changed',
    summary: `The passphrase was changed${names && `, which unpaired ${names}`}.`,
    data: { unpaired },
  })
}

export async function openDevices(
  store: Store,
  journal: Journal,
  clock: Clock,
  owner: string,
): Promise<Devices> {
  await noteNewPassphrase(store, journal, owner)
  let stored = await readStoredDevices(store, owner)

  function save(
    devices: Stored[],
    change: 'paired' | 'revoked' | 'suspended' | 'reinstated',
    { id, name }: Device,
  ): void {
    stored = devices
    store.put(KEY, stored)
    journal.append({
      type: `device.${change}`,
      summary:
        change === 'suspended'
          ? `The device ${quote(name)} ${SUSPENDED_BECAUSE}`
          : `The owner ${change} the device ${quote(name)}.`,
      data: { device: id, name },
    })
  }

  function requirePassphrase(signer: string): void {
    if (signer !== owner)
      throw new PurserError('not_owner', 'A device cannot pair another.', 'Use the passphrase on the server.')
  }

  const setSuspended = (device: Stored, suspended?: true): Stored[] =>
    stored.map((each) => (each.id === device.id ? { ...each, suspended } : each))

  return {
    owners: () => ownersOf(owner, stored),
    signatoryOf: (signer) => ({
      id: signer,
      name: stored.find(({ key }) => key === signer)?.name ?? 'passphrase',
      check() {
        if (speaksForOwner(ownersOf(owner, stored), signer)) return
        const message = 'This device has been revoked or suspended, so nothing was done.'
        throw new PurserError('not_owner', message, 'See `purser devices` on the server.')
      },
    }),
    suspendAll() {
      for (const device of stored)
        if (!device.suspended) save(setSuspended(device, true), 'suspended', device)
    },
    reinstate(id, signer) {
      requirePassphrase(signer)
      const device = stored.find((each) => each.id === id && each.suspended)
      if (device) save(setSuspended(device), 'reinstated', device)
      return device !== undefined
    },
    pair(given, signer) {
      requirePassphrase(signer)
      const id = `d_${given.key.slice(0, 10)}`
      if (stored.some((device) => device.id === id)) {
        throw new PurserError('already_paired', `${id} is paired already.`, 'See `purser devices`.')
      }
      if (stored.length >= MAX_DEVICES) {
        const hint = 'Revoke one with `purser devices --revoke ID`.'
        throw new PurserError('too_many_devices', `${MAX_DEVICES} devices are paired already.`, hint)
      }
      const device = {
        ...given,
        id,
        unlocks: given.vaultKeyBox !== undefined,
        pairedAt: clock.now(),
        pairedBy: owner,
      }
      save([...stored, device], 'paired', device)
    },
    revoke(id) {
      const device = stored.find((each) => each.id === id)
      if (!device)
        throw new PurserError('not_found', `There is no device ${quote(id)}.`, 'See `purser devices`.')
      save(
        stored.filter((each) => each !== device),
        'revoked',
        device,
      )
    },
  }
}
