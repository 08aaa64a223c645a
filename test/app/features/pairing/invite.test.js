import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline'
import test from 'brittle'
import HyperDHT from 'hyperdht'
import { keyPairOf, randomHex } from '../../../../app/features/pairing/device.ts'
import { dial } from '../../../../app/features/pairing/dial.ts'
import { codeOf, decodeInvite, encodeInvite } from '../../../../app/features/pairing/handshake.ts'
import { openInvite } from '../../../../app/features/pairing/invite.ts'
import { joinInvite } from '../../../../app/features/pairing/join.ts'
import { deviceFileOf } from '../../../../app/features/pairing/paired.ts'
import { dhtOptions } from '../../../../shared/config/swarm.ts'
import { linkOver } from '../../../../shared/messages/relay.ts'
import { digestOf } from '../../../../shared/store/digest.ts'
import { startDht } from '../../../support/dht.js'
import { DEVICE_PASSPHRASE, joiningKeys } from '../../../support/pairing.js'
import { createHome, emptyHome, PASSPHRASE, PURSER, purser } from '../../../support/purser.js'

const LONG = { timeout: 180_000 }
const serverOf = async (t) =>
  createHome(t, { config: { swarm: { bootstrap: (await startDht(t)).bootstrap } } })
const devicesOf = async (wallet) => (await wallet.cli(['devices', '--json'])).json.devices
const hexes = (...names) => Object.fromEntries(names.map((name) => [name, randomHex()]))
const deviceSide = () => ({ name: 'Laptop', ...hexes('key', 'linkKey', 'unlockKey', 'nonce') })

async function invited(t, wallet, lifeMs) {
  const invite = await openInvite(wallet.home, wallet.keys, lifeMs)
  t.teardown(invite.close)
  return invite
}

async function join(t, invite, home = emptyHome(t)) {
  const joining = await joinInvite(home, invite, await joiningKeys())
  t.teardown(joining.close)
  return { ...joining, home }
}

async function pairByCommand(t, given, unlocks) {
  const wallet = await serverOf(t)
  const flags = ['--passphrase-stdin', '--json']
  const server = spawn(process.execPath, [PURSER, 'pair', ...given, '--home', wallet.home.dir, ...flags])
  t.teardown(() => server.kill())
  const ended = once(server, 'exit')
  server.stdin.end(`${PASSPHRASE}\n`)
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]()
  const next = async () => JSON.parse((await lines.next()).value)

  const { invite } = await next()
  const pasted = ` "${invite.slice(0, 50)}\r\n${invite.slice(50)}" `
  const home = emptyHome(t)
  const onDevice = (...args) =>
    purser([...args, '--home', home.dir, ...flags], { input: `${DEVICE_PASSPHRASE}\n` })
  const joined = await onDevice('pair', '--join', pasted, '--name', 'Work laptop')
  const [shown, done] = joined.stdout.trim().split('\n').map(JSON.parse)
  t.alike(await next(), { name: 'Work laptop', code: shown.code })
  t.alike(done, { paired: true })
  const { device } = await next()
  t.alike(await ended, [0, null])
  t.alike((await onDevice('devices')).json.devices, [device])
  t.is(device.unlocks, unlocks)

  t.is((await wallet.cli(['devices', '--revoke', 'd_none', ...flags])).json.error.code, 'not_found')
  t.is((await wallet.cli(['devices', '--revoke', device.id, ...flags])).code, 0)
  t.alike(await devicesOf(wallet), [])
}

test('pair and pair --join show one code, and the device may not unlock by default', LONG, (t) =>
  pairByCommand(t, [], false),
)

test('a device that is paired with --unlock may unlock, and is listed until revoked', LONG, (t) =>
  pairByCommand(t, ['--unlock'], true),
)

test('an invite serves one device, and a declined one is not paired', LONG, async (t) => {
  const wallet = await serverOf(t)
  const { invite, joined, close } = await invited(t, wallet)
  const first = await join(t, invite)
  t.is((await joined).code, first.code)
  await t.exception(join(t, invite), /used up/)

  const refused = t.exception(first.accept(), /declined on the server/)
  await close()
  await refused
  t.absent(existsSync(deviceFileOf(first.home)))
  t.alike(await devicesOf(wallet), [])
})

test('a device is not listed unless the codes matched on it too', LONG, async (t) => {
  const wallet = await serverOf(t)
  const { invite, joined } = await invited(t, wallet)
  const joining = await join(t, invite)
  const refused = t.exception((await joined).accept({ unlocks: false }), /device left/)
  await joining.close()
  await refused
  t.alike(await devicesOf(wallet), [])
})

test('an invite expires, and a guessed one opens nothing', LONG, async (t) => {
  const wallet = await serverOf(t)
  const open = await invited(t, wallet)
  await t.exception(join(t, encodeInvite({ ...decodeInvite(open.invite), seed: randomHex() })), /used up/)
  const brief = await invited(t, wallet, 1)
  await t.exception(brief.joined, /expired/)
  await brief.close()
  await t.exception(join(t, brief.invite), /expired/)
  await t.exception(join(t, open.invite, wallet.home), /wallet of its own/)
  for (const text of ['', 'hello', open.invite.slice(0, -9)])
    t.exception(() => decodeInvite(text), /not a whole invite/)
})

test('the code depends on every key of both sides', (t) => {
  const [device, server] = [deviceSide(), hexes('hostKey', 'isolateKey', 'nonce')]
  const code = codeOf(device, server)
  t.ok(/^\d{3} \d{3}$/.test(code))
  const moves = (change) => [1, 2].some(() => change(randomHex()) !== code)
  for (const key of Object.keys(device))
    t.ok(
      moves((other) => codeOf({ ...device, [key]: other }, server)),
      key,
    )
  for (const key of Object.keys(server))
    t.ok(
      moves((other) => codeOf(device, { ...server, [key]: other })),
      key,
    )
})

test("a device cannot choose its keys after it has seen the server's", LONG, async (t) => {
  const { invite, joined } = await invited(t, await serverOf(t))
  const { key, seed, bootstrap } = decodeInvite(invite)
  const dht = new HyperDHT(dhtOptions(bootstrap))
  t.teardown(() => dht.destroy())
  const link = linkOver(await dial(dht, key, keyPairOf(seed)))
  await link.request('commit', { digest: digestOf(deviceSide()) })
  const other = deviceSide()
  await link.request('commit', { digest: digestOf(other) })
  await t.exception(link.request('reveal', other), /changed its keys/)
  await t.exception(joined, /changed its keys/)
})
