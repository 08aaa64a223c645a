import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import * as v from 'valibot'
import { readChat, sendMessage } from '../../../../app/features/companion/client.ts'
import { act, approve } from '../../../../app/owner/actions.ts'
import { newKeys } from '../../../../app/owner/keys.ts'
import { unlock } from '../../../../app/owner/unlock.ts'
import { changePassphrase } from '../../../../app/owner/vault.ts'
import { startDht } from '../../../support/dht.js'
import { pairDevice } from '../../../support/pairing.js'
import { createHome, eventually, policyWith, ROOMY, recipient, startWallet } from '../../../support/purser.js'

const codeOf = (work) =>
  work.then(
    () => 'no error',
    ({ code }) => code,
  )
const onDht = async (t) => ({ config: { swarm: { bootstrap: (await startDht(t)).bootstrap } } })
const SECRET = ['--passphrase-stdin', '--json']
const LONG = { timeout: 180_000 }

test('approvals and messages wait for an absent owner, who answers from the device', LONG, async (t) => {
  const wallet = await startWallet(t, await onDht(t))
  const laptop = await pairDevice(t, wallet)
  const paused = await wallet.pay('5', recipient(9))
  t.is(paused.status, 'pending_approval')
  await wallet.tool('companion_reply', { text: 'May I pay the plumber?' })

  const events = []
  const daemon = await laptop.connect((_method, event) => events.push(event.type))
  await daemon.call('purser/subscribe', {})
  const owner = { daemon, signing: laptop.keys.signing }
  t.is((await readChat(daemon, { limit: 5 }))[0].text, 'May I pay the plumber?')
  const [shown] = (await daemon.call('purser/approvals', {})).approvals
  await approve(owner, shown)
  t.is((await wallet.outcome(paused)).status, 'confirmed')
  t.ok(await eventually(() => events.includes('proposal.confirmed')), 'events come over the link')

  await sendMessage(owner, 'Done')
  t.is((await wallet.tool('companion_read')).messages[0].text, '[purser-companion] Done')
  t.is((await daemon.tool('wallet_balance', { chain: 'ethereum', symbol: 'USDT' }, v.any())).balance, '995')
  t.is(await codeOf(daemon.link.request('purser/stop', {})), 'not_over_link')
  t.is(
    await codeOf(daemon.link.request('x'.repeat(17 * 1024 * 1024))),
    'unknown_method',
    'a large message passes',
  )
})

test("the owner's commands work from a device, unlock included, and after a restart", LONG, async (t) => {
  const wallet = await startWallet(t, await onDht(t))
  const laptop = await pairDevice(t, wallet)
  await wallet.stop()
  await wallet.daemon()
  t.is((await laptop.cli(['status', '--json'])).json.locked, true)

  const wrong = await laptop.cli(['unlock', ...SECRET], { input: 'not the passphrase\n' })
  t.is(wrong.json.error.code, 'wrong_passphrase')
  const { json: unlocked } = await laptop.cli(['unlock', '--for', '1h', ...SECRET])
  t.alike(unlocked.devices, [laptop.device], 'unlock shows the paired devices')
  t.is(unlocked.address, wallet.address)
  t.ok((await wallet.status()).locksAt > Date.now())

  const paused = await wallet.pay('5', recipient(9))
  t.is((await laptop.cli(['approvals', '--json'])).json.approvals[0].id, paused.id)
  t.is((await laptop.cli(['approve', paused.id, ...SECRET])).code, 0)
  t.is((await wallet.outcome(paused)).status, 'confirmed')

  await laptop.cli(['freeze'])
  await laptop.cli(['lock'])
  t.alike(v.parse(v.object({ locked: v.any(), frozen: v.any() }), await wallet.status()), {
    locked: true,
    frozen: true,
  })
  const before = (await (await wallet.daemon()).wallet('sealed', {})).sealed
  writeFileSync(laptop.home.policy, policyWith([...ROOMY, 'type: max_per_tx, symbol: USDT, amount: 1']))
  t.is((await laptop.cli(['policy', 'apply', ...SECRET])).json.version, before.version + 1)
  t.alike((await (await wallet.daemon()).wallet('sealed', {})).sealed.settings, before.settings)
  t.is((await wallet.status()).locked, true, 'a locked wallet is left locked')
  const draftOf = ({ home }) => readFileSync(home.policy, 'utf8')
  t.is(draftOf(wallet), draftOf(laptop), "the server's policy.yaml follows")

  const edited = policyWith([...ROOMY, 'type: max_per_tx, symbol: USDT, amount: 2'])
  writeFileSync(wallet.home.policy, edited)
  writeFileSync(laptop.home.policy, policyWith(ROOMY))
  t.is((await laptop.cli(['policy', 'apply', ...SECRET])).json.version, before.version + 2)
  t.is(draftOf(wallet), edited, 'but an edit there is not lost')

  for (const command of [['stop'], ['wallet', 'export'], ['pair'], ['init']]) {
    t.is((await laptop.cli([...command, ...SECRET])).json.error.code, 'not_over_link', command.join(' '))
  }
})

