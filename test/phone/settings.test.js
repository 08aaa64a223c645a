import test from 'brittle'
import { diagnose } from '../../app/owner/doctor/doctor.ts'
import { accessibilityFaults, openApp, press, sees, signIn, step } from '../support/page.js'
import { createHome, eventually } from '../support/purser.js'
import { TOKEN } from './bot-api.ts'
import { NTFY, OWNER_CHAT, startNtfyServer, startTelegram } from './relays.js'

test('phones in Settings', { timeout: 500_000 }, async (t) => {
  const [telegram, owner] = await Promise.all([startTelegram(t), createHome(t, { wallet: false })])
  await owner.unlock()
  const page = await openApp(t, owner.home, 'settings', {
    permissions: ['clipboard-read', 'clipboard-write'],
  })
  const dialog = page.getByRole('dialog', { name: 'Add a phone' })
  const row = (name) => page.getByRole('listitem', { name })
  const phones = async () => (await owner.status()).phones ?? []

  await step(t, 'Telegram is added by its QR code, gets a new limit, and is removed', async (t) => {
    await press(page, 'Add a phone')
    await dialog.getByLabel('App', { exact: true }).selectOption('telegram')
    await dialog.getByLabel('Bot token').fill(` ${TOKEN} `)
    await dialog.getByLabel('Your own server').fill(`${telegram.front.url}/`)
    await press(dialog, 'Show the code')
    await signIn(page)
    await dialog.getByRole('img', { name: 'QR code' }).waitFor()
    t.alike(await accessibilityFaults(page), [])
    await press(dialog, 'Copy link')
    const link = await eventually(() => page.evaluate('navigator.clipboard.readText()'))
    telegram.api.type(OWNER_CHAT, `/start ${new URL(link).searchParams.get('start')}`)
    await sees(dialog, `User ${OWNER_CHAT}`)
    t.alike(await phones(), [], 'nothing is added before the owner says so')
    await press(dialog, 'That is me')
    await press(row('Telegram'), 'Limit')
    await page.getByLabel('Approve up to').fill('40')
    await press(page, 'Change it')
    await sees(row('Telegram'), 'Up to $40.00')

    const verdict = async () => (await diagnose(owner.home)).find(({ name }) => name === 'Phones').status
    t.is(await verdict(), 'ok')
    telegram.front.set('down')
    await eventually(async () => (await verdict()) === 'fail')
    await press(row('Telegram'), 'Remove')
    await press(page, 'Remove it')
    await sees(page, 'No phone is added')
  })

  if (NTFY) {
    await step(t, 'ntfy is added once the test message has come', async (t) => {
      const server = await startNtfyServer(t)
      await press(page, 'Add a phone')
      await dialog.getByLabel('Your own server').fill(server)
      await press(dialog, 'Show the code')
      const topic = await dialog.getByText(/^purser-/).innerText()
      t.ok((await (await fetch(`${server}/${topic}/json?poll=1`)).text()).includes('This is a test'))
      await press(dialog, 'The test message is on my phone')
      await sees(row('ntfy'), 'Up to $250.00')
    })
  }
  t.alike(page.faults, [])
})
