// Runs in a daemon that is started ahead of its turn. Most of a start is loading code, which touches no home,
// so the daemon and its first isolate do that while an earlier life goes on.
import childProcess from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { spawnIsolate, TWO_WAY } from '../../app/daemon/isolate.ts'

const OWNER_PIPE_FD = 3

process.env.LOAD_EARLY = '1'
const isolate = spawnIsolate({ dir: process.argv[2] }, { daemon: TWO_WAY, owner: OWNER_PIPE_FD })
delete process.env.LOAD_EARLY

const daemon = readFileSync(new URL('daemon-real.js', import.meta.url), 'utf8')
for (const [, part] of daemon.matchAll(/"(node:\w+|\.\/chunks\/(chunk|buy|provenance)-\w+\.js)"/g))
  await import(part)

// The daemon starts an isolate once it holds the home's lock. It gets this one, and the suite may then unlock.
const { spawn } = childProcess
childProcess.spawn = (command, args) => {
  if (`${[command, ...args]}` !== `${isolate.spawnargs}`)
    throw new Error(`The first child is ${command} ${args}`)
  childProcess.spawn = spawn
  syncBuiltinESMExports()
  process.stdout.write('\n')
  return isolate
}
syncBuiltinESMExports()

const [isDue] = await Promise.race([once(process.stdin, 'data'), once(process.stdin, 'end')])
if (!isDue) process.exit()
