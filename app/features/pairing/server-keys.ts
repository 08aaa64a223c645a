import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { KeyFile, PAIRING_FORMAT, parsePairingFile } from '../../../shared/messages/unlock-api.ts'
import { type Home, readText } from '../../home/home.ts'

export function readSeed(home: Home, name: string): string | undefined {
  const content = readText(join(home.dir, name))
  return content && parsePairingFile(name, KeyFile, content).seed
}

/** The seed in one of the server's key files, which the first pairing makes. */
export function ensureSeed(home: Home, name: string): string {
  const known = readSeed(home, name)
  if (known) return known
  const seed = randomBytes(32).toString('hex')
  const content = `${JSON.stringify({ format: PAIRING_FORMAT, seed })}\n`
  writeFileSync(join(home.dir, name), content, { mode: 0o600, flush: true })
  return seed
}
