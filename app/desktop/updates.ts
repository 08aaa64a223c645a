import { messageOf } from '../../shared/errors.ts'

export interface Updating {
  /** Where downloads are kept. */
  dir: string
  /** The installed app, which an update replaces, and its name in the release. */
  app: string
  name: string
  version: string
  /** The pear:// link of the releases. */
  upgrade: string
  /** The DHT's first nodes, in place of the public ones. */
  bootstrap?: { host: string; port: number }[]
}

export function logUpdateError(error: unknown): void {
  console.error(`Purser could not update: ${messageOf(error)}`)
}

/**
 * Downloads each newer release, and installs it if `agree` says so. It returns what stops that.
 * Constructing the runtime joins the DHT, so it is not even loaded before.
 */
export async function followUpdates(
  options: Updating,
  agree: () => Promise<boolean>,
): Promise<() => Promise<void>> {
  const { default: PearRuntime } = await import('pear-runtime')
  const pear = new PearRuntime({ ...options })
  pear.updater.on('error', logUpdateError)
  pear.updater.on('updated', async () => {
    if (await agree()) await pear.updater.applyUpdate().catch(logUpdateError)
  })
  await pear.ready()
  return async () => {
    await pear.swarm.destroy()
    await pear.close()
  }
}
