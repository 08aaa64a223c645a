import type { ErrorBody } from '../../shared/errors.ts'
import { findClient, type Place } from '../clients/client.ts'
import type { ServerStatus } from '../clients/servers.ts'
import { bold, dim, green, indent, type Line, red, table, yellow } from './output.ts'

export function placeLine({ client, scope, file }: Place): Line {
  return [bold(findClient(client).name), ` (${scope})  `, dim(file)]
}

export function stateLine({ state, note }: Pick<ServerStatus, 'state' | 'note'>): Line {
  if (state === 'wallet') return "Purser's wallet"
  if (state === 'protected') return green('protected')
  if (state === 'observed') return [yellow('observed'), ': its calls are recorded, and none is stopped']
  if (state === 'remote') return `behind the gate of ${note}, whose mode decides`
  if (state === 'unprotected') return yellow('not protected')
  if (state === 'unsupported') return [yellow('cannot be protected'), `: ${note}`]
  if (state === 'elsewhere') return [yellow('uses another home'), `: ${note}`]
  return [red('broken'), `: ${note}. Run \`purser connect\` and \`purser protect --apply\` again.`]
}

/** One client's file, with a line about each of its servers. */
export function clientLines<Server extends ServerStatus>(
  client: Place & { servers: Server[]; error?: ErrorBody },
  describe: (server: Server) => Line,
): Line[] {
  const { servers, error } = client
  const rows = servers.map((server) => [
    server.name,
    describe(server),
    dim(server.project ? `in ${server.project}` : ''),
  ])
  const empty = error ? [red(error.message), error.hint] : [dim('no MCP servers')]
  return [placeLine(client), ...indent(rows.length > 0 ? table(rows) : empty)]
}