test('revoking cuts a device off at once, and its signature is worth nothing', LONG, async (t) => {
  const wallet = await createHome(t, await onDht(t))
  await wallet.unlock()
  const [lost, kept] = [await pairDevice(t, wallet, 'Lost'), await pairDevice(t, wallet, 'Kept')]
  const [lostLink, keptLink] = [await lost.connect(), await kept.connect()]
  await sendMessage({ daemon: lostLink, signing: lost.keys.signing }, 'From the thief')
  const { key, linkKey } = lost.device
  const another = {
    type: 'pair-device',
    device: { name: 'More', key: linkKey, linkKey: key, vaultKeyBox: '00'.repeat(80) },
  }
  t.is(
    await codeOf(act({ daemon: lostLink, signing: lost.keys.signing }, another)),
    'not_owner',
    'a device pairs no other',
  )

  t.is((await kept.cli(['devices', '--revoke', lost.device.id, ...SECRET])).code, 0)
  await lostLink.link.closed
  t.alike((await keptLink.wallet('devices', {})).devices, [kept.device], 'the other stays connected')
  const local = { daemon: await wallet.daemon(), signing: lost.keys.signing }
  t.is(await codeOf(act(local, { type: 'revoke-device', id: kept.device.id })), 'not_owner')
  t.is(await codeOf(sendMessage(local, 'Again')), 'not_owner')
  t.alike((await wallet.tool('companion_read')).messages, [])
  t.is(await codeOf(lost.connect()), 'unreachable')
})

test('a rolled-back journal suspends its devices, and a new passphrase ends them all', LONG, async (t) => {
  const wallet = await createHome(t, await onDht(t))
  const laptop = await pairDevice(t, wallet)
  await wallet.stop()
  const [journal, copy] = [join(wallet.home.dir, 'journal'), join(wallet.home.dir, 'copy')]
  cpSync(journal, copy, { recursive: true })
  await wallet.asOwner((owner) => act(owner, { type: 'revoke-device', id: laptop.device.id }))
  rmSync(journal, { recursive: true })
  cpSync(copy, journal, { recursive: true })
  const { devices, suspended } = await wallet.unlock()
  t.alike([devices, suspended.map(({ id }) => id)], [[], [laptop.device.id]])
  await wallet.asOwner((owner) => act(owner, { type: 'reinstate', kind: 'device', id: laptop.device.id }))

  const { link } = await laptop.connect()
  const keys = await newKeys('a passphrase that is new')
  await changePassphrase(wallet.home, wallet.keys, keys)
  await link.closed
  t.alike((await unlock(wallet.home, keys)).unlocked.devices, [])
})

test("a device's file holds its signing key only under the passphrase", LONG, async (t) => {
  const laptop = await pairDevice(t, await createHome(t, await onDht(t)))
  const file = join(laptop.home.dir, 'device.json')
  const stored = readFileSync(file, 'utf8')
  t.absent(stored.includes(laptop.keys.signing.secretKey.toString('hex', 0, 32)))
  writeFileSync(file, JSON.stringify({ ...JSON.parse(stored), format: 2 }))
  t.is(await codeOf(laptop.connect()), 'newer_format')
})
