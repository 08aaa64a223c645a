import type { Device } from '../messages/devices.ts'
import { quote } from './text.ts'

/** What the owner is told before a new passphrase is set. `devices` is absent where they cannot be listed. */
export function unpairingWarning(devices: Device[] | undefined): string | undefined {
  if (devices?.length === 0) return undefined
  const names = devices ? `: ${devices.map(({ name }) => quote(name)).join(', ')}` : ''
  return `A new passphrase unpairs every device${names}. Each must then be paired again.`
}
