import { rmSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { findClient } from '../../../app/clients/client.ts'
import { readServers } from '../../../app/clients/servers.ts'
import { connect, OFFICE, textOf } from '../../gate/support/gate.js'
import { createOffice } from '../../gate/support/office.js'
import { startRemote } from '../../gate/support/remote.js'
import { configFor } from '../../support/purser.js'
import { newUser } from '../../support/user.js'

const NODE = process.execPath

const filesFor = (url) => ({
  codex: [
    '.codex/config.toml',
    `# note 1
model = 'any' # note 2

[mcp_servers.office] # note 3
command = '${NODE}' # note 4
args = [
  "${OFFICE}", # note 5
]

[mcp_servers.office.env]
NAME = "x" # note 6

[mcp_servers."far away"]
url = "${url}" # note 7
bearer_token_env_var = "OFFICE_KEY"
env_http_headers = { X-Absent = "NOT_SET" }

# note 8
[mcp_servers."far away".http_headers]
X-Team = "blue" # note 9

[mcp_servers]
inline = { url = "${url}", enabled = false, http_headers = { A = "b" } } # note 10
dotted.command = "no-such-server" # note 11
dotted.enabled = false

[projects."/code"]
trust_level = "trusted"

[mcp_servers.office.tools.note]
approval_mode = "approve"`,
  ],
  opencode: [
    '.config/opencode/opencode.jsonc',
    `{
  // note 1
  "mcp": {
    "office": { "type": "local", "command": ["${NODE}", /* note 2 */ "${OFFICE}"], "environment": { "NAME": "x" } },
    "far away": {
      "type": "remote", // note 3
      "url": "${url}",
      "oauth": false,
      "headers": { "Authorization": "Bearer {env:OFFICE_KEY}" },
    },
  },
}`,
  ],
  openclaw: [
    '.openclaw/openclaw.json',
    `// note 1: café ☕ 𝄞
{
  gateway: { port: 0x4965, ratio: .5 },
  mcp: {
    servers: {
      office: { command: '${NODE}', args: ['${OFFICE}',], env: { NAME: 'x' } }, // note 2
      'far away': {
        url: '${url}', // note 3
        transport: 'streamable-http',
        headers: { Authorization: 'Bearer \${OFFICE_KEY}' },
      },
    },
  },
}`,
  ],
})

const notesIn = (text) => text.match(/note \d+/g).sort()

for (const client of ['codex', 'opencode', 'openclaw']) {
  test(`${client}: connect, protect and unprotect keep its comments, and the entries start`, async (t) => {
    const remote = await startRemote(t, createOffice, { token: 'key' })
    const [path, clean] = filesFor(`${remote.origin}/mcp`)[client]
    const user = newUser(t)
    user.env.OFFICE_KEY = 'key'
    user.write(join(user.home, 'config.json'), configFor([], { mode: 'enforce' }))
    const place = { client, file: user.write(path, `\uFEFF${clean.replaceAll('\n', '\r\n')}`) }
    const valueNow = () => JSON.parse(JSON.stringify(readServers(place).config.value))

    t.is((await user.run(['connect', '--json'])).json.clients[0].file, place.file)
    t.absent((await user.run(['connect', client, '--json'])).json.clients[0].changed)
    const [connected, value] = [user.read(path), valueNow()]
    const { servers } = (await user.run(['protect', '--apply', '--json'])).json.clients[0]
    t.alike(
      servers.slice(0, 2).map(({ change, trial }) => [change, trial]),
      [
        ['protect', {}],
        ['protect', {}],
      ],
    )
    t.alike(notesIn(user.read(path)), notesIn(clean))
    t.absent(/[^\r]\n/.test(user.read(path)))
    const now = readServers(place).servers
    t.alike(
      now.map(({ status }) => status.state),
      [...servers.slice(1).map(() => 'protected'), 'wallet'],
    )

    for (const { entry } of now.slice(0, 2)) {
      const given = JSON.stringify(entry.env).replace(/\$?\{(env:)?OFFICE_KEY\}/, 'key')
      const passed = entry.env_vars?.includes('OFFICE_KEY') && { OFFICE_KEY: 'key' }
      const started = await connect(t, entry.args, { env: { ...JSON.parse(given), ...passed } })
      t.is(textOf(await started.call('get_echo', { text: 'here' })), 'here')
      await started.close()
    }

    const gated = user.read(path)
    await user.run(['unprotect', '--apply'])
    t.is(user.read(path), connected)
    user.write(path, gated)
    rmSync(join(user.home, 'protected.json'))
    await user.run(['unprotect', '--apply'])
    if (client === 'codex') value.mcp_servers.dotted.args = []
    t.alike(valueNow(), value, 'also from the entries alone')
    t.alike(notesIn(user.read(path)), notesIn(clean))
  })
}

test('the wallet can be added to a file that is new or holds only a comment, and a broken file is named with its line', (t) => {
  const user = newUser(t)
  for (const [client, comment, broken] of [
    ['codex', '# mine', 'a = 1\nb = = 2'],
    ['opencode', '// mine', '{\n"a" 1}'],
    ['openclaw', '// mine', '{\na 1}'],
  ]) {
    const { syntax, servers } = findClient(client).dialect
    for (const text of ['', comment, `${comment}\n`]) {
      const added = syntax.add(text, [...servers, 'purser'], { command: 'C:\\a "b"' })
      t.ok(added.includes(text.trim()))
      t.is(servers.reduce((value, key) => value[key], syntax.read(added).value).purser.command, 'C:\\a "b"')
    }
    t.exception(() => readServers({ client, file: user.write('broken', broken) }), /on line 2/)
  }
})
