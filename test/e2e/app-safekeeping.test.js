import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import test from 'brittle'
import { readConfig, readSealed, readVaultFile } from '../../app/home/drafts.ts'
import { startUi } from '../../app/owner/ui/server.ts'
import { startLocalChain } from '../../app/sandbox/chain.ts'
import { TESTNET_CHAINS } from '../../shared/config/network.ts'
import { tempFolder } from '../gate/support/gate.js'
import { accessibilityFaults, goTo, openApp, press, sees, signIn } from '../support/page.js'
import { emptyHome, PASSPHRASE, recipient, startWallet } from '../support/purser.js'

test('living with a testnet wallet in the app', { timeout: 500_000 }, async (t) => {
  const chain = await startLocalChain(TESTNET_CHAINS[0])
  t.teardown(chain.stop, { order: Number.POSITIVE_INFINITY })
  const wallet = await startWallet(t, { chains: [chain], testnet: true, config: { network: 'testnet' } })
  const page = await openApp(t, wallet.home, 'agents')
  const dialog = (name) => page.getByRole('dialog', { name })
  const backup = join(tempFolder(t), 'backup')

  async function downloaded(within, label) {
    const [download] = await Promise.all([page.waitForEvent('download'), press(within, label)])
    return download
  }

  async function post(path, token, body) {
    const request = {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    }
    return (await fetch(`${(await wallet.status()).url}${path}`, request)).json()
  }

  await t.test('an agent is added, has its own inbox, is named in the books, and is revoked', async (t) => {
    await sees(page, 'These coins have no value')
    await press(page, 'Add an agent')
    await page.getByLabel('Name').fill('Research')
    await press(page, 'Add it')
    await signIn(page)
    const token = await dialog('Add an agent')
      .getByText(/^purser_/)
      .innerText()
    await press(page, 'Done')

    await press(page, 'Chat')
    await page.getByLabel('To', { exact: true }).selectOption('research')
    await page.getByRole('textbox', { name: 'Message' }).fill('Pay the first bill')
    await press(page, 'Send')
    await sees(page, 'You to research')
    t.alike(await accessibilityFaults(page), [])
    await press(page, 'Close the chat')
    t.alike((await wallet.tool('companion_read')).messages, [])
    t.ok((await post('/api/companion_read', token, {})).messages[0].text.includes('Pay the first bill'))

    const bill = {
      amount: '5',
      symbol: 'USDT',
      chain: 'sepolia',
      to: recipient(0),
      reason: 'A bill',
      confidence: 1,
    }
    await wallet.outcome(await post('/api/propose_payment', token, bill))
    await press(page, 'Revoke')
    await press(page, 'Revoke it')
    await sees(page, 'research is revoked')
    t.is((await post('/api/policy_status', token, {})).error.code, 'unauthorized')

    await goTo(page, 'Activity')
    await press(page, 'The books')
    await page.getByLabel('First day').fill('2020-01-01')
    const books = readFileSync(await (await downloaded(page, 'Download CSV')).path(), 'utf8')
    t.ok(/sepolia,USDT,out,5,.*Payee 0,payment,research,A bill/.test(books.replaceAll('"', '')))
  })

  await t.test('a webhook is sealed and tested, and the dashboard does not show it', async (t) => {
    const hook = createServer((_request, response) => response.end())
    await once(hook.listen(0, '127.0.0.1'), 'listening')
    t.teardown(() => hook.close().closeAllConnections())
    const url = `http://127.0.0.1:${hook.address().port}/secret`
    await goTo(page, 'Settings')
    await press(page, 'Add a webhook')
    await page.getByLabel('Webhook URL').fill(url)
    await press(page, 'Seal as version 2')
    await press(page, 'Send a test')
    await sees(page, 'The webhook took a test message')
    t.alike(
      [readSealed(wallet.home).settings, readConfig(wallet.home.config)].map(
        ({ alerts }) => alerts.webhook.url,
      ),
      [url, url],
    )
    t.absent(
      (await post('/ui/call', wallet.token(), { method: 'wallet/sealed', params: {} })).sealed.settings
        .alerts,
    )

    await press(page, 'Check now')
    await sees(dialog('Check-up'), 'are as they were sealed')
    t.alike(await accessibilityFaults(page), [])
    await press(dialog('Check-up'), 'Close')
  })

  await t.test('a backup is downloaded, and a sweep follows its plan', async (t) => {
    await wallet.cli(['agent', 'add', 'scout', '--passphrase-stdin'])
    await press(page, 'Back up')
    await dialog('Back up').getByLabel('Passphrase').fill(PASSPHRASE)
    await (await downloaded(page, 'Download the backup')).saveAs(backup)

    await page.reload()
    await press(page, 'Plan a sweep')
    await page.getByLabel('EVM address').fill(recipient(5))
    await press(page, 'Show the plan')
    await signIn(page)
    await sees(page, `Send all 995 USDT on sepolia to ${recipient(5)}`)
    await page.getByRole('checkbox').check()
    await press(page, 'Sweep everything')
    await sees(page, 'Swept.')
    t.is((await wallet.tool('wallet_balance', { chain: 'sepolia', symbol: 'USDT' })).balance, '0')
  })

  await t.test('onboarding opens the backup, which is older than the chain and so frozen', async (t) => {
    const home = emptyHome(t, { config: { network: 'testnet' } })
    const ui = await startUi(home)
    t.teardown(() => ui.close(), { order: -1 })
    t.alike(page.faults, [])
    await page.goto(ui.url)
    await sees(page, 'These coins have no value')
    await page.getByRole('button', { name: /Open a backup/ }).click()
    await page.getByLabel('Backup file').setInputFiles(backup)
    await page.getByLabel('Passphrase').fill('not the passphrase')
    await press(page, 'Restore the backup')
    await sees(page, 'The passphrase is wrong')
    await page.getByLabel('Passphrase').fill(PASSPHRASE)
    await press(page, 'Restore the backup')
    await press(page, 'Unlock and finish')
    await sees(dialog('Unlocked'), 'Version 2, sealed')
    await sees(dialog('Unlocked'), 'Spending is frozen')
    await sees(dialog('Unlocked'), 'agent scout')
    await press(page, 'Done')
    await press(page, 'Review')
    await press(dialog('Suspended'), 'Reinstate')
    await page.getByText('is suspended.').waitFor({ state: 'detached' })
    t.is(readVaultFile(home).testnet, true)
  })
})
