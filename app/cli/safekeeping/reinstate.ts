import type { Command } from 'commander'
import { PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'
import { act } from '../../owner/actions.ts'
import { asOwner } from '../../owner/session.ts'
import { type Define, examples, homeOf } from '../command.ts'
import { withDaemon } from '../daemon.ts'
import { indent, report } from '../output.ts'
import { secretsOf } from '../secrets.ts'

async function list(command: Command): Promise<void> {
  const { suspended = [] } = await withDaemon(homeOf(command), ({ wallet }) => wallet('state', {}))
  const rows = suspended.map(({ kind, id, name }) => `${kind} ${id}${name === id ? '' : `, ${quote(name)}`}`)
  const advice =
    'Reinstate those that you still trust with `purser reinstate NAME…`. You may have revoked some since the backup.'
  report(
    command,
    { suspended },
    rows.length > 0 ? ['Suspended:', ...indent(rows), advice] : ['Nothing is suspended.'],
  )
}

async function reinstate(command: Command, names: string[]): Promise<void> {
  const reinstated = await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
    const { suspended = [] } = await owner.daemon.wallet('state', {})
    const chosen = [...new Set(names)].map((name) => {
      const [found, other] = suspended.filter(({ kind, id }) =>
        [id, `${kind}:${id}`].includes(name.trim().toLowerCase()),
      )
      if (found && !other) return found
      const message = `${found ? 'More than one thing' : 'Nothing'} is suspended under the name ${quote(name)}.`
      throw new PurserError(
        'not_found',
        message,
        found ? `Write ${found.kind}:${found.id}.` : 'See `purser reinstate`.',
      )
    })
    for (const { kind, id } of chosen) await act(owner, { type: 'reinstate', kind, id })
    return chosen
  })
  report(
    command,
    { reinstated },
    reinstated.map(({ kind, name }) => `The ${kind} ${quote(name)} is reinstated.`),
  )
}

const define: Define = (command) => {
  command
    .argument(
      '[name...]',
      "an agent's or a strategy's name, or a device's or a phone's id; with none, it lists them",
    )
    .addHelpText('after', examples('reinstate', 'reinstate research d_1a2b3c4d5e'))
    .action((names: string[]) => (names.length > 0 ? reinstate(command, names) : list(command)))
}
export default define
