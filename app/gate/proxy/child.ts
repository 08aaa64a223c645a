import { spawnSync } from 'node:child_process'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import spawn from 'cross-spawn'
import type { LocalUpstream } from '../../../shared/config/gate.ts'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { type FrameReader, readFrames, writeFrame } from '../../../shared/messages/link.ts'
import { quote, visible } from '../../../shared/wording/text.ts'
import { commandLineOf } from './command-line.ts'
import { type Connect, FRAME_LIMITS } from './peer.ts'

// Both waits together stay under the two seconds that the SDK's client allows before it signals the gate.
const GRACE_MS = 800
const windows = process.platform === 'win32'

// Desktop clients start servers with a bare PATH, on which `node` and `npx` are often missing.
const PATH = `${process.env.PATH ?? '/usr/bin:/bin'}:${dirname(process.execPath)}`

/** Signals a process and all that it started. Returns false once none of them is left. */
function signalTree(pid: number, signal: NodeJS.Signals | 0): boolean {
  if (windows) {
    spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true })
    return false
  }
  try {
    return process.kill(-pid, signal)
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EPERM')) return false
    throw error
  }
}

async function endTree(pid: number): Promise<void> {
  let alive = signalTree(pid, 'SIGTERM')
  for (let waited = 0; alive && waited < GRACE_MS; waited += 20) {
    await sleep(20)
    alive = signalTree(pid, 0)
  }
  if (alive) signalTree(pid, 'SIGKILL')
}

/** A server on stdio. It runs in a process group of its own, which ends with it. */
export function childServer(upstream: LocalUpstream, log: 'inherit' | 'ignore' = 'inherit'): Connect {
  const { id, env, cwd } = upstream
  const [command = '', ...args] = commandLineOf(upstream.command, upstream.args, cwd)
  return (receiver) => {
    const child = spawn(command, args, {
      cwd,
      env: { ...process.env, ...(windows ? {} : { PATH }), ...env },
      stdio: ['pipe', 'pipe', log],
      detached: !windows,
      windowsHide: true,
    })
    const { stdin, stdout, pid } = child
    if (!stdin || !stdout) throw new Error('The server was started without pipes.')
    let problem: Error | undefined
    let ending: Promise<void> | undefined
    const end = (): Promise<void> => (ending ??= pid === undefined ? Promise.resolve() : endTree(pid))

    // What is not a request is most often the server's log.
    const refuse: FrameReader['refuse'] = (answer, line = '') =>
      answer.message.id === null
        ? log === 'inherit' && process.stderr.write(`${visible(line.slice(0, 2000))}\n`)
        : writeFrame(stdin, answer)
    readFrames(stdout, { ...receiver, refuse }, FRAME_LIMITS)
    // A write to a server that has gone fails here, and "close" reports the cause.
    stdin.on('error', () => stdin.destroy())
    child.on('error', (cause) => {
      const message = `${quote(command, 300)} could not be started: ${messageOf(cause)}`
      problem = new PurserError('upstream_failed', message, 'Check the command, its folder and PATH.', cause)
    })
    child.on('exit', (code, signal) => {
      if (code !== 0) {
        const message = `The server ${quote(id)} ended with ${signal ?? `exit code ${code}`}.`
        problem ??= new PurserError('upstream_failed', message, 'Its own output may say why.')
      }
      // A grandchild may hold the pipe open.
      end().then(() => setTimeout(() => stdout.destroy(), GRACE_MS).unref())
    })
    const closed = new Promise<void>((resolve) => child.on('close', () => resolve()))
    closed.then(() => receiver.ended(problem))

    return {
      send: (frame) => writeFrame(stdin, frame),
      async close() {
        stdin.end()
        await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })])
        await end()
      },
    }
  }
}
