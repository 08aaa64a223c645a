import { PurserError } from '../../../shared/errors.ts'
import type { ClientState } from '../../../shared/messages/ui-api.ts'
import { CLIENTS, findClient, installedClients, placeToAdd, thisMachine } from '../../clients/client.ts'
import { connect, walletEntry } from '../../clients/connect.ts'
import { protect, unprotect } from '../../clients/protect.ts'
import { clientStatuses } from '../../clients/servers.ts'
import type { Home } from '../../home/home.ts'

/** Each known client with the servers of all its files, and the entry to paste into any other. */
export function listClients(home: Home): { clients: ClientState[]; entry: string } {
  const machine = thisMachine()
  const installed = installedClients(machine)
  const statuses = clientStatuses(home, machine)
  const clients = CLIENTS.map((client) => {
    const files = statuses.filter((file) => file.client === client.id)
    return {
      id: client.id,
      name: client.name,
      installed: installed.includes(client) || files.length > 0,
      connected: files.some(({ connected }) => connected),
      servers: files.flatMap(({ servers }) => servers),
      problems: files.flatMap(({ error }) => error ?? []),
    }
  })
  clients.sort((a, b) => Number(b.installed) - Number(a.installed))
  return { clients, entry: JSON.stringify({ mcpServers: { purser: walletEntry(home) } }, null, 2) }
}

export async function connectClient(home: Home, client: string): Promise<void> {
  await connect(home, placeToAdd(findClient(client), thisMachine(), 'user'))
}

export async function protectClient(home: Home, client: string, on: boolean): Promise<void> {
  const options = { home, machine: thisMachine(), apply: true, client: findClient(client).id }
  const files = await (on ? protect : unprotect)(options)
  const error = files.find((file) => file.error)?.error
  if (error) throw new PurserError(error.code, error.message, error.hint)
  const left = files.flatMap(({ servers }) => servers).filter(({ trial }) => trial?.breaks)
  if (left.length === 0) return
  const message = left.map(({ name, trial }) => `${name} was left as it is: ${trial?.note}`).join(' ')
  throw new PurserError('start_failed', message, 'Any other server was changed. Restart the client.')
}
