import { dirname, resolve } from 'node:path'
import type { Command } from 'commander'
import { parseConfig } from '../../../shared/config/config.ts'
import type { HttpListener } from '../../../shared/config/gate.ts'
import { PurserError } from '../../../shared/errors.ts'
import { readGateConfig } from '../../gate/gate-file.ts'
import type { Connect } from '../../gate/proxy/peer.ts'
import { router } from '../../gate/proxy/router.ts'
import { onSignal, serveStdio } from '../../gate/proxy/stdio.ts'
import { guarded, isOwnWallet } from '../../gate/proxy/upstream.ts'
import type { Home } from '../../home/home.ts'
import { type Define, examples } from '../command.ts'
import { report } from '../output.ts'
import { withRemoteOptions } from '../remote.ts'
import { runGate } from './session.ts'

async function serveHttp(
  command: Command,
  connect: Connect,
  address: HttpListener,
  home: Home,
): Promise<void> {
  const { listen } = await import('../../gate/proxy/listener.ts')
  const { url, close } = await listen(connect, address, home)
  const stopped = new Promise<void>(onSignal)
  const token = address.requireToken ? ['Clients send the token from `purser token` as a Bearer token.'] : []
  report(command, { url }, [`The gate is at ${url}`, ...token])
  await stopped
  await close()
}

const define: Define = (command) =>
  withRemoteOptions(command)
    .requiredOption('--config <file>', 'a config that lists the "upstreams"')
    .addHelpText('after', examples('serve --config gateway.json'))
    .action(async (options: { config: string }) => {
      const config = resolve(options.config)
      const { upstreams, listen } = readGateConfig(config, parseConfig({}))
      if (upstreams.length === 0) {
        throw new PurserError(
          'invalid_config',
          `${config} lists no "upstreams".`,
          'docs/gate.md has an example.',
        )
      }
      // Clients start a gate in any folder, so paths in the config are relative to the config.
      const placed = upstreams.map((upstream) =>
        'url' in upstream ? upstream : { ...upstream, cwd: resolve(dirname(config), upstream.cwd ?? '.') },
      )
      const server = upstreams.map(({ id }) => id).join(', ')
      await runGate(command, { command: 'serve', server, config }, async (home, checkpoint) => {
        const members = await Promise.all(
          placed.map(async (upstream) => ({
            id: upstream.id,
            connect: await guarded(upstream, home, checkpoint),
          })),
        )
        const connect = members.length === 1 && members[0] ? members[0].connect : router(members)
        if (listen.transport === 'stdio') return serveStdio(connect)
        // Every user of the machine can reach a loopback port.
        const requireToken = listen.requireToken || placed.some((upstream) => isOwnWallet(upstream, home))
        await serveHttp(command, connect, { ...listen, requireToken }, home)
      })
    })

export default define
