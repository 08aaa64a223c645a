// One `purser wrap` for many runs, none of which may know what another read. A new home for each would start
// six processes, so this process serves the daemon's socket with the daemon's own parts, and between two runs
// it deletes the gate's stores and opens them anew.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { openHost } from '../../app/daemon/host.ts'
import { listenLocally } from '../../app/daemon/local-socket.ts'
import { openLog } from '../../app/daemon/log.ts'
import { ownMethods } from '../../app/daemon/methods.ts'
import { createInbox } from '../../app/gate/inbox.ts'
import { openProvenance } from '../../app/gate/provenance/provenance.ts'
import { openService } from '../../app/gate/service.ts'
import { createToolbox } from '../../app/tools/toolbox.ts'

async function openStores(host) {
  const [dir, index] = ['gate', 'provenance'].map((name) => join(host.home.dir, name))
  const [inbox, provenance] = [createInbox(console.error), openProvenance(index)]
  const service = await openService({ dir, host, inbox, provenance, modeAtStart: host.config().mode })
  async function discard() {
    await service.handle('gate/sync', {})
    await service.close()
    provenance.close()
    for (const folder of [dir, index]) rmSync(folder, { recursive: true })
  }
  return { ...service, discard }
}

/** Stands in the daemon's place. `forget` leaves the gate as it is in a new home. */
export async function serveGate(home) {
  const host = await openHost(home, openLog(home.log, false))
  const greetings = new Map()
  let stores = openStores(host)
  const gate = {
    methods: {
      prefix: 'gate/',
      async handle(method, params, connection) {
        if (method === 'gate/open') greetings.set(connection, params)
        return (await stores).handle(method, params, connection)
      },
    },
    approvals: {
      holds: () => true,
      list: async () => (await stores).desk.list(),
      challenge: async () => (await stores).desk.challenge(),
      approve: async (signed) => (await stores).desk.approve(signed),
    },
  }
  const server = await listenLocally(host, createToolbox([]), ownMethods({ host, features: [gate] }))

  return {
    async forget() {
      stores = stores.then(async (old) => {
        await old.discard()
        const fresh = await openStores(host)
        for (const [connection, greeting] of greetings) await fresh.handle('gate/open', greeting, connection)
        return fresh
      })
      await stores
    },
    /** What the ledger holds of a call. */
    recordOf: async (id) => (await (await stores).log.about(id))[0].data.call,
    async close() {
      server.close()
      await (await stores).discard()
      await host.close()
    },
  }
}
