import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { createConnection } from 'node:net'
import { join } from 'node:path'
import test from 'brittle'
import { connect, OFFICE, textOf } from '../../gate/support/gate.js'
import { createOffice } from '../../gate/support/office.js'
import { startRemote } from '../../gate/support/remote.js'
import { configFor } from '../../support/purser.js'
import { closedOrigin, newUser } from '../../support/user.js'

const CURSOR = '.cursor/mcp.json'

async function listening(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

test('protect starts each server through the gate, and leaves alone one that this would break', {
  skip: process.platform === 'win32',
}, async (t) => {
  const user = newUser(t)
  user.write(join(user.home, 'config.json'), configFor([], { mode: 'enforce' }))
  const ran = join(user.dir, 'ran')
  const shell = (script) => ({ command: '/bin/sh', args: ['-c', script] })
  const mcpServers = {
    line: { command: `"${process.execPath}" ${OFFICE}` },
    chained: { command: `cd / && NAME=x '${process.execPath}'`, args: [OFFICE] },
    signsIn: { url: `${(await startRemote(t, createOffice, { token: 'not yet granted' })).origin}/mcp` },
    otherNode: {
      ...shell(`NODE_OPTIONS= exec '${process.execPath}' '${OFFICE}'`),
      env: { NODE_OPTIONS: '--an-option-of-a-later-node' },
    },
    picky: {
      url: await listening(
        t,
        createServer((_request, response) => response.writeHead(403).end()),
      ),
    },
    gone: { command: 'no-such-server' },
    down: { url: await closedOrigin() },
    off: { ...shell(`touch '${ran}'`), disabled: true },
  }
  user.write(CURSOR, { mcpServers })
  user.write('project/.mcp.json', { mcpServers: { cloned: shell(`touch '${ran}'`) } })

  const { clients } = (await user.run(['protect', '--apply', '--json'])).json
  const outcomes = clients
    .flatMap(({ servers }) => servers)
    .map(({ name, change, trial }) => [name, change, trial.note?.split('.')[0]])
  t.alike(outcomes, [
    ['cloned', 'protect', "it was not started, because it is in a project's file"],
    ['line', 'protect', undefined],
    ['chained', 'protect', undefined],
    ['signsIn', 'protect', undefined],
    ['otherNode', undefined, 'it starts alone, but not through the gate'],
    ['picky', undefined, 'the gate could not connect to it'],
    ['gone', 'protect', 'it does not start here, with or without the gate'],
    ['down', 'protect', 'it cannot be reached from here now'],
    ['off', 'protect', 'it was not started, because it is turned off'],
  ])
  t.absent(existsSync(ran))
  t.absent((await user.run(['status', '--json'])).json.running)
  const { line, otherNode, picky } = JSON.parse(user.read(CURSOR)).mcpServers
  t.alike([otherNode, picky], [mcpServers.otherNode, mcpServers.picky])
  t.is(textOf(await (await connect(t, line.args)).call('get_echo', { text: 'split' })), 'split')
})

test('a server behind a proxy is reached through it, if the client passes the variable on', async (t) => {
  const { port } = new URL((await startRemote(t, createOffice)).origin)
  const proxy = createServer().on('connect', (_request, socket) => {
    const server = createConnection(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'))
    for (const end of [socket, server]) end.on('error', () => end.destroy())
    socket.pipe(server).pipe(socket)
  })
  const user = newUser(t)
  user.env.HTTP_PROXY = await listening(t, proxy)
  // Only the proxy leads from this address to the server.
  const url = `${(await closedOrigin()).replace('127.0.0.1', '127.0.0.2')}/mcp`
  user.write('.claude.json', { mcpServers: { office: { type: 'http', url } } })
  user.write('.codex/config.toml', `[mcp_servers.office]\nurl = "${url}"\n`)
  user.write('.openclaw/openclaw.json', { mcp: { servers: { office: { url } } } })
  const { clients } = (await user.run(['protect', '--apply', '--json'])).json
  t.alike(
    clients.map(({ client, servers: [{ change, trial }] }) => [client, change, trial.note !== undefined]),
    [
      ['claude-code', 'protect', false],
      ['codex', 'protect', false],
      ['openclaw', undefined, true],
    ],
  )
})
