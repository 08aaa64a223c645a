import * as v from 'valibot'
import { hex, text } from '../schema.ts'

export const DeviceName = v.pipe(text(60), v.trim(), v.minLength(1, 'Expected a name'))

export const Device = v.object({
  id: v.string(),
  name: DeviceName,
  pairedAt: v.number(),
  /** Signs the owner's actions. */
  key: hex(32),
  /** Opens a connection, and proves nothing to the isolate. */
  linkKey: hex(32),
  /** Whether it can unlock the wallet. */
  unlocks: v.boolean(),
})
export type Device = v.InferOutput<typeof Device>

export const NewDevice = v.object({
  ...v.pick(Device, ['name', 'key', 'linkKey']).entries,
  /** The vault's key, sealed to the device's unlock key. Without it, no secret of the device opens the vault. */
  vaultKeyBox: v.optional(hex(80)),
})
export type NewDevice = v.InferOutput<typeof NewDevice>

/** Whose signature counts as the owner's. `owner` is the passphrase's key, absent before `purser init`. */
export const Owners = v.object({ owner: v.optional(hex(32)), devices: v.array(Device) })
export type Owners = v.InferOutput<typeof Owners>

export const speaksForOwner = ({ owner, devices }: Owners, key: string): boolean =>
  key === owner || devices.some((device) => device.key === key)

/** Something that had the owner's trust in an older copy of the journal, and needs the owner's word again. */
export const Suspended = v.object({
  kind: v.picklist(['device', 'phone', 'agent', 'strategy']),
  id: text(100),
  name: v.string(),
})
export type Suspended = v.InferOutput<typeof Suspended>
