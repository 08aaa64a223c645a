import { existsSync } from 'node:fs'
import { locked, notInitialized } from '../../shared/store/vault-file.ts'
import { connectDaemon, type DaemonClient, ensureDaemon } from '../daemon/client.ts'
import type { Home } from '../home/home.ts'

type Work<T> = (daemon: DaemonClient) => Promise<T>

/** For work that needs the keys, which a daemon started now would not have. */
export async function withWallet<T>(home: Home, work: Work<T>): Promise<T> {
  const daemon = await connectDaemon(home)
  if (!daemon) throw existsSync(home.vault) ? locked() : notInitialized()
  return work(daemon).finally(daemon.link.close)
}

/** For work that a locked daemon can do. One that has to be started for it is stopped again. */
export async function withDaemon<T>(home: Home, work: Work<T>): Promise<T> {
  const found = await connectDaemon(home)
  if (found) return work(found).finally(found.link.close)
  if (!existsSync(home.dir)) throw notInitialized()
  const started = await ensureDaemon(home)
  return work(started).finally(() => {
    started.link.notify('purser/stop')
    return started.link.closed
  })
}
