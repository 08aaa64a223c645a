// Changes the policy in force by one command, with none of the edits that wait in policy.yaml.
import type { Command } from 'commander'
import type { Sealed } from '../../shared/config/sealed.ts'
import { type Change, describeChanges } from '../../shared/policy/diff.ts'
import { warningsOf } from '../../shared/policy/warnings.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { seal } from '../owner/actions.ts'
import { type Amendment, amendDraft, amended } from '../owner/remember.ts'
import { asOwner } from '../owner/session.ts'
import { changeLines, warningLines } from './change-list.ts'
import { homeOf } from './command.ts'
import { withDaemon } from './daemon.ts'
import { green, type Line } from './output.ts'
import { confirm, preview } from './prompt.ts'
import { secretsOf } from './secrets.ts'

export async function policyInForce(command: Command): Promise<Sealed> {
  const { sealed } = await withDaemon(homeOf(command), ({ wallet }) => wallet('sealed', {}))
  if (sealed) return sealed
  throw notInitialized()
}

/** Shows what changes, seals it, and returns what to report. */
export async function amendPolicy(
  command: Command,
  base: Sealed,
  amend: Amendment,
  dryRun = false,
): Promise<[{ version?: number; changes: Change[]; warnings: string[] }, Line[]]> {
  const home = homeOf(command)
  const draft = amended(base, amend)
  // Writing the text back can change its layout alone.
  const changes = describeChanges(base, { ...draft, text: base.text })
  const warnings = warningsOf(draft)
  const unsealed = { version: base.version, changes, warnings }
  if (changes.length === 0) return [unsealed, [`Version ${base.version} of the policy says so already.`]]
  const shown = [`Changes to version ${base.version}:`, ...changeLines(changes), ...warningLines(warnings)]
  if (dryRun) return [unsealed, [...shown, 'Nothing was sealed.']]

  const secrets = secretsOf(command)
  preview(command, shown)
  await confirm(command, 'Seal them?')
  const { acceptRisk } = command.opts()
  const version = await asOwner(home, await secrets.owner(), (owner) => seal(owner, draft, base, acceptRisk))
  if (!isPaired(home)) await amendDraft(home, base, amend)
  return [{ version, changes, warnings }, [green(`Version ${version} is sealed and in force.`)]]
}
