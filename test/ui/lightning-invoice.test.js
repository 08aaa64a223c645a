import test from 'brittle'
import { connectLightning } from '../../app/owner/lightning.ts'
import { startStandIn } from '../lightning/stand-in.js'
import { accessibilityFaults, openApp, press, sees, signIn, step } from '../support/page.js'
import { startWallet } from '../support/purser.js'

test('the app makes a Lightning invoice, and proves it', { timeout: 200_000 }, async (t) => {
  const [standIn, wallet] = await Promise.all([startStandIn(t), startWallet(t)])
  await connectLightning(wallet.home, wallet.keys, standIn.connection, 'regtest')
  const page = await openApp(t, wallet.home, 'overview')
  const dialog = page.getByRole('dialog').filter({ has: page.getByLabel('Network') })

  await step(t, 'a fraction of a satoshi is refused', async (t) => {
    await press(page, 'Receive')
    await dialog.getByLabel('Network').selectOption('lightning')
    await dialog.getByLabel('Amount in BTC').fill('0.000000001')
    await press(dialog, 'Make invoice')
    await signIn(page)
    await sees(dialog, /more decimals than the 8/)
    t.alike(standIn.made, [])
  })

  await step(t, 'the invoice is shown as the Lightning wallet made it', async (t) => {
    await dialog.getByLabel('Amount in BTC').fill('0.0001')
    await press(dialog, 'Make invoice')
    await sees(dialog, 'Proved from your own keys')
    await sees(dialog, standIn.made[0])
    t.ok(await dialog.getByRole('img', { name: 'The invoice as a QR code' }).isVisible())
    t.alike(await accessibilityFaults(page), [])

    await press(dialog, 'Make another')
    await dialog.getByLabel('Amount in BTC').waitFor()
  })

  t.alike(page.faults, [])
})
