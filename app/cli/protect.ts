import { CLIENT_IDS, findClient, thisMachine } from '../clients/client.ts'
import { type Change, type FileOutcome, protect, unprotect } from '../clients/protect.ts'
import { gateState, type ServerStatus } from '../clients/servers.ts'
import { HOOKS } from '../gate/hooks.ts'
import { clientLines, stateLine } from './client-list.ts'
import { type Define, examples, exitCodeOf } from './command.ts'
import { count, dim, green, type Line, report, yellow } from './output.ts'
import { agentHomeOf, withRemoteOptions } from './remote.ts'

const CHANGES: Record<Exclude<Change, 'protect'>, [planned: string, done: string]> = {
  repair: ['would be pointed at this Purser and home', 'now points at this Purser and home'],
  unprotect: ['would be restored', 'restored'],
}

type Gate = Pick<ServerStatus, 'state' | 'note'>

function serverLine(server: FileOutcome['servers'][number], gate: Gate, applied: boolean): Line {
  const { change, trial } = server
  if (trial?.breaks) return [yellow('left as it is'), `: ${trial.note}`]
  if (!change) return stateLine(server)
  if (change !== 'protect') return green(CHANGES[change][applied ? 1 : 0])
  const caveat = trial?.note ? [yellow(`; but ${trial.note}`)] : []
  if (gate.state === 'protected') return [green(applied ? 'now protected' : 'would be protected'), ...caveat]
  return [applied ? 'now ' : 'would be ', stateLine(gate), ...caveat].flat()
}

function fileLines(file: FileOutcome, gate: Gate, applied: boolean): Line[] {
  const lines = clientLines(file, (server) => serverLine(server, gate, applied))
  return [...lines, ...(file.backup ? [dim(`  Backup: ${file.backup}`)] : []), '']
}

function conclusion(name: string, files: FileOutcome[], changes: number, applied: boolean): string {
  if (files.length === 0) return `Found no config of any of these clients: ${CLIENT_IDS}.`
  if (changes === 0) return 'Nothing to change.'
  if (applied) return `Changed ${count(changes, 'server')}. Restart each client for this to take effect.`
  return `Nothing was written. To change ${count(changes, 'server')}, run \`purser ${name}\` with --apply.`
}

function hookTips(files: FileOutcome[]): Line[] {
  const gated = files.filter(({ servers }) => servers.some(({ change }) => change === 'protect'))
  return [...new Set(gated.map(({ client }) => client))]
    .filter((client) => client in HOOKS)
    .map(
      (client) => `With \`purser hook install ${client}\`, the gate knows what you asked for, and asks less.`,
    )
}

/** Defines `protect` and `unprotect`. */
const define: Define = (command) => {
  const name = command.name()
  if (name === 'protect') withRemoteOptions(command)
  command
    .argument('[client]', `only one of ${CLIENT_IDS}`)
    .option(
      '--apply',
      `${name === 'protect' ? 'try each server through the gate, then ' : ''}back each file up and change it`,
    )
    .addHelpText('after', examples(name, `${name} --apply`, `${name} cursor --apply`))
    .action(async (only: string | undefined, { apply = false }: { apply?: boolean }) => {
      const client = only === undefined ? undefined : findClient(only).id
      const run = name === 'protect' ? protect : unprotect
      const home = agentHomeOf(command)
      const gate = gateState(home)
      const clients = await run({ home, machine: thisMachine(), apply, client })
      const changes = clients.flatMap(({ servers }) => servers).filter(({ change }) => change).length
      const error = clients.find((file) => file.error)?.error
      report(command, { applied: apply, changes, clients, error }, [
        ...clients.flatMap((file) => fileLines(file, gate, apply)),
        conclusion(name, clients, changes, apply),
        ...(apply ? hookTips(clients) : []),
        ...(name === 'protect' && gate.state === 'observed'
          ? [yellow(`The gate stops no call until you set "mode": "enforce" in ${home.config}.`)]
          : []),
      ])
      if (error) process.exitCode = exitCodeOf(error)
    })
}
export default define
