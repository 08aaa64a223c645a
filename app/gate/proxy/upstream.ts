import { existsSync, realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import type { Upstream } from '../../../shared/config/gate.ts'
import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { type Home, readText } from '../../home/home.ts'
import { built } from '../../home/install.ts'
import { bridged } from './bridge.ts'
import type { Checkpoint } from './checkpoint.ts'
import { childServer } from './child.ts'
import { facingClient } from './client-side.ts'
import { guard } from './guard.ts'
import type { Connect } from './peer.ts'

/** Known by how the owner has it started or reached, never by what a server says of itself. */
export function isOwnWallet(upstream: Upstream, home: Home): boolean {
  if ('url' in upstream) {
    const token = readText(home.token)?.trim()
    return (
      isLoopbackUrl(upstream.url) && !!token && Object.values(upstream.headers).includes(`Bearer ${token}`)
    )
  }
  const { command, args, cwd = '.' } = upstream
  const isProgram = (path: string): boolean => existsSync(path) && realpathSync(path) === built('purser.js')
  const runsPurser =
    /^purser(\.cmd)?$/.test(basename(command)) ||
    [command, ...args].some((arg) => isProgram(resolve(cwd, arg)))
  return runsPurser && args.includes('mcp') && !args.includes('wrap')
}

export async function unguarded(upstream: Upstream, home: Home): Promise<Connect> {
  if (!('url' in upstream)) return childServer(upstream)
  const { env } = process
  if (env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY)
    (await import('./web-proxy.ts')).useWebProxy()
  return (await import('./remote.ts')).remoteServer(upstream, home)
}

/** A server with the gate in front of it. */
export async function guarded(upstream: Upstream, home: Home, checkpoint: Checkpoint): Promise<Connect> {
  const wallet = isOwnWallet(upstream, home)
  const own = wallet && 'env' in upstream && { env: { PURSER_HOME: home.dir, ...upstream.env } }
  const connect = await unguarded({ ...upstream, ...own }, home)
  return facingClient(bridged(connect), (server) =>
    guard(server, checkpoint, { server: upstream.id, wallet }),
  )
}
