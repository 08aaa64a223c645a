import { execFile } from 'node:child_process'
import { statfsSync, statSync } from 'node:fs'
import { promisify } from 'node:util'
import { outdatedTemplateOf } from '../../../shared/policy/upgrade.ts'
import { CLIENTS, thisMachine } from '../../clients/client.ts'
import { hasOutdatedHooks } from '../../clients/hook-settings.ts'
import { clientStatuses } from '../../clients/servers.ts'
import { draftState } from '../../home/draft-state.ts'
import { readDraft, readSealed, readVaultFile } from '../../home/drafts.ts'
import type { Home } from '../../home/home.ts'
import { bareBinary, VERSION } from '../../home/install.ts'
import { needsBackup } from '../phrase-backup.ts'
import { type Examinations, type Finding, fail, ok, warn } from './finding.ts'

const MIB = 1024 * 1024
const LOW_DISK_MIB = 500
const FULL_DISK_MIB = 20

export function clients(home: Home): Finding[] {
  const again = 'Run `purser connect` or `purser protect --apply` again.'
  return clientStatuses(home, thisMachine()).flatMap(({ file, servers, error }) => [
    ...(error ? [warn(error.message, error.hint)] : []),
    ...servers.flatMap(({ name, state, note }) => {
      if (state === 'broken') return fail(`${name} in ${file} cannot start: ${note}.`, again)
      if (state === 'elsewhere') return warn(`${name} in ${file} uses another home, ${note}.`, again)
      if (state === 'wallet') return ok(`${file} has the wallet.`)
      if (state === 'observed')
        return warn(
          `${name} in ${file} is only observed: no call is stopped.`,
          'Set "mode": "enforce" in config.json.',
        )
      if (state !== 'unprotected') return []
      return warn(`What the agent reads from ${name} in ${file} is not traced.`, 'See `purser protect`.')
    }),
  ])
}

function outdatedHooks(home: Home): Finding[] {
  return CLIENTS.filter((client) => hasOutdatedHooks(client, thisMachine(), home)).map(({ id, name }) =>
    warn(
      `The hooks in ${name} were written for another version, Node or home.`,
      `Run \`purser hook install ${id}\`.`,
    ),
  )
}

/** What can be told from the installation and the home's files. */
export const machine = (home: Home): Examinations => ({
  async Program() {
    const { stdout } = await promisify(execFile)(bareBinary(), ['--version'])
    return ok(`Purser ${VERSION} on Node ${process.version} and Bare ${stdout.trim()}.`)
  },
  Home() {
    readVaultFile(home)
    const isOpen = process.platform !== 'win32' && (statSync(home.dir).mode & 0o077) !== 0
    return isOpen ? warn(`Other users can look into ${home.dir}.`, 'Run `chmod 700` on it.') : ok(home.dir)
  },
  Backup() {
    if (!needsBackup(home)) return []
    return warn(
      'The backup of the recovery phrase is not proved. Without it, a lost disk loses the funds.',
      'Run `purser wallet export`, write the words down and type three of them back.',
    )
  },
  Disk() {
    const { bavail, bsize } = statfsSync(home.dir)
    const free = Math.floor((bavail * bsize) / MIB)
    if (free >= LOW_DISK_MIB) return ok(`${(free / 1024).toFixed(1)} GiB free.`)
    return (free < FULL_DISK_MIB ? fail : warn)(
      `${free} MiB free.`,
      'Make room: what cannot be recorded is not paid.',
    )
  },
  async Drafts() {
    await readDraft(home, undefined, undefined, { sealed: readSealed(home) })
    if (!draftState(home).unappliedDraft) return ok('policy.yaml and config.json are as they were sealed.')
    return warn('policy.yaml or config.json has edits that are not in force.', 'See `purser policy apply`.')
  },
  Rules() {
    const policy = readSealed(home)?.policy
    if (!policy || !outdatedTemplateOf(policy)) return []
    const message =
      "The gate's rules are an earlier release's, which let secrets and links from content through."
    return warn(message, 'Review the new ones with `purser policy upgrade`.')
  },
  Clients: () => [...clients(home), ...outdatedHooks(home)],
})
