// Batches and the reserve in the app. With PICTURES=docs it also takes the guide's pictures.

import test from 'brittle'
import { startMarket } from '../sandbox/protocols.js'
import { deploySafe } from '../sandbox/safe.js'
import { accessibilityFaults, goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, policyWith, recipient, startWallet } from '../support/purser.js'

const NAMES = ['Designer', 'Translator', 'Bookkeeper']
const policy = policyWith([
  'type: max_per_day, symbol: USDT, amount: 2500',
  'type: ask_above, symbol: USDT, amount: 500',
]).replace(/Payee (\d)/g, (_, n) => NAMES[n])

test('batches and the reserve in the app', { timeout: 400_000 }, async (t) => {
  const chain = await startMarket(t, 'ethereum')
  const wallet = await startWallet(t, { chains: [chain], policy, funds: { USDT: '2000', ETH: '0.02' } })
  const page = await openApp(t, wallet.home, 'approvals', { width: 1200, height: 900 })
  const dialog = page.getByRole('dialog')
  const holds = (address, amount) =>
    eventually(async () => (await chain.balanceOf(address, 'USDT')) === amount)
  async function look(t, name) {
    t.alike(await accessibilityFaults(page), [])
    if (process.env.PICTURES) await page.screenshot({ path: `${process.env.PICTURES}/${name}.png` })
  }

  await step(t, 'one card shows a batch, and the total follows what is left out', async (t) => {
    const payments = ['450', '305.5', '120', '80'].map((amount, n) => ({
      to: recipient(n),
      amount,
      symbol: 'USDT',
      chain: 'ethereum',
      reference: `INV-20${n}`,
    }))
    const batch = await wallet.tool('propose_batch', { payments, reason: 'Invoices for May', confidence: 1 })
    await sees(page, 'Pay 955.5 USDT in 4 payments')
    await page.getByLabel('Leave out payment 4').check()
    await sees(page, '875.5 USDT')
    await page.getByRole('button', { name: 'Approve 3 payments' }).click({ trial: true })
    await look(t, 'batch')
    await press(page, 'Approve 3 payments')
    await signIn(page)
    const { payments: ended } = await wallet.outcome(batch)
    t.alike(
      ended.map(({ status }) => status),
      ['confirmed', 'confirmed', 'confirmed', 'rejected'],
    )
  })

  await step(t, 'the owner pays a spreadsheet, after an error that names its row', async (t) => {
    await goTo(page, 'Overview')
    await press(page, 'Pay a list')
    async function review(amount) {
      const buffer = Buffer.from(`Name,Amount,Symbol,Chain\nDesigner,"${amount}",USDT,ethereum\n`)
      await dialog.getByLabel('Spreadsheet').setInputFiles({ name: 'list.csv', mimeType: 'text/csv', buffer })
      await press(dialog, 'Review')
    }
    await review('1,500')
    await sees(dialog, 'Row 2')
    await review('24.5')
    await press(dialog, 'Send all')
    await press(dialog, 'Done')
    t.ok(await holds(recipient(0), '474.5'))
  })

  await step(t, 'a Safe is added, and the surplus goes back to it', async (t) => {
    const safe = await deploySafe(chain)
    await chain.fund(safe.address, { USDT: '40000' })
    await safe.allow(wallet.address, chain.tokens.USDT, 500_000_000n)
    await press(page, 'Add a Safe')
    await dialog.getByLabel("The Safe's address").fill(safe.address)
    await press(dialog, 'Check it and add it')
    await sees(page, '500 of 500 USDT is left to draw')
    await sees(page, /^\$2,1[45]\d\.\d\d$/)
    await look(t, 'overview')
    await press(page, 'Return the surplus')
    await press(dialog, 'Send all')
    t.ok(await holds(safe.address, '41000'))
    t.alike(page.faults, [])
  })
})
