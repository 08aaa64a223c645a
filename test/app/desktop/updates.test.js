import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import Corestore from 'corestore'
import Hyperdrive from 'hyperdrive'
import Hyperswarm from 'hyperswarm'
import { followUpdates } from '../../../app/desktop/updates.ts'
import { startDht } from '../../support/dht.js'
import { eventually } from '../../support/purser.js'

test('a release comes over a local DHT, and is installed only once the owner agrees', {
  timeout: 200_000,
}, async (t) => {
  const dir = await t.tmp()
  const { testnet } = await startDht(t)
  const { bootstrap } = testnet
  const store = new Corestore(join(dir, 'publisher'))
  const drive = new Hyperdrive(store)
  async function release(version) {
    const batch = drive.batch()
    await batch.put(
      `/by-arch/${process.platform}-${process.arch}/app/Purser.app/version`,
      Buffer.from(version),
    )
    await batch.put('/package.json', Buffer.from(JSON.stringify({ version })))
    await batch.flush()
  }
  await drive.ready()
  await release('0.3.0')
  const swarm = new Hyperswarm({ dht: testnet.createNode({ port: [0, 0], firewalled: false }) }).on(
    'connection',
    (connection) => store.replicate(connection),
  )
  await swarm.join(drive.discoveryKey, { client: false }).flushed()

  const app = join(dir, 'Purser.app')
  const installed = () => readFileSync(join(app, 'version'), 'utf8')
  mkdirSync(app)
  writeFileSync(join(app, 'version'), '0.2.0')
  let asked = 0
  const options = { dir, app, name: 'Purser.app', version: '0.2.0', upgrade: `pear://${drive.id}`, bootstrap }
  const stop = await followUpdates(options, async () => ++asked > 1)
  t.teardown(() =>
    stop()
      .then(() => swarm.destroy())
      .then(() => store.close()),
  )

  await eventually(() => asked === 1)
  t.is(installed(), '0.2.0')
  await release('0.4.0')
  await eventually(() => installed() !== '0.2.0')
  t.is(installed(), '0.4.0')
})
