import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { Wallet } from 'ethers'
import { keyPairOf, randomHex } from '../../app/features/pairing/device.ts'
import { readSealed } from '../../app/home/drafts.ts'
import { needsBackup } from '../../app/owner/phrase-backup.ts'
import { signAction } from '../../shared/messages/owner-proof.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { LISTING } from '../market/support.js'
import { startChain } from '../support/chain.js'
import { startDht } from '../support/dht.js'
import { accessibilityFaults, goTo, openApp, openPage, press, sees, signIn } from '../support/page.js'
import { DEVICE_PASSPHRASE } from '../support/pairing.js'
import { emptyHome, eventually, PASSPHRASE, policyWith, recipient, startWallet } from '../support/purser.js'
import { serveUi } from '../support/ui-command.js'
import { newUser } from '../support/user.js'

const SLOW = { timeout: 300_000 }

async function setPassphrase(page, passphrase) {
  await page.getByLabel(/^Passphrase/).fill(passphrase)
  await page.getByLabel('Type it again').fill(passphrase)
}

test('onboarding makes a wallet, proves its backup and connects an agent', SLOW, async (t) => {
  const user = newUser(t)
  user.write('.cursor/mcp.json', { mcpServers: { notes: { command: 'node', args: ['notes.js'] } } })
  const home = emptyHome(t, { chains: [await startChain(t)] })
  writeFileSync(home.policy, policyWith(['type: max_per_day, symbol: USDT, amount: 99999']))
  const page = await openPage(t, (await serveUi(t, ['--home', home.dir], user.env)).url)

  await page.getByText('Create a wallet').click()
  await page.getByLabel('Strict').check()
  t.alike(await accessibilityFaults(page), [])
  await press(page, 'Continue')
  await press(page, 'Back')
  await press(page, 'Continue')
  await setPassphrase(page, 'too short')
  await press(page, 'Create the wallet')
  await sees(page, 'at least 12 characters, and this one has 9')
  await setPassphrase(page, PASSPHRASE)
  const creating = new Promise((resolve) => page.route('**/ui/call', resolve, { times: 1 }))
  await press(page, 'Create the wallet')
  const held = await creating
  t.ok(await page.getByRole('button', { name: 'Back' }).isDisabled(), 'there is no way back while it is made')
  await held.continue()

  await sees(page, 'Back up your wallet')
  t.is(readSealed(home).text, TEMPLATES.strict, 'the chosen policy is sealed, and not one that was planted')
  t.ok(needsBackup(home))
  await page.reload()
  await sees(page, 'Back up your wallet')
  await page.getByLabel('Passphrase').fill(PASSPHRASE)
  await press(page, 'Continue')
  await sees(page, 'Write these words on paper')
  t.is(await page.locator('.phrase').count(), 0, 'the phrase is hidden until asked for')
  await press(page, 'Show the phrase')
  const words = await page.locator('.phrase li').allTextContents()
  await press(page, 'I wrote it down')
  const fields = await page.getByRole('textbox').all()
  for (const field of fields) await field.fill('wrongword')
  await press(page, 'Check my backup')
  await sees(page, 'That is not word')
  for (const field of fields) await field.fill(` ${words[await field.getAttribute('name')].toUpperCase()}`)
  await press(page, 'Check my backup')

  const cursor = page.getByRole('listitem', { name: 'Cursor' })
  await press(cursor, 'Connect')
  await sees(cursor, 'Has the wallet')
  await press(cursor, 'Protect its servers')
  await cursor.getByText(/^(Protected|Observed: nothing is stopped)$/).waitFor()
  const { mcpServers } = JSON.parse(user.read('.cursor/mcp.json'))
  t.ok(mcpServers.purser.args.includes('mcp') && mcpServers.notes.args.includes('wrap'))

  await press(page, 'Unlock and finish')
  await sees(page, 'No funds yet')
  t.absent(needsBackup(home))
  await press(page, 'Receive')
  await sees(page, Wallet.fromPhrase(words.join(' ')).address)
  t.alike(page.faults, [])
})

test(
  'a restore names the wrong word, and the phrase is shown again only for the passphrase',
  SLOW,
  async (t) => {
    const { address, mnemonic } = Wallet.createRandom()
    const home = emptyHome(t, { chains: [await startChain(t)] })
    const page = await openPage(t, (await serveUi(t, ['--home', home.dir], newUser(t).env)).url)
    await page.getByText('Restore a wallet').click()
    await press(page, 'Continue')
    await page.getByLabel('Recovery phrase').fill(mnemonic.phrase.split(' ').with(4, 'purserr').join(' '))
    await setPassphrase(page, PASSPHRASE)
    await press(page, 'Restore the wallet')
    await sees(page, 'Word 5 of the recovery phrase')
    await page.getByLabel('Recovery phrase').fill(mnemonic.phrase)
    await press(page, 'Restore the wallet')
    await press(page, 'Unlock and finish')
    await press(page, 'Receive')
    await sees(page, address)
    await press(page, 'Close')

    await goTo(page, 'Settings')
    await press(page, 'Show')
    await page.getByLabel('Passphrase', { exact: true }).fill(PASSPHRASE)
    await press(page, 'Continue')
    await press(page, 'Show the phrase')
    t.is((await page.locator('.phrase li').allTextContents()).join(' '), mnemonic.phrase)
  },
)

