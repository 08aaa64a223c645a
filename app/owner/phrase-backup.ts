// Whether the owner has yet to show that a new wallet's recovery phrase is written down.
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Home } from '../home/home.ts'

/** It is only a reminder, so a plain file will do. A wallet from a typed phrase never has one. */
const reminderOf = (home: Home): string => join(home.dir, 'phrase-not-backed-up')

export const needsBackup = (home: Home): boolean => existsSync(reminderOf(home)) && existsSync(home.vault)

export function setNeedsBackup(home: Home, needed: boolean): void {
  if (needed) writeFileSync(reminderOf(home), '')
  else rmSync(reminderOf(home), { force: true })
}
