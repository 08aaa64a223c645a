import { rmSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { callsOver } from '../../../../app/daemon/client.ts'
import { openDeviceSecrets } from '../../../../app/features/pairing/device.ts'
import { ensureSeed } from '../../../../app/features/pairing/server-keys.ts'
import { unlockServer } from '../../../../app/features/pairing/unlock.ts'
import { act, approve } from '../../../../app/owner/actions.ts'
import { unlock } from '../../../../app/owner/unlock.ts'
import { signAction } from '../../../../shared/messages/owner-proof.ts'
import { sealTo } from '../../../../shared/messages/sealed-box.ts'
import { ISOLATE_KEY_FILE } from '../../../../shared/messages/unlock-api.ts'
import { decisionOf, startOffice, textOf } from '../../../gate/support/gate.js'
import { startDht } from '../../../support/dht.js'
import { pairDevice } from '../../../support/pairing.js'
import { createHome, recipient } from '../../../support/purser.js'

const LONG = { timeout: 180_000 }
const onDht = async (t) => ({ config: { swarm: { bootstrap: (await startDht(t)).bootstrap } } })
const secretsOf = ({ home, keys }) => openDeviceSecrets(home, keys.credentials)

/** Stands where the daemon does: it records each call, and may change the answer. */
function relayOn({ link }, change = (_method, answer) => answer) {
  const seen = []
  async function request(method, params) {
    const answer = change(method, await link.request(method, params))
    seen.push({ method, params, answer })
    return answer
  }
  return { ...callsOver({ ...link, request }), seen }
}

/** An unlock that the device signed, with no check of its own in the way. */
async function forcedUnlock({ link }, laptop) {
  const offer = await link.request('wallet/unlockOffer', { nonce: '00'.repeat(32) })
  const { boxKey, challenge } = JSON.parse(offer.action)
  const box = sealTo(boxKey, Buffer.from(secretsOf(laptop).unlockSeed, 'hex'))
  return link.request(
    'wallet/unlockByDevice',
    signAction(laptop.keys.signing, challenge, { type: 'unlock', box }),
  )
}

test('whoever relays an unlock sees no secret, and cannot replay it', LONG, async (t) => {
  const wallet = await createHome(t, await onDht(t))
  const laptop = await pairDevice(t, wallet)
  const secrets = secretsOf(laptop)
  const relay = relayOn(await laptop.connect())
  await unlockServer(relay, secrets, {})
  t.is((await wallet.status()).locked, false)
  for (const secret of [secrets.unlockSeed, secrets.signingSeed, wallet.keys.credentials.vaultKey]) {
    t.absent(JSON.stringify(relay.seen).includes(secret))
  }

  const proved = await laptop.cli(['address', '--passphrase-stdin', '--json'])
  t.alike([proved.json.verified, proved.code], [true, 0], 'the pinned isolate signs its addresses too')

  const recorded = (name) => relay.seen.find(({ method }) => method === `wallet/${name}`)
  await relay.wallet('lock', {})
  await t.exception(relay.link.request('wallet/unlockByDevice', recorded('unlockByDevice').params), /too old/)
  const oldOffer = (method, answer) =>
    method === 'wallet/unlockOffer' ? recorded('unlockOffer').answer : answer
  await t.exception(unlockServer(relayOn(relay, oldOffer), secrets, {}), /not signed by the wallet/)
  t.is((await wallet.status()).locked, true)
})

test('a device sends its secret to the pinned isolate only, and believes only that one', LONG, async (t) => {
  const wallet = await createHome(t, await onDht(t))
  const laptop = await pairDevice(t, wallet)
  const daemon = await laptop.connect()
  const altering = (name, fields) =>
    relayOn(daemon, (method, answer) =>
      method === name
        ? { ...answer, action: JSON.stringify({ ...JSON.parse(answer.action), ...fields }) }
        : answer,
    )
  const refused = (relay) =>
    t.exception(unlockServer(relay, secretsOf(laptop), {}), /not signed by the wallet/)
  await refused(altering('wallet/unlockByDevice', { devices: [] }))

  const swapped = altering('wallet/unlockOffer', { boxKey: laptop.device.key })
  await refused(swapped)
  rmSync(join(wallet.home.dir, ISOLATE_KEY_FILE))
  ensureSeed(wallet.home, ISOLATE_KEY_FILE)
  const stranger = relayOn(daemon)
  await refused(stranger)
  for (const { seen } of [swapped, stranger])
    t.is(seen.at(-1).method, 'wallet/unlockOffer', 'nothing more was sent')
})

test('a revoked device, or one paired without the right, cannot unlock', LONG, async (t) => {
  const wallet = await createHome(t, await onDht(t))
  const [limited, revoked] = [
    await pairDevice(t, wallet, 'Limited', { unlocks: false }),
    await pairDevice(t, wallet),
  ]
  await wallet.unlock()
  await t.exception(unlock(limited.home, limited.keys), /without the right to unlock/)
  const daemon = await wallet.daemon()
  await act({ daemon, signing: limited.keys.signing }, { type: 'revoke-device', id: revoked.device.id })
  await daemon.wallet('lock', {})
  await t.exception(forcedUnlock(daemon, limited), /does not open the vault/)
  await t.exception(forcedUnlock(daemon, revoked), /not signed by the owner/)
  t.is((await wallet.status()).locked, true)
})

test("a device answers the gate's approvals while the wallet is locked", LONG, async (t) => {
  const office = await startOffice(t, await onDht(t))
  const laptop = await pairDevice(t, office)
  const client = await office.open()
  const payment = { to: recipient(7), amount: '25' }
  t.is(decisionOf(await client.call('transfer', payment)).action, 'ask')
  const daemon = await laptop.connect()
  await approve(
    { daemon, signing: laptop.keys.signing },
    (await daemon.call('purser/approvals', {})).approvals[0],
  )
  t.is(textOf(await client.call('transfer', payment)), 'done')
})
