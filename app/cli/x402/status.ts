import { symbolsOf } from '../../../shared/config/x402.ts'
import { type Purchase, type Tally, X402Status } from '../../../shared/x402/isolate-api.ts'
import { asAgent } from '../as-agent.ts'
import type { Define } from '../command.ts'
import { bold, indent, type Line, report, table, timeOf } from '../output.ts'
import { withAgentOptions } from '../remote.ts'
import { addRouteCommands } from './routes.ts'

const section = (title: string, rows: Line[][], header: string[]): Line[] =>
  rows.length === 0 ? [] : [bold(title), ...indent(table(rows, header))]

const tallies = (title: string, all: Tally[]): Line[] =>
  section(
    title,
    all.map(({ service, amount, symbol, calls }) => [service, `${amount} ${symbol}`, `${calls}`]),
    ['SERVICE', 'AMOUNT', 'CALLS'],
  )

const purchases = (title: string, all: Purchase[]): Line[] =>
  section(
    title,
    all.map(({ id, at, amount, symbol, url }) => [id, timeOf(at), `${amount} ${symbol}`, url]),
    ['ID', 'TIME', 'AMOUNT', 'URL'],
  )

const define: Define = (command) => {
  addRouteCommands(command)
  withAgentOptions(command).action(async () => {
    const status = await asAgent(command, (tool) => tool('x402_status', {}, X402Status))
    const routes = status.selling.map((service) => [
      service.path,
      `${service.price} ${symbolsOf(service)}`,
      service.chains.join(', '),
    ])
    const lines = [
      ...tallies('Spent', status.spent),
      ...tallies('Earned', status.earned),
      ...purchases('Authorized, with no answer so far', status.held),
      ...purchases('Paid, not delivered', status.paidNotDelivered),
      ...section('For sale', routes, ['PATH', 'PRICE', 'CHAINS']),
    ]
    report(command, status, lines.length > 0 ? lines : ['Nothing was bought or sold over x402.'])
  })
}
export default define
