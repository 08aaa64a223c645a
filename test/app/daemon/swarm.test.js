import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { openInvite } from '../../../app/features/pairing/invite.ts'
import { act } from '../../../app/owner/actions.ts'
import { parseConfig } from '../../../shared/config/config.ts'
import { refuseOutsideDht } from '../../../shared/config/swarm.ts'
import { HOST_KEY_FILE } from '../../../shared/messages/unlock-api.ts'
import { startDht } from '../../support/dht.js'
import { pairDevice } from '../../support/pairing.js'
import { configFor, createHome, eventually } from '../../support/purser.js'

const LONG = { timeout: 180_000 }

async function workerOf(wallet) {
  const { daemon } = (await wallet.status()).pids
  const rows = execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).split('\n')
  const own = rows.find((row) => row.includes('swarm.js') && Number(row.trim().split(/\s+/)[1]) === daemon)
  return own && Number.parseInt(own, 10)
}

test('the swarm worker runs only while a device is paired, and starts again if it dies', LONG, async (t) => {
  const wallet = await createHome(t, { config: { swarm: { bootstrap: (await startDht(t)).bootstrap } } })
  await wallet.unlock()
  t.is(await workerOf(wallet), undefined)

  const laptop = await pairDevice(t, wallet)
  const first = await eventually(() => workerOf(wallet))
  process.kill(first, 'SIGKILL')
  await eventually(async () => ![first, undefined].includes(await workerOf(wallet)))
  const daemon = await eventually(() => laptop.connect().catch(() => {}), 90_000)
  t.is(
    (await daemon.wallet('state', {})).locked,
    false,
    'the device connects again, and the wallet stayed open',
  )

  rmSync(join(wallet.home.dir, HOST_KEY_FILE))
  const again = await pairDevice(t, wallet)
  t.is((await (await again.connect()).wallet('devices', {})).devices.length, 2, 'a lost key is made anew')

  for (const { device } of [laptop, again])
    await wallet.asOwner((owner) => act(owner, { type: 'revoke-device', id: device.id }))
  await daemon.link.closed
  await eventually(async () => !(await workerOf(wallet)))
})

test("a sandbox's home joins no DHT beyond loopback", LONG, async (t) => {
  for (const bootstrap of [undefined, ['127.0.0.1:1', 'dht.invalid:1']]) {
    t.exception(() => refuseOutsideDht(true, bootstrap), /beyond loopback/)
  }
  const local = (await startDht(t)).bootstrap
  const wallet = await createHome(t, { sandbox: true, config: { swarm: { bootstrap: local } } })
  await pairDevice(t, wallet)
  await eventually(() => workerOf(wallet))

  // The test's own DHT, under a short form of its address that does not count as loopback.
  const bootstrap = local.map((node) => node.replace('127.0.0.1', '127.1'))
  writeFileSync(wallet.home.config, JSON.stringify(configFor([], { swarm: { bootstrap } })))
  await eventually(() => readFileSync(wallet.home.log, 'utf8').includes('beyond loopback'))
  t.is(await workerOf(wallet), undefined)
  await t.exception(openInvite(wallet.home, wallet.keys), /beyond loopback/)
})

test('the network is off by default, and bootstrap nodes are read in either form', (t) => {
  t.is(parseConfig({}).swarm.enabled, false)
  const bootstrap = [' 127.0.0.1:1 ', { host: '127.0.0.1', port: 2 }]
  t.alike(parseConfig({ swarm: { bootstrap } }).swarm.bootstrap, ['127.0.0.1:1', '127.0.0.1:2'])
  t.exception(() => parseConfig({ swarm: { bootstrap: ['nowhere'] } }), /swarm.bootstrap.0.*HOST:PORT/)
})
