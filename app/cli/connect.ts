import { CLIENT_IDS, findClient, installedClients, placeToAdd, thisMachine } from '../clients/client.ts'
import { addWallet, connect, walletEntry } from '../clients/connect.ts'
import { MCP_SERVERS } from '../clients/dialect.ts'
import { namedToken } from '../home/token.ts'
import { placeLine } from './client-list.ts'
import { type Define, examples, usage } from './command.ts'
import { count, dim, green, indent, type Line, report } from './output.ts'
import { agentHomeOf, withRemoteOptions } from './remote.ts'

const define: Define = (command) => {
  withRemoteOptions(command)
    .argument('[client]', `one of ${CLIENT_IDS} (default: each one installed)`)
    .option('--project', "add it to this folder's project, not for the user")
    .option('--agent <name>', 'connect it as an agent from `purser agent add`')
    .option('--print', 'change nothing, and print the entry')
    .addHelpText('after', examples('connect', 'connect claude-desktop', 'connect cursor --project'))
    .action(async (name: string | undefined, options: { project?: true; print?: true; agent?: string }) => {
      const home = agentHomeOf(command)
      if (options.agent !== undefined) namedToken(home, options.agent)
      const machine = thisMachine()
      const config = { mcpServers: { purser: walletEntry(home, options.agent) } }
      const dialect = name === undefined ? MCP_SERVERS : findClient(name).dialect
      const byHand = addWallet(dialect, '', config.mcpServers.purser).trim().split(/\r?\n/)
      if (options.print) return report(command, config, byHand)

      const places = (name === undefined ? installedClients(machine) : [findClient(name)]).flatMap((client) =>
        placeToAdd(client, machine, options.project ? 'project' : 'user'),
      )
      if (places.length === 0 && name !== undefined)
        throw usage(`${findClient(name).name} has no config for a project.`, 'Leave out --project.')

      const { tools, clients } = await connect(home, places, options.agent)
      const added = clients.flatMap((client): Line[] => [
        placeLine(client),
        ...indent([
          client.changed ? green('Added the wallet. Restart the client to load it.') : 'Already connected.',
          ...(client.backup ? [dim(`Backup: ${client.backup}`)] : []),
        ]),
      ])
      const none = [
        'Found no client. Name one, as in `purser connect cursor`, or add this to its config:',
        ...byHand,
      ]
      report(command, { tools, clients, ...config }, [
        ...(clients.length > 0 ? added : none),
        '',
        `The entry starts and offers ${count(tools, 'tool')}.`,
      ])
    })
}
export default define
