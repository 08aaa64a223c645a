import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { booksOf, payIn } from '../support/income.js'
import { accessibilityFaults, openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, recipient, startWallet } from '../support/purser.js'

const [ANA, BO, STRANGER, OTHER] = [0, 1, 20, 21].map(recipient)

test('invoices', { timeout: 300_000 }, async (t) => {
  const wallet = await startWallet(t)
  const { chain } = wallet
  const bill = (amount, more) =>
    wallet.tool('create_invoice', { amount, symbol: 'usdt', chain: 'Ethereum', ...more })
  const find = async ({ reference }, more) =>
    (await wallet.tool('invoice_status', { reference, ...more })).invoices[0]
  const cli = async (...args) => (await wallet.cli([...args, '--json', '--passphrase-stdin'])).json
  const receipts = async () =>
    (await (await wallet.daemon()).wallet('invoices/receipts', { limit: 100 })).receipts
  const entered = (hash) => eventually(async () => (await receipts()).find(({ txHash }) => txHash === hash))
  const arrives = async (from, amount) => entered(await payIn(wallet, from, amount))
  await eventually(
    async () => (await (await wallet.daemon()).wallet('knownBalances', {})).balances.length > 0,
  )

  await step(t, 'two for the same sum are told apart, also when paid while the wallet is down', async (t) => {
    const qr = join(wallet.home.dir, 'code.svg')
    const first = await cli(
      'invoice',
      'create',
      '500',
      'USDT',
      '--chain',
      'ethereum',
      '--reference',
      'A-1',
      '--qr',
      qr,
    )
    const second = await bill('500', { qr: true })
    t.is(first.uri, `ethereum:${chain.tokens.USDT}@1/transfer?address=${wallet.address}&uint256=500000001`)
    t.alike([second.reference, second.toPay], ['INV-0002', '500.000002'])
    t.ok([readFileSync(qr, 'utf8'), second.qr].every((svg) => svg.startsWith('<svg')))
    t.alike(
      await bill('500.0', { reference: ' a-1 ' }).then(({ number, duplicate }) => [number, duplicate]),
      [1, true],
    )
    await t.exception(bill('501', { reference: 'A-1' }), /other terms/)
    await t.exception(bill('1,500'), /comma/)
    await t.exception(bill('5', { due: '2027-02-30' }), /YYYY-MM-DD/)

    await wallet.kill()
    const hash = await payIn(wallet, STRANGER, second.toPay)
    await wallet.unlock()
    t.is((await find(second, { waitSeconds: 45 })).status, 'paid')
    t.is((await find(first)).status, 'open')
    const { events } = await wallet.tool('get_events')
    const { data } = events.find(({ type }) => type === 'invoice.paid')
    t.alike([data.reference, data.txHash], ['INV-0002', hash])

    await arrives(STRANGER, second.toPay)
    t.is((await find(second)).status, 'overpaid', 'paying twice pays no other invoice')
    await arrives(OTHER, '500')
    t.is((await find(first)).status, 'paid', 'the round sum pays the only one left')
  })

  await step(t, 'a doubtful receipt is left to the owner, who matches or labels it', async (t) => {
    const [one, two] = [await bill('70'), await bill('70')]
    const receipt = await arrives(STRANGER, '70')
    t.absent(receipt.invoice)
    await cli('receipts', 'match', `r_${receipt.seq}`, one.reference)
    const { id } = (await booksOf(wallet)).find(({ reference }) => reference === one.reference)
    await cli('receipts', 'match', id, two.reference)
    t.alike([(await find(one)).status, (await find(two)).status], ['open', 'paid'])
    await cli('receipts', 'label', id, 'Own funds')
    const row = (await booksOf(wallet)).find((each) => each.id === id)
    t.alike([row.kind, row.reference, (await find(two)).status], ['own funds', undefined, 'open'])
    t.is((await cli('receipts', 'match', 'r_1', one.reference)).error.code, 'not_found')
    await cli('invoice', 'cancel', two.reference)
    t.absent((await arrives(OTHER, two.toPay)).invoice, 'a cancelled invoice takes nothing')
  })

  await step(t, "a payer's parts add up, late shows, and a reorg takes a payment back", async (t) => {
    const ana = await bill('300', { from: 'payee 0', due: '2020-01-01' })
    const bo = await bill('300', { from: BO, due: '2999-01-01' })
    await arrives(ANA, '100')
    const part = await find(ana)
    t.alike([part.status, part.late, part.received, part.toPay], ['part_paid', true, '100', '200.000001'])
    await arrives(ANA, '200')
    t.alike(await find(ana).then(({ status, late }) => [status, late]), ['paid', true])
    t.absent((await arrives(STRANGER, '300')).invoice, "a stranger's round sum is not Bo's")

    const before = await chain.rpc('evm_snapshot')
    await arrives(BO, '300')
    t.alike(await find(bo).then(({ status, late }) => [status, late]), ['paid', false])
    await chain.rpc('evm_revert', before)
    await chain.rpc('anvil_mine', 10)
    await eventually(async () => (await find(bo)).status === 'open', 90_000)
    const rows = await booksOf(wallet)
    t.is(rows.filter(({ kind }) => kind === 'reversal').length, 1)
    t.is(
      rows.findLast(({ asset }) => asset === 'USDT').balance,
      await chain.balanceOf(wallet.address, 'USDT'),
    )
  })

  await step(t, 'the owner bills and matches in the app', async (t) => {
    const page = await openApp(t, wallet.home, 'invoices')
    await sees(page, 'Overpaid')
    await press(page, 'New invoice')
    await page.getByLabel('Amount').fill('42')
    await page.getByLabel('Reference').fill('From the app')
    await press(page, 'Make the invoice')
    await signIn(page)
    await sees(page, '42.000001 USDT')
    await page.getByRole('img', { name: 'The payment URI as a QR code' }).waitFor()
    t.alike(await accessibilityFaults(page), [])
    await press(page, 'Done')
    await arrives(OTHER, '12')
    await press(page.getByRole('listitem').filter({ hasText: '12 USDT' }), 'Match or label')
    await page.getByRole('dialog').getByLabel('Invoice').selectOption('From the app')
    await press(page, 'Save')
    await sees(page, 'Paid in part')
    t.alike(await find({ reference: 'From the app' }).then(({ agent, received }) => [agent, received]), [
      'owner',
      '12',
    ])
    await press(page, 'Show From the app')
    await press(page, 'Cancel the invoice')
    await press(page, 'Cancel it')
    await eventually(async () => (await find({ reference: 'From the app' })).status === 'cancelled')
    t.alike([await accessibilityFaults(page), page.faults], [[], []])
  })
})