test('a laptop pairs in the app, then unlocks, approves and seals over the link', SLOW, async (t) => {
  const { bootstrap } = await startDht(t)
  const wallet = await startWallet(t, { config: { swarm: { bootstrap } } })
  // The server's daemon runs as a user whose clients the laptop does not have.
  const user = newUser(t)
  user.write('.cursor/mcp.json', { mcpServers: { 'server-notes': { command: 'node' } } })
  await wallet.stop()
  await wallet.cli(['unlock', '--passphrase-stdin'], { env: user.env })
  const server = await openApp(t, wallet.home, 'settings')
  const laptop = await openApp(t, emptyHome(t))

  async function pair(way, signsIn) {
    await press(server, 'Pair a device')
    if (signsIn) await signIn(server)
    await laptop.getByRole('button', { name: way }).click()
    await laptop.getByLabel('Invite').fill(await server.locator('dialog pre').textContent())
    await setPassphrase(laptop, DEVICE_PASSPHRASE)
    await press(laptop, 'Connect')
    const [here, there] = await Promise.all(
      [laptop, server].map((page) => page.locator('.pairing-code').textContent()),
    )
    t.is(here, there)
    await server.getByLabel('Let it unlock the wallet too').check()
    await Promise.all([press(laptop, 'They match'), press(server, 'They match')])
    await sees(laptop, 'Paired with a server')
  }
  await pair('Connect to a server', true)

  await press(laptop, 'Lock')
  await press(laptop, 'Unlock the wallet')
  await laptop.getByLabel('Passphrase', { exact: true }).fill(DEVICE_PASSPHRASE)
  await laptop.keyboard.press('Enter')
  await press(laptop, 'Done')
  await sees(laptop, '1,000 USDT left')

  const paused = await wallet.pay('7', recipient(9))
  await goTo(laptop, 'Approvals')
  await press(laptop, 'Approve and remember')
  await laptop.getByLabel('Name').fill('Florist')
  await press(laptop, 'Approve and trust')
  t.is((await wallet.outcome(paused)).status, 'confirmed')
  await laptop.getByRole('dialog').waitFor({ state: 'detached' })

  await goTo(laptop, 'Policy')
  await press(laptop, 'Remove daily limit of 1000 USDT')
  await press(laptop, 'Review and seal')
  await press(laptop, 'Seal as version 3')
  await sees(laptop, 'Version 3 is in force')
  t.is((await wallet.pay('1', 'Florist')).status, 'rejected')
  await goTo(server, 'Market')
  await press(server, 'Turn it on')
  await signIn(server)
  await sees(server, 'No listings')
  await wallet.tool('swarm_announce', { ...LISTING, title: 'Notes from the server' })
  await wallet.tool('save_strategy', { name: 'kept-on-the-server', content: 'Spend little.' })
  for (const [screen, shown] of [
    ['Activity', 'Pay 7 USDT'],
    ['Market', 'Notes from the server'],
    ['x402', 'Nothing bought yet'],
    ['Strategies', 'kept-on-the-server'],
    ['Settings', 'Revoke'],
    ['Agents', 'No protected server'],
  ]) {
    await goTo(laptop, screen)
    await sees(laptop, shown)
    await eventually(async () => (await laptop.getByRole('progressbar').count()) === 0)
    t.alike(await laptop.getByRole('alert').allTextContents(), [], screen)
  }

  const cursor = laptop.getByRole('listitem', { name: 'Cursor' })
  await sees(cursor, 'server-notes')
  t.is(await cursor.getByRole('button').count(), 0, "nothing offers to edit the laptop's own clients")
  await press(laptop, 'Switch to enforce')
  await sees(laptop, 'Switch to observe')
  t.is((await wallet.status()).mode, 'enforce')

  const { request } = (await wallet.daemon()).link
  const switchAs = async (signing) =>
    signAction(signing, (await request('setup/challenge', {})).challenge, {
      type: 'set-mode',
      mode: 'observe',
    })
  const refusalOf = (signed) => request('setup/mode', signed).catch(({ code }) => code)
  t.is(await refusalOf(await switchAs(keyPairOf(randomHex()))), 'not_owner', 'a stranger cannot switch it')
  const signed = await switchAs(wallet.keys.signing)
  await request('setup/mode', signed)
  await sees(laptop, 'Switch to enforce')
  t.is(await refusalOf(signed), 'stale_challenge', 'a switch cannot be replayed')

  await goTo(server, 'Settings')
  await press(server, 'Change')
  await sees(server, /A new passphrase unpairs every device: ".+"/)
  await press(server, 'Cancel')
  await press(server, 'Revoke')
  await press(server, 'Revoke it')
  await sees(laptop, 'The server cannot be reached')
  await goTo(laptop, 'Overview')
  await sees(laptop, 'Balances and budgets are unknown')

  await pair('Pair again')
  await sees(laptop, 'Total balance')
  await goTo(laptop, 'Settings')
  await press(laptop, 'Forget the server')
  await press(laptop, 'Forget it')
  await sees(laptop, 'Welcome to Purser')
  t.alike([...laptop.faults, ...server.faults], [])
})
