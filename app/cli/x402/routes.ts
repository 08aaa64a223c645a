import type { Command } from 'commander'
import { routeUrl } from '../../../shared/config/x402.ts'
import { examples, homeOf } from '../command.ts'
import { withDaemon } from '../daemon.ts'
import { green, report } from '../output.ts'

const list = (text: string): string[] => text.split(',').flatMap((item) => item.trim() || [])

/** Without `settings` the route is taken off sale. */
async function change(command: Command, name: string, settings?: object): Promise<void> {
  const [{ changeRoute }, { describeChanges }, { changeLines }, { confirm, preview }, { secretsOf }] =
    await Promise.all([
      import('../../owner/routes.ts'),
      import('../../../shared/policy/diff.ts'),
      import('../change-list.ts'),
      import('../prompt.ts'),
      import('../secrets.ts'),
    ])
  const home = homeOf(command)
  const secrets = secretsOf(command)
  const [{ base, draft, apply }, status] = await withDaemon(home, (daemon) =>
    Promise.all([changeRoute(home, daemon, name, settings), daemon.call('purser/status', {})]),
  )
  const changes = describeChanges(base, draft)
  preview(command, changes.length > 0 ? changeLines(changes) : ['It is on sale on these terms already.'])
  await confirm(command, `Seal this as version ${base.version + 1}?`)
  await apply(await secrets.owner())
  const url = routeUrl(status, name)
  const outcome = settings
    ? `${name} is for sale at ${url}, while the wallet is unlocked.`
    : `${name} is no longer for sale.`
  report(command, { name, url, forSale: settings !== undefined }, [green(outcome)])
}

export function addRouteCommands(x402: Command): void {
  x402
    .command('sell')
    .description('put a route on sale, or change its terms')
    .argument('<name>', 'the last part of its path: /x402/NAME')
    .requiredOption('--price <amount>', 'for each answer, in whole units')
    .requiredOption('--upstream <url>', 'where paid requests go')
    .option('--symbol <symbol>', 'the token')
    .option('--chains <chains>', 'where buyers may pay, with commas', list)
    .option('--methods <methods>', 'with commas; by default GET and POST', list)
    .option('--description <text>', 'shown to buyers')
    .addHelpText('after', examples('x402 sell weather --price 0.01 --upstream http://127.0.0.1:8080/weather'))
    .action((name: string, settings: object, command: Command) => change(command, name, settings))
  x402
    .command('unlist')
    .description('take a route off sale')
    .argument('<name>')
    .action((name: string, _options: object, command: Command) => change(command, name))
}
