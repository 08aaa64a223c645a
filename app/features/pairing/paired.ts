import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { PurserError } from '../../../shared/errors.ts'
import type { Home } from '../../home/home.ts'

export const DEVICE_FILE = 'device.json'

export const deviceFileOf = (home: Home): string => join(home.dir, DEVICE_FILE)

/**
 * Whether this home is a device's, whose wallet is on a server. A home with a vault never is, so a file
 * that an agent adds cannot point the owner's client elsewhere.
 */
export const isPaired = (home: Home): boolean => existsSync(deviceFileOf(home)) && !existsSync(home.vault)

/** Deletes a device's keys. It needs no passphrase, since a lost one is a reason to start again. */
export function forgetServer(home: Home): void {
  if (!isPaired(home))
    throw new PurserError(
      'not_paired',
      'This home is not paired with a server.',
      'There is nothing to forget.',
    )
  rmSync(deviceFileOf(home))
}

export function refuseOnDevice(home: Home, what: string): void {
  if (!isPaired(home)) return
  throw new PurserError(
    'not_over_link',
    `This home is a paired device's, and cannot ${what}.`,
    'Do that on the server, or use another --home.',
  )
}
