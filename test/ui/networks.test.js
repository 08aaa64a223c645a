// The three networks that are off until the owner turns them on.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { spend } from '../../app/owner/actions.ts'
import { parseConnection } from '../../shared/families/lightning/connection.ts'
import { MISSING, startLightning } from '../lightning/nodes.js'
import { startRgbNode, TOKEN } from '../rgb/node.js'
import { newAddress, startSolana } from '../solana/node.js'
import { accessibilityFaults, goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { startWallet } from '../support/purser.js'

test('Solana, Lightning and RGB in the app', { timeout: 500_000 }, async (t) => {
  const starting = MISSING ? undefined : startLightning()
  const [wallet, rgb, solana] = await Promise.all([
    startWallet(t),
    startRgbNode(t),
    startSolana({ ticking: true }),
  ])
  t.teardown(() => Promise.all([solana.stop(), starting?.then(({ stop }) => stop())]), { order: 1 })
  const page = await openApp(t, wallet.home, 'settings')
  const dialog = page.getByRole('dialog')
  const row = (name) => page.getByRole('region', { name: 'Networks' }).getByRole('listitem', { name })
  const isAsSealed = async () => !(await wallet.cli(['status', '--json'])).json.unappliedDraft
  const isOnDisk = (secret) =>
    readdirSync(wallet.home.dir, { recursive: true, withFileTypes: true }).some(
      (file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes(secret),
    )

  async function send(network, symbol, amount, to) {
    await goTo(page, 'Overview')
    await press(page, 'Send')
    await dialog.getByLabel('Network').selectOption({ label: network })
    await dialog.getByLabel('Asset').selectOption(symbol)
    await dialog.getByLabel('To', { exact: true }).fill(to)
    await dialog.getByLabel('Amount').fill(amount)
    await press(dialog, 'Review')
    await sees(dialog, network === 'Solana' ? 'At most' : /About [\d.]+ BTC/)
    await press(dialog, 'Send')
    await sees(dialog, 'Confirmed')
    await press(dialog, 'Done')
    await goTo(page, 'Settings')
  }

  await goTo(page, 'Policy')
  await press(page, 'Remove daily limit of 10 ETH')
  await goTo(page, 'Settings')

  await step(t, 'RGB is connected, and an asset is named and sent', async (t) => {
    await press(row('RGB'), 'Turn on')
    await dialog.getByLabel('Node').fill(rgb.url)
    await dialog.getByLabel('Token').fill('wrong')
    await dialog.getByLabel('Bitcoin network').selectOption('regtest')
    await press(dialog, 'Connect')
    await signIn(page)
    await sees(page, 'RGB is on, but cannot be used yet')
    await press(row('RGB'), 'Reconnect')
    await dialog.getByLabel('Token').fill(TOKEN)
    await press(dialog, 'Connect')
    await sees(page, 'RGB is on.')
    t.absent(isOnDisk(TOKEN))

    const token = { ticker: 'USDT', name: 'Points', amount: '1000', precision: 2 }
    const issued = await wallet.tool('rgb_issue', { ...token, reason: 'A test', confidence: 1 })
    await wallet.approve(issued.id)
    await wallet.outcome(issued)
    await press(row('RGB'), 'Name an asset')
    await dialog.getByLabel('Name').fill('points')
    await press(dialog, 'Name it')
    await sees(page, 'It is named')
    const invoice = {
      recipient_id: 'utxob:1',
      recipient_type: 'Blind',
      asset_id: 'rgb:asset-0',
      assignment: { type: 'Any' },
      network: 'Regtest',
      transport_endpoints: [],
    }
    await send('RGB', 'POINTS', '5', JSON.stringify(invoice))
    t.is(rgb.transfers.length, 1)
  })

  await step(t, 'Solana is turned on, proves its address and pays', async (t) => {
    await press(row('Solana'), 'Turn on')
    await dialog.getByLabel('Node').fill('my node')
    await press(dialog, 'Connect')
    await sees(dialog, 'has an http or https URL')
    await dialog.getByLabel('Node').fill(solana.url)
    await press(dialog, 'Connect')
    await sees(row('Solana'), 'Connected')
    t.ok(await isAsSealed())
    t.alike(await accessibilityFaults(page), [])

    const { address } = await wallet.tool('wallet_address', { chain: 'solana' })
    await solana.fund(address, { USDC: '10', SOL: '1' })
    await goTo(page, 'Overview')
    await press(page, 'Receive')
    await dialog.getByLabel('Network').selectOption('solana')
    for (const shown of [address, 'Proved from your own keys']) await sees(dialog, shown)
    await press(dialog, 'Close')
    await send('Solana', 'USDC', '2', await newAddress())
  })

  await step(t, 'a Solana payment can be cancelled, and not sped up', async (t) => {
    solana.holdsFinality = true
    const request = { type: 'payment', amount: '1', symbol: 'USDC', chain: 'solana', to: await newAddress() }
    const sent = await wallet.asOwner((owner) => spend(owner, request))
    await goTo(page, 'Overview')
    const open = page.getByRole('region', { name: 'Under way' })
    await sees(open, 'Pay 1 USDC')
    t.alike(await open.getByRole('button').allInnerTexts(), ['Cancel payment'])
    await press(open, 'Cancel payment')
    await sees(dialog, 'It is sent no more')
    await press(dialog, 'Leave it')
    solana.holdsFinality = false
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })

  await step(t, 'sealing a draft that is older than both leaves them on', async (t) => {
    await goTo(page, 'Policy')
    await press(page, 'Review and seal')
    await dialog.getByRole('button', { name: /^Seal as/ }).click()
    await sees(page, 'is in force')
    t.is((await wallet.status()).chains.length, 3)
    await goTo(page, 'Settings')
  })

  if (!MISSING)
    await step(t, 'a Lightning wallet is connected, and the owner pays an invoice', async (t) => {
      const { connection, payee } = await starting
      const { secret } = parseConnection(connection)
      await press(row('Lightning'), 'Turn on')
      await dialog.getByLabel('Connection string').fill(connection.replace('relay=', 'rely='))
      await press(dialog, 'Connect')
      await sees(dialog, 'It names no relay')
      await dialog.getByLabel('Connection string').fill(connection)
      await press(dialog, 'Connect')
      await sees(page, 'Lightning is on.')
      t.absent(isOnDisk(secret) || (await page.content()).includes(secret))
      await send('Lightning', 'BTC', '0.00001', (await payee.invoice('0.00001')).invoice)
      t.is((await payee.received()).length, 1)
    })

  await step(t, 'the check-up names each, and each is turned off, also while locked', async (t) => {
    const names = ['Solana', 'RGB', ...(MISSING ? [] : ['Lightning'])]
    await press(page, 'Check now')
    for (const name of names) await sees(dialog, `${name} answers`)
    await press(dialog, 'Close')
    await press(page, 'Lock')
    await sees(page, 'The wallet is locked')
    for (const name of names) {
      await press(row(name), 'Turn off')
      await press(dialog, 'Turn it off')
      if (name === names[0]) await signIn(page)
      await row(name).getByRole('button', { name: 'Turn on' }).waitFor()
    }
    t.ok(await isAsSealed())
    t.ok((await wallet.status()).locked)
  })

  t.alike(page.faults, [])
})

if (MISSING) test.skip(`Lightning in the app (${MISSING})`, () => {})
