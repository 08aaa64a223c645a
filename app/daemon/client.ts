import type { Duplex } from 'node:stream'
import type * as v from 'valibot'
import { type Caller, caller } from '../../shared/messages/api.ts'
import { type DaemonApi, daemonApi } from '../../shared/messages/daemon-api.ts'
import { type Handler, type Link, openLink } from '../../shared/messages/link.ts'
import { parseToolResult } from '../../shared/messages/tool-result.ts'
import { type WalletApi, walletApi } from '../../shared/messages/wallet-api.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import { connectSocket, ensureSocket } from './socket.ts'

/** The daemon's methods over any link. */
export interface DaemonCalls {
  link: Link
  call: Caller<DaemonApi>
  wallet: Caller<WalletApi>
  /** Calls one of the agent's tools, and parses its result. */
  tool<S extends v.GenericSchema>(name: string, args: object, result: S): Promise<v.InferOutput<S>>
}

/** A connection over the local socket. `link.close()` ends it. */
export interface DaemonClient extends DaemonCalls {
  socket: Duplex
}

export function callsOver(link: Link): DaemonCalls {
  return {
    link,
    call: caller(daemonApi, link.request),
    wallet: caller(walletApi, (method, params) => link.request(`wallet/${method}`, params)),
    tool: async (name, args, result) =>
      parseToolResult(result, await link.request('tools/call', { name, arguments: args })),
  }
}

export const clientOn = (socket: Duplex, handle?: Handler): DaemonClient => ({
  socket,
  ...callsOver(openLink(socket, handle)),
})

/** `handle` takes the daemon's notifications and requests. */
export async function connectDaemon(home: Home, handle?: Handler): Promise<DaemonClient | undefined> {
  const socket = await connectSocket(home)
  return socket && clientOn(socket, handle)
}

/** Runs `work` if the daemon is running. */
export async function ifRunning<T>(
  home: Home,
  work: (daemon: DaemonClient) => Promise<T>,
): Promise<T | undefined> {
  const daemon = await connectDaemon(home)
  return daemon && work(daemon).finally(daemon.link.close)
}

/** Starts the daemon, locked, if it is not running. */
export async function ensureDaemon(home: Home, handle?: Handler): Promise<DaemonClient> {
  return clientOn(await ensureSocket(home), handle)
}

/** Returns once the daemon has ended, and says whether one was running. */
export async function stopDaemon(home: Home): Promise<boolean> {
  if (isPaired(home)) return false
  const daemon = await connectDaemon(home)
  daemon?.link.notify('purser/stop')
  await daemon?.link.closed
  return daemon !== undefined
}

/** Has a running daemon read the home's files again. */
export async function reloadDaemon(home: Home): Promise<void> {
  await ifRunning(home, ({ call }) => call('purser/reload', {}))
}
