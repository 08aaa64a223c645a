import { once } from 'node:events'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { createConnection, createServer } from 'node:net'
import test from 'brittle'
import { qrPath } from '../../shared/qr.ts'
import { startChain } from '../support/chain.js'
import { accessibilityFaults, goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, recipient } from '../support/purser.js'
import { offerOn, startBuyer, startSeller } from '../x402/support.js'

/** Stands on the home's socket, and passes on everything but the wallet's address. */
async function startRelay(t, { home: { socket }, address }, falseAddress) {
  const real = `${socket}.real`
  renameSync(socket, real)
  const relay = createServer((client) => {
    const daemon = createConnection(real)
    for (const end of [client, daemon]) end.on('error', () => {})
    client.pipe(daemon)
    daemon.setEncoding('utf8').on('data', (text) => client.write(text.replaceAll(address, falseAddress)))
    daemon.on('close', () => client.end())
  })
  await once(relay.listen(socket), 'listening')
  t.teardown(() => relay.close())
}

test('the owner follows purchases, sells a route and proves an address', { timeout: 400_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { allowance: 0 })
  const url = seller.sell('/report', [offerOn(chain)])
  const falseAddress = recipient(66)
  await startRelay(t, wallet, falseAddress)
  const page = await openApp(t, wallet.home, 'x402')
  const card = (name) => page.getByRole('region', { name, exact: true })
  const dialog = (name) => page.getByRole('dialog', { name, exact: true })
  const asOwner = (...args) => wallet.cli([...args, '--passphrase-stdin', '--json'])

  await step(t, 'an address is labelled until it is proved, and a false one is exposed', async (t) => {
    const claimed = await wallet.cli(['address'])
    t.ok(claimed.stdout.includes(falseAddress) && /Not proved.*--verify/.test(claimed.stdout))
    const { code, json } = await asOwner('address', 'Plasma', '--verify')
    t.alike([code, json.address, json.verified, json.contradicted], [4, wallet.address, true, true])

    await goTo(page, 'Overview')
    await press(page, 'Receive')
    const receive = page.getByRole('dialog').first()
    await sees(receive, 'Not proved')
    t.is(await receive.locator('.qr').count(), 0)
    await press(receive, 'Verify')
    await signIn(page)
    for (const shown of [wallet.address, 'names another address']) await sees(receive, shown)
    t.absent((await receive.innerText()).includes(falseAddress))
    t.alike(await accessibilityFaults(page), [])
    await press(receive, 'Close')
    await goTo(page, 'x402')
  })

  await step(t, "so is an invoice's, and its QR code holds the proved one", async (t) => {
    await wallet.tool('create_invoice', { amount: '5', symbol: 'USDT', chain: 'plasma', reference: 'A-1' })
    t.ok(/Not proved.*--verify/.test((await wallet.cli(['invoice', 'show', 'A-1'])).stdout))
    const { code, json } = await asOwner('invoice', 'show', 'A-1', '--verify')
    t.alike([code, json.address, json.contradicted], [4, wallet.address, true])
    t.ok(json.uri.includes(wallet.address))

    await goTo(page, 'Invoices')
    await page.reload()
    await press(page, 'Show A-1')
    await sees(dialog('Invoice'), 'Not proved')
    t.is(await page.locator('.qr').count(), 0)
    await press(page, 'Verify')
    await signIn(page)
    await sees(dialog('Invoice'), 'names another address')
    t.is(await page.locator('.qr path').getAttribute('d'), qrPath(json.uri).path)
    await press(page, 'Done')
    await goTo(page, 'x402')
  })

  await step(t, 'an approved purchase waits for the agent, and can be cancelled', async (t) => {
    const { payment } = await wallet.fetch(url)
    await sees(card('Waiting'), 'It waits for your answer')
    const approved = await wallet.cli(['approve', payment.id, '--passphrase-stdin'])
    t.ok(/Approved, waiting for the agent: Pay[\s\S]*purser cancel/.test(approved.stdout))
    for (const shown of ['Approved, waiting for the agent', url, 'Nothing bought yet'])
      await sees(page, shown)
    await press(card('Waiting'), 'Cancel')
    await press(dialog('Cancel'), 'Cancel the purchase')
    t.is((await wallet.outcome(payment)).status, 'failed')

    await wallet.approve((await wallet.fetch(url)).payment.id)
    t.ok((await wallet.fetch(url)).paid)
    await sees(card('Latest purchases'), 'Delivered')
    await sees(card('Latest purchases'), url)
    t.alike(await accessibilityFaults(page), [])
  })

  await step(
    t,
    "a route is listed without config.json, and an agent's edit there is not sealed",
    async (t) => {
      const base = `${(await wallet.status()).url}/x402`
      const statusOf = async (name) => (await fetch(`${base}/${name}`)).status
      await press(page, 'List a route')
      const fields = { Name: 'weather', 'Price of a call': '0,01', 'Upstream URL': seller.url }
      for (const [label, value] of Object.entries(fields))
        await page.getByLabel(label, { exact: true }).fill(value)
      await press(page, 'Put it on sale')
      await sees(dialog('List a route'), 'has a comma')
      await page.getByLabel('Price of a call').fill('0.01')
      await press(page, 'Put it on sale')
      await sees(card('For sale'), `${base}/weather`)
      t.is(await statusOf('weather'), 402)
      await eventually(async () => (await wallet.cli(['status', '--json'])).json.unappliedDraft === false)

      const config = JSON.parse(readFileSync(wallet.home.config, 'utf8'))
      config.x402.services.planted = { price: '0.01', upstream: seller.url }
      writeFileSync(wallet.home.config, JSON.stringify(config))
      t.is(
        (await asOwner('x402', 'sell', 'news', '--price', '2', '--upstream', seller.url)).json.url,
        `${base}/news`,
      )
      t.is((await asOwner('x402', 'unlist', 'weather')).code, 0)
      t.alike(await Promise.all(['news', 'weather', 'planted'].map(statusOf)), [402, 404, 404])
      await card('For sale').getByText('/weather').waitFor({ state: 'detached' })
      await press(page, 'Stop selling')
      await press(page, 'Take it off sale')
      await sees(page, 'Nothing is for sale')
    },
  )

  t.alike(page.faults, [])
})
