// What the commands that show an address for receiving have in common.
import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { CONTRADICTED, PROVED } from '../../shared/wording/address.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { OwnerKeys } from '../owner/keys.ts'
import { homeOf, usage } from './command.ts'
import { green, type Line, red } from './output.ts'

export const verifyOption = [
  '--verify',
  'prove the address from your own keys, which needs the passphrase',
] as const

export const proofLines = (contradicted: boolean): Line[] => [
  green(PROVED),
  ...(contradicted ? [red(CONTRADICTED), 'Run `purser unlock` to start a fresh daemon.'] : []),
]

/** The owner's keys, if the address is to be proved. A person at a terminal is offered that unasked. */
export async function keysToProve(command: Command, what = 'address'): Promise<OwnerKeys | undefined> {
  const { verify, passphraseStdin, json, url, agent } = command.optsWithGlobals()
  if (url !== undefined && (verify || passphraseStdin))
    throw usage(`An ${what} from --url cannot be proved.`, 'Run it on the server, or on a paired device.')
  if (verify || passphraseStdin) return (await import('./secrets.ts')).secretsOf(command).owner()
  const home = homeOf(command)
  const isPerson = process.stdin.isTTY && process.stdout.isTTY && !json && !url && !agent
  if (!isPerson || !(isPaired(home) || existsSync(home.vault))) return undefined
  const [{ ask }, { ownerKeys }] = await Promise.all([import('./prompt.ts'), import('../owner/keys.ts')])
  const passphrase = await ask(`Passphrase, to prove the ${what} (or Enter, to skip that): `, {
    hidden: true,
  })
  return passphrase === '' ? undefined : ownerKeys(home, passphrase)
}
