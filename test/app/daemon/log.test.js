import { spawn } from 'node:child_process'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { openLog } from '../../../app/daemon/log.ts'
import { superviseWorker } from '../../../app/daemon/worker-process.ts'
import { newToken } from '../../../app/home/token.ts'
import { parseConfig } from '../../../shared/config/config.ts'
import { tempFolder } from '../../gate/support/gate.js'
import { eventually } from '../../support/purser.js'

test('the log holds no key of a URL and no token, and a message cannot forge a line', (t) => {
  const file = join(tempFolder(t), 'daemon.log')
  const log = openLog(file, false)
  const key = '9aa3d95b3bc440fa88ea12eaa4456161'
  log.hide(parseConfig({ chains: { ethereum: { rpc: [`https://node.example/v3/${key}`] } } }))
  log.write('No answer from https://me:hunter2@other.example:8545/rpc?key=short today')
  log.write(`The node says: unknown project ${key}`)
  log.write(`Refused ${newToken()}\n2020-01-01 Unlocked \u001b[2J`)
  t.alike(readFileSync(file, 'utf8').replace(/^\S+ /gm, '').split('\n'), [
    'No answer from https://other.example:8545/… today',
    'The node says: unknown project [redacted]',
    'Refused [redacted] | 2020-01-01 Unlocked \\u{1b}[2J',
    '',
  ])
})

test('the log never takes more than four files of 1 MiB, which only the owner can read', (t) => {
  const dir = tempFolder(t)
  const log = openLog(join(dir, 'daemon.log'), false)
  for (let n = 1; n <= 1500; n++) log.write(`Line ${n} `.padEnd(10_000, '.'))
  t.alike(readdirSync(dir), ['daemon.log', 'daemon.log.1', 'daemon.log.2', 'daemon.log.3'])
  const stats = readdirSync(dir).map((name) => statSync(join(dir, name)))
  t.ok(stats.every(({ size, mode }) => size <= 1024 * 1024 && (mode & 0o077) === 0))
  t.ok(readFileSync(join(dir, 'daemon.log'), 'utf8').includes('Line 1500 '))
})

test("a worker's stderr goes through the log", async (t) => {
  const lines = []
  const script =
    'console.error("one\\ntwo"); require("net").Socket({ fd: 3 }).on("data", () => process.exit())'
  const worker = superviseWorker({
    spawn: () => spawn(process.execPath, ['-e', script], { stdio: ['ignore', 'ignore', 'pipe', 'pipe'] }),
    log: (line) => lines.push(line),
  })
  t.teardown(() => worker.stop('stop'))
  await eventually(() => lines.length === 2)
  t.alike(lines, ['one', 'two'])
})
