import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { purser } from './purser.js'

/** A loopback address at which nothing listens, for a server in a client's config. */
export async function closedOrigin() {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return `http://127.0.0.1:${port}`
}

/** A person with an empty user folder and project, who runs the built command without a terminal. */
export function newUser(t, { home: homeInUserDir = 'purser' } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'purser-user-')))
  const project = join(dir, 'project')
  const home = join(dir, homeInUserDir)
  const env = { PATH: process.env.PATH, HOME: dir, USERPROFILE: dir, PURSER_HOME: home }
  mkdirSync(project)

  const run = (args, options) => purser(args, { env, cwd: project, ...options })

  function write(path, content) {
    const file = resolve(dir, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(
      file,
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
    )
    return file
  }

  t.teardown(async () => {
    await run(['stop'])
    rmSync(dir, { recursive: true, force: true })
  })
  return { dir, project, home, env, run, write, read: (path) => readFileSync(resolve(dir, path), 'utf8') }
}
