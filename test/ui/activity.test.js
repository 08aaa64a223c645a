import test from 'brittle'
import { accessibilityFaults, goTo, openApp, press, sees, step } from '../support/page.js'
import { eventually, recipient, startWallet } from '../support/purser.js'

test('Activity and Chat say what happened, and keep their place', { timeout: 300_000 }, async (t) => {
  const wallet = await startWallet(t)
  const asked = await wallet.pay('5', recipient(9), { reason: `Café Zoë${'\n'.repeat(1700)}the bill` })
  await wallet.approve(asked.id)
  await wallet.outcome(asked)
  await wallet.outcome(await wallet.pay('6'))
  const page = await openApp(t, wallet.home, 'activity')
  const rows = page.getByRole('region', { name: 'Ledger' }).getByRole('listitem')
  const row = rows.filter({ hasText: 'Pay 5 USDT' })
  const showsRows = (number) => eventually(async () => (await rows.count()) === number)

  await step(t, 'a payment is one row, with its states and its reason', async (t) => {
    await sees(row, 'Waiting for approval → Approved → Sent → Confirmed')
    await sees(row, 'Café Zoë the bill')
    t.is(await row.count(), 1)
    t.alike(await accessibilityFaults(page), [])
  })

  await step(t, 'Explain gives the rules that held it, and the approval', async (t) => {
    await row.getByRole('button').click()
    const dialog = page.getByRole('dialog')
    for (const shown of ['unvouched_recipient', 'The owner approved it']) await sees(dialog, shown)
    t.absent((await dialog.innerText()).includes('no rule stood'))
    t.is(await dialog.getByRole('blockquote').innerText(), 'Café Zoë\n\nthe bill')
    await press(dialog, 'Close')
  })

  await step(t, 'a search survives Back and a reload, and has a date range', async (t) => {
    await page.getByRole('searchbox').fill('cafe appro')
    await showsRows(1)
    await goTo(page, 'Approvals')
    await page.goBack()
    await showsRows(1)
    await page.reload()
    await showsRows(1)
    t.is(await page.getByRole('searchbox').inputValue(), 'cafe appro')
    await page.getByLabel('To day').fill('2020-01-01')
    await sees(page, 'Nothing matches')
    await page.getByLabel('To day').fill(new Date().toLocaleDateString('sv'))
    await showsRows(1)
    await press(page, 'Clear')
    await sees(page, 'Pay 6 USDT')
    t.is(await page.getByLabel('To day').inputValue(), '')
  })

  await step(t, 'the unread badge survives a reload, and emoji and Persian read normally', async (t) => {
    const text = '\u26a0\ufe0f \u{1f469}\u200d\u{1f4bb} می\u200cخواهم'
    await wallet.tool('companion_reply', { text })
    await wallet.tool('companion_reply', { text: `${recipient(9)}\u200d` })
    const toggle = page.locator('#chat-toggle')
    await sees(toggle, '2')
    await page.reload()
    await sees(toggle, '2')
    await toggle.click()
    await sees(page.getByRole('log'), `${recipient(9)}\\u{200d}`)
    t.ok((await page.getByRole('log').innerText()).includes(text))
    const { request } = (await wallet.daemon()).link
    await eventually(async () => (await request('companion/unread', {})).unread === 0)
    await wallet.tool('companion_reply', { text: 'One more' })
    await sees(page.getByRole('log'), 'One more')
    await press(page, 'Close the chat')
    await eventually(async () => (await toggle.innerText()).trim() === 'Chat')
  })

  t.alike(page.faults, [])
})
