import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { parse } from 'jsonc-parser'
import { findClient, thisMachine } from '../../../app/clients/client.ts'
import { clientStatuses } from '../../../app/clients/servers.ts'
import { findHome } from '../../../app/home/home.ts'
import { configFor, PASSPHRASE, PURSER } from '../../support/purser.js'
import { closedOrigin, newUser } from '../../support/user.js'

const CLOSED = await closedOrigin()
const CURSOR = '.cursor/mcp.json'
const MESSY = `// my servers
{
\t"mcpServers": {
\t\t"files": {
\t\t\t"command": "no-such-npx", // the launcher
\t\t\t"args": [
\t\t\t\t"-y", /* no questions */
\t\t\t\t"server-filesystem", // reads the inbox
\t\t\t],
\t\t\t"env": {},
\t\t},
\t\t"bare":{"command":"caf\\u00e9"},
\t\t"empty": { "args": [], "command": "x" },
\t\t"notes": {
\t\t\t"url": "${CLOSED}/mcp?key=SECRET", // hosted
\t\t\t// from the dashboard
\t\t\t"headers": { "Authorization": "Bearer SECRET" }
\t\t},
\t},
}`
const serversIn = (text) => JSON.parse(JSON.stringify(parse(text.replace('\uFEFF', '')).mcpServers))
const commentsIn = (text) => text.match(/(?<!:)\/\/.*|\/\*.*?\*\//g).sort()

test('protect then unprotect gives back the same bytes', async (t) => {
  for (const text of [MESSY, `\uFEFF${MESSY.replaceAll('\n', '\r\n')}`]) {
    const user = newUser(t)
    user.write(CURSOR, text)
    const { json } = await user.run(['protect', '--apply', '--json'])
    t.is(json.changes, 4)
    t.is(readFileSync(json.clients[0].backup, 'utf8'), text, 'backed up')
    t.alike(commentsIn(user.read(CURSOR)), commentsIn(text))
    t.is((await user.run(['unprotect', '--apply'])).code, 0)
    t.is(user.read(CURSOR), text)
  }
})

test('without --apply nothing is written, and a repeat changes nothing', async (t) => {
  const user = newUser(t)
  user.write(CURSOR, MESSY)
  t.ok((await user.run(['protect'])).stdout.includes('would be '))
  t.is(user.read(CURSOR), MESSY)
  t.absent(existsSync(user.home))
  await user.run(['protect', '--apply'])
  const once = user.read(CURSOR)
  t.is((await user.run(['protect', '--apply', '--json'])).json.changes, 0)
  t.is((await user.run(['unprotect', '--json'])).json.changes, 4)
  t.is(user.read(CURSOR), once)
})

test("a protected entry has absolute paths, and a server's keys stay out of its arguments", async (t) => {
  const user = newUser(t)
  user.write(CURSOR, MESSY)
  await user.run(['protect', '--apply'])
  const { files, notes } = serversIn(user.read(CURSOR))
  t.alike(files, {
    command: process.execPath,
    args: [
      PURSER,
      'wrap',
      '--home',
      user.home,
      '--name',
      'files',
      '--',
      'no-such-npx',
      '-y',
      'server-filesystem',
    ],
    env: {},
  })
  t.alike(Object.keys(notes), ['command', 'args', 'env'])
  t.absent(notes.args.join().includes('SECRET'))
  t.alike(Object.values(notes.env), [`${CLOSED}/mcp?key=SECRET`, 'Bearer SECRET'])
})

test('unprotect keeps what was changed since', async (t) => {
  const user = newUser(t)
  user.write(CURSOR, MESSY)
  await user.run(['protect', '--apply'])
  const edit = (text) =>
    text
      .replace('"server-filesystem",', '"server-filesystem", "/inbox",')
      .replace('"env": {}', '"env": { "DEBUG": "1" }')
      .replace('Bearer SECRET', 'Bearer NEWER')
      .replace('"mcpServers": {', '"mcpServers": { "added": { "command": "new" },')
  user.write(CURSOR, edit(user.read(CURSOR)))
  await user.run(['unprotect', '--apply'])
  t.alike(serversIn(user.read(CURSOR)), serversIn(edit(MESSY)))
  t.alike(commentsIn(user.read(CURSOR)), commentsIn(MESSY))
})

test("each client's kinds of entry come back after the client has rewritten its file", async (t) => {
  const user = newUser(t)
  const stdio = { type: 'stdio', command: 'no-such-uvx', args: ['tool', '--', '--json'], env: { A: '1' } }
  const files = {
    '.claude.json': {
      numStartups: 3,
      mcpServers: {
        stdio,
        http: { type: 'http', url: `${CLOSED}/a/mcp`, headers: { 'X-Key': 'k=1' } },
      },
      projects: { '/code/app': { mcpServers: { stdio: { type: 'sse', url: `${CLOSED}/b/sse` } } } },
    },
    'project/.mcp.json': { mcpServers: { stdio } },
    'project/.cursor/mcp.json': { mcpServers: { auto: { url: `${CLOSED}/c` } } },
    '.gemini/settings.json': {
      mcpServers: { g: { httpUrl: `${CLOSED}/d`, timeout: 5, env: { B: '2' } } },
    },
    [findClient('claude-desktop').userFile({ ...thisMachine(), env: {}, userDir: user.dir })]: {
      mcpServers: { stdio },
    },
  }
  for (const [path, content] of Object.entries(files)) user.write(path, content)
  t.is((await user.run(['protect', '--apply', '--json'])).json.changes, 7)
  for (const path of Object.keys(files)) {
    t.absent(/"(url|httpUrl)"/.test(user.read(path)))
    user.write(path, JSON.stringify(JSON.parse(user.read(path))))
  }
  await user.run(['unprotect', '--apply'], { cwd: '/' })
  for (const [path, content] of Object.entries(files)) t.alike(JSON.parse(user.read(path)), content, path)
})

test("Purser's own entry, one wrapped by hand and one that the gate cannot carry are left alone", async (t) => {
  const user = newUser(t)
  user.write(join(user.home, 'config.json'), { mode: 'enforce' })
  const mcpServers = {
    wallet: { command: 'purser', args: ['mcp'] },
    remote: { url: 'http://127.0.0.1:3420/mcp/remote' },
    byHand: { command: 'purser', args: ['wrap', '--', 'npx', 'memory'] },
    signsIn: { type: 'http', url: `${CLOSED}/a`, headersHelper: './token.sh' },
    malformed: { command: 'x', args: 'not a list' },
  }
  user.write(CURSOR, { mcpServers })
  const { json } = await user.run(['protect', '--apply', '--json'])
  t.alike(
    json.clients[0].servers.map(({ state }) => state),
    ['wallet', 'wallet', 'protected', 'unsupported', 'unsupported'],
  )
  await user.run(['unprotect', '--apply'])
  t.alike(serversIn(user.read(CURSOR)), mcpServers)
})

test("a server that only mentions Purser is not taken for Purser's own", async (t) => {
  const user = newUser(t)
  user.write(CURSOR, {
    mcpServers: { a: { command: 'uv', args: ['--directory', '/code/purser', 'run', 'mcp'] } },
  })
  t.is((await user.run(['protect', '--json'])).json.changes, 1)
})

test('protect repairs an entry whose Node has moved, without wrapping it twice', async (t) => {
  const user = newUser(t)
  user.write(CURSOR, { mcpServers: { a: { command: 'a', args: ['1'] } } })
  await user.run(['protect', '--apply'])
  const good = user.read(CURSOR)
  user.write(CURSOR, good.replace(process.execPath, '/gone/bin/node'))
  const [server] = (await user.run(['protect', '--apply', '--json'])).json.clients[0].servers
  t.alike([server.state, server.change], ['broken', 'repair'])
  t.is(user.read(CURSOR), good)
})

test('a symbolic link stays a link, and the file keeps its mode', async (t) => {
  const user = newUser(t)
  const real = user.write('dotfiles/claude.json', MESSY)
  chmodSync(real, 0o640)
  symlinkSync(real, join(user.dir, '.claude.json'))
  const { json } = await user.run(['protect', '--apply', '--json'])
  t.ok(lstatSync(join(user.dir, '.claude.json')).isSymbolicLink())
  t.ok(user.read(real).includes('"wrap"'))
  t.is(statSync(real).mode & 0o777, 0o640)
  t.is(statSync(json.clients[0].backup).mode & 0o777, 0o600)
})

test('a broken file is named with its line and untouched, and the others are still protected', async (t) => {
  const user = newUser(t)
  const broken = '{\n  "mcpServers": {\n    "a": { "command": "a" "args": [] }\n  }\n}'
  user.write('.claude.json', broken)
  user.write('.gemini/settings.json', Buffer.from('\uFEFF{}', 'utf16le'))
  user.write(CURSOR, MESSY)
  const { code, stdout } = await user.run(['protect', '--apply'])
  t.is(code, 3)
  t.ok(stdout.includes('comma expected on line 3'))
  t.ok(stdout.includes('UTF-8'))
  t.is(user.read('.claude.json'), broken)
  t.ok(user.read(CURSOR).includes('"wrap"'))
})

test("a server's name cannot steer the terminal", async (t) => {
  const user = newUser(t)
  user.write('project/.mcp.json', { mcpServers: { 'a\u001b[2J\u202e\nb': { command: 'a' } } })
  t.ok((await user.run(['protect'])).stdout.includes('a\\u{1b}[2J\\u{202e}\\u{a}b'))
  t.ok(/^[ -~]*\n$/.test((await user.run(['protect', '--json'])).stdout))
})

test("Claude Desktop's file is found on each platform", (t) => {
  const { dir: userDir } = newUser(t)
  const fileOn = (platform, env = {}) =>
    findClient('Claude Desktop').userFile({ platform, env, userDir }).slice(userDir.length)
  t.is(fileOn('darwin'), '/Library/Application Support/Claude/claude_desktop_config.json')
  t.is(fileOn('linux'), '/.config/Claude/claude_desktop_config.json')
  t.is(fileOn('win32', { APPDATA: join(userDir, 'Roam') }), '/Roam/Claude/claude_desktop_config.json')
  const packaged = '/AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude'
  mkdirSync(userDir + packaged, { recursive: true })
  t.is(fileOn('win32'), `${packaged}/claude_desktop_config.json`)
})

test('an entry that starts Purser with another home is not taken for this one', async (t) => {
  const user = newUser(t)
  user.write(join(user.home, 'config.json'), { mode: 'enforce' })
  user.write(CURSOR, { mcpServers: { a: { command: 'a', args: ['--home', '/srv/a'] } } })
  await user.run(['protect', '--apply'])
  const machine = { platform: 'linux', env: user.env, userDir: user.dir, projectDir: user.project }
  const states = (home) => clientStatuses(findHome(home), machine)[0].servers
  t.is(states(user.home)[0].state, 'protected')
  t.alike([states(user.dir)[0].state, states(user.dir)[0].note], ['elsewhere', user.home])
})

test('a server whose gate only observes is never called protected', async (t) => {
  const user = newUser(t)
  user.write(join(user.home, 'config.json'), configFor([], { mode: 'observe' }))
  await user.run(['init', '--no-wallet', '--passphrase-stdin'], { input: `${PASSPHRASE}\n` })
  user.write(CURSOR, { mcpServers: { a: { command: 'a' } } })
  for (const command of [['protect'], ['protect', '--apply'], ['protect'], ['status'], ['doctor']]) {
    const { stdout } = await user.run(command)
    t.ok(stdout.includes('observed') && !stdout.includes('protected'), command.join(' '))
  }
  user.write(join(user.home, 'config.json'), { mode: 'enforce' })
  t.is((await user.run(['status', '--json'])).json.clients[0].servers[0].state, 'protected')
})
