import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createRequire } from 'node:module'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { watchForStranded } from './stranded.ts'

export interface Anvil {
  url: string
  rpc(method: string, ...params: unknown[]): Promise<unknown>
  stop(): Promise<void>
}

// 0.01 gwei, so that a fee is little more than anvil's suggested tip of 1 gwei.
const FEE_PER_GAS = '10000000'

const DEFAULT_FLAGS = [
  ['--host', '127.0.0.1'],
  ['--port', '0'],
  ['--color', 'never'],
  ['--no-cors'],
  ['--no-request-size-limit'],
  ['--block-base-fee-per-gas', FEE_PER_GAS],
  // Without this, anvil spills old states into the user's home folder.
  ['--prune-history', '256'],
] as const

const Reply = v.object({
  result: v.optional(v.unknown()),
  error: v.optional(v.object({ message: v.string() })),
})

const running = new Set<ChildProcess>()
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL')
})

// The package's own command is a Node wrapper, which would cost a second process for each chain.
function anvilBinary(): string {
  const name = `@foundry-rs/anvil-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`
  try {
    const wrapper = createRequire(import.meta.url).resolve('@foundry-rs/anvil/package.json')
    return createRequire(wrapper).resolve(`${name}/bin/anvil${process.platform === 'win32' ? '.exe' : ''}`)
  } catch (cause) {
    const hint = 'Install Purser again with its optional dependencies.'
    throw new PurserError('no_anvil', `The local chain (${name}) is not installed.`, hint, cause)
  }
}

function listening(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = ''
    const read = (chunk: Buffer): void => {
      output += chunk
      const host = /Listening on (\S+)\s/.exec(output)?.[1]
      if (!host) return
      for (const stream of [child.stdout, child.stderr]) stream?.off('data', read)
      resolve(`http://${host}`)
    }
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', read)
    child.once('error', reject)
    child.once('close', () => {
      const message = `The local chain did not start: ${output.trim().slice(-300)}`
      reject(new PurserError('anvil_failed', message, 'Correct the cause and try again.'))
    })
  })
}

/** Starts an empty chain on loopback. A flag in `args` replaces the default of the same name. */
export async function startAnvil(chainId: number, args: readonly string[] = []): Promise<Anvil> {
  const defaults = [...DEFAULT_FLAGS, ['--chain-id', String(chainId)] as const]
  const flags = defaults.filter(([flag]) => !args.includes(flag)).flat()
  const child = spawn(anvilBinary(), [...flags, ...args], { stdio: ['ignore', 'pipe', 'pipe'] })
  running.add(child)
  child.once('exit', () => running.delete(child))
  const url = await listening(child)

  async function rpc(method: string, ...params: unknown[]): Promise<unknown> {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    })
    const { result, error } = v.parse(Reply, await response.json())
    if (error) throw new PurserError('rpc_error', `${method}: ${error.message}`, 'Start the sandbox again.')
    return result
  }

  async function stop(): Promise<void> {
    if (!running.has(child)) return
    child.kill('SIGKILL')
    await once(child, 'exit')
  }

  await rpc('anvil_setLoggingEnabled', false)
  watchForStranded(rpc, () => running.has(child))
  return { url, rpc, stop }
}
