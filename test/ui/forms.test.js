// A hurried owner: double clicks, Back, reloads, and a daemon that is slow or gone.
import { existsSync } from 'node:fs'
import test from 'brittle'
import { goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { PASSPHRASE, policyWith, recipient, startWallet } from '../support/purser.js'

test("the app says only what it knows, and loses none of the owner's work", {
  timeout: 600_000,
}, async (t) => {
  const wallet = await startWallet(t)
  const page = await openApp(t, wallet.home)
  const dialog = page.getByRole('dialog')
  const button = (name) => page.getByRole('button', { name, exact: true })
  let askedToLeave = 0
  page.on('dialog', (question) => question.accept().then(() => askedToLeave++))

  /** Holds the page's calls of one method back, and returns a function that lets them go. */
  async function holdBack(method) {
    let release
    const released = new Promise((resolve) => (release = resolve))
    await page.route('**/ui/call', async (route) => {
      if (route.request().postDataJSON().method === method) await released
      await route.continue()
    })
    return release
  }

  await step(t, 'a phrase that is not backed up is named in Overview, Receive and doctor', async (t) => {
    const doctor = async () => (await wallet.cli(['doctor'])).stdout.includes('recovery phrase is not proved')
    await sees(page, 'The recovery phrase is not backed up')
    t.ok(await doctor())
    await press(page, 'Receive')
    await press(dialog, 'Back it up')
    const sheet = page.getByRole('dialog', { name: 'Back up your wallet' })
    async function showPhrase() {
      await sheet.getByLabel('Passphrase').fill(PASSPHRASE)
      await press(sheet, 'Continue')
      await press(sheet, 'Show the phrase')
      await sheet.locator('.phrase').waitFor()
    }
    await showPhrase()
    await wallet.cli(['lock'])
    await sheet.locator('.phrase').waitFor({ state: 'detached' })
    t.pass('a lock from elsewhere hides the phrase')

    await showPhrase()
    await press(sheet, 'I wrote it down')
    for (const field of await sheet.getByRole('textbox').all())
      await field.fill(wallet.phrase.split(' ')[await field.getAttribute('name')])
    await press(sheet, 'Check my backup')
    await sheet.waitFor({ state: 'detached' })
    await press(dialog, 'Close')
    await wallet.unlock()
    await sees(page, 'Total balance')
    // The new page has not been given the passphrase.
    await page.reload()
    await sees(page, 'Total balance')
    t.is(await page.getByText('is not backed up').count(), 0)
    t.absent(await doctor())
  })

  await step(t, 'a slow Send cannot be called off, and its outcome comes back after closing', async (t) => {
    await press(page, 'Send')
    await dialog.getByLabel('To', { exact: true }).fill(recipient(0))
    await dialog.getByLabel('Amount').fill('5')
    await press(dialog, 'Review')
    await press(dialog, 'Send')
    const release = await holdBack('ui/act')
    await signIn(page)
    t.ok(await button('Back').isDisabled())
    await press(dialog, 'Close')
    await sees(page, 'is still under way')
    release()
    await sees(dialog, 'Confirmed')
    await press(dialog, 'Done')
    await page.unrouteAll({ behavior: 'ignoreErrors' })
  })

  await step(t, 'Approve all leaves out a duplicate, gives the total and reports each refusal', async (t) => {
    await wallet.pay('7', recipient(4), { idempotencyKey: 'first' })
    const twin = await wallet.pay('7', recipient(4), { idempotencyKey: 'second' })
    const withdrawn = await wallet.pay('2.5', recipient(5))
    await wallet.pay('1', recipient(6))
    await goTo(page, 'Approvals')
    await sees(page, '4 requests waiting')
    await press(page, 'Approve all')
    await sees(dialog, 'This leaves out 1 possible duplicate')
    await sees(dialog, '10.5 USDT')
    await wallet.cli(['deny', withdrawn.id])
    await press(dialog, 'Approve 3 requests')
    await sees(dialog, '2 of 3 requests went through')
    await sees(dialog.getByRole('listitem').filter({ hasText: 'Pay 2.5 USDT' }), 'Not done')
    await press(dialog, 'Done')
    t.alike(
      (await wallet.approvals()).map(({ id }) => id),
      [twin.id],
    )

    await goTo(page, 'Activity')
    await page
      .getByRole('listitem')
      .filter({ hasText: 'Pay 2.5 USDT' })
      .getByRole('button', { name: 'Explain' })
      .click()
    await press(dialog, 'Undo the denial')
    await sees(page, 'It waits for you again')
    await press(dialog, 'Close')
    t.is((await wallet.approvals()).length, 2)
  })

  await step(t, 'a lookalike must be acknowledged, to send to it and to trust it', async (t) => {
    const known = recipient(1).toLowerCase()
    const lookalike = `${known.slice(0, 20)}${known[20] === '0' ? '1' : '0'}${known.slice(21)}`
    await goTo(page, 'Overview')
    await press(page, 'Send')
    await dialog.getByLabel('To', { exact: true }).fill(lookalike)
    await dialog.getByLabel('Amount').fill('3')
    await press(dialog, 'Review')
    await sees(dialog, 'I have checked each warning')
    t.absent(await dialog.locator('form').evaluate((form) => form.checkValidity()))
    await dialog.getByRole('checkbox').check()
    await press(dialog, 'Send')
    await sees(dialog, 'Confirmed')
    await press(dialog, 'Done')

    await goTo(page, 'Policy')
    await press(page, 'Recipients')
    await press(page, 'Add a recipient')
    await dialog.getByLabel('Address').fill(lookalike)
    await press(dialog, 'Save to draft')
    await press(page, 'Review and seal')
    await press(dialog, 'Seal as version 2')
    await dialog.getByLabel('I have checked this address').check()
    await press(dialog, 'Seal as version 2')
    await sees(page, 'Version 2 is in force')
    await press(page, 'Limits')
  })

  await step(t, 'a double click removes one row, which Undo brings back', async (t) => {
    await goTo(page, 'Policy')
    const rows = page.getByRole('region', { name: 'Limits' }).getByRole('listitem')
    await button('Remove daily limit of 1000 USDT').dblclick()
    await sees(page, 'Removed the daily limit of 1000 USDT')
    t.is(await rows.count(), 1)
    await press(page, 'Undo')
    t.is(await rows.count(), 2)
  })

  await step(t, 'a policy draft outlasts a reload, and a look at an earlier version', async (t) => {
    // Under this version the payments above would have been refused.
    const strict = policyWith(['type: max_per_day, symbol: USDT, amount: 2'])
    await wallet.seal(strict)
    await sees(page, 'Version 3, sealed')
    const [yaml, draft] = [page.getByLabel('Policy as YAML'), `# A comment\n${strict}`]
    await press(page, 'YAML')
    await yaml.fill(draft)
    await page.reload()
    t.is(askedToLeave, 1)
    await press(page, 'History')
    await press(page, 'View version 1')
    await press(page, 'Go back to this version')
    await press(page, 'Keep editing')
    await press(page, 'Discard')
    await press(page, 'Undo')
    await press(page, 'YAML')
    t.is(await yaml.inputValue(), draft)

    await press(page, 'Review and seal')
    await sees(dialog, 'It would have changed no past decision')
    await press(dialog, 'Keep editing')
    await press(page, 'Discard')
    const replayed = async (...flags) =>
      (await wallet.cli(['policy', 'replay', '--json', ...flags])).json.changes
    t.is((await replayed()).length, 0)
    t.ok((await replayed('--all')).length > 0)
  })

  await step(t, "a strategy's text outlasts Back and a reload, and its draft can be deleted", async (t) => {
    await goTo(page, 'Strategies')
    await press(page, 'New strategy')
    await page.getByLabel('Name', { exact: true }).fill('thrift')
    await press(page, 'Create')
    const editor = page.getByLabel('Strategy as Markdown')
    await editor.fill('Spend little.')
    await press(page, 'Back')
    await press(dialog, 'Keep editing')
    await page.reload()
    t.is(await editor.inputValue(), 'Spend little.')
    await press(page, 'Back')
    await press(dialog, 'Save and go back')
    await signIn(page)
    await press(page, 'Delete the draft of thrift')
    await press(dialog, 'Delete it')
    await sees(page, 'No strategies')
    t.is(await page.evaluate('sessionStorage.length'), 0)
  })

  await step(t, "an error names the app's fields and buttons", async (t) => {
    await goTo(page, 'Agents')
    await press(page, 'Add an agent')
    await dialog.getByLabel('Name').fill('x'.repeat(101))
    await press(dialog, 'Add it')
    await sees(dialog, '"Name": It can have at most 100 characters, and has 101.')
    await press(dialog, 'Cancel')
    await goTo(page, 'Settings')
    await press(page, 'Show')
    await dialog.getByLabel('Passphrase').fill('not the passphrase')
    await press(dialog, 'Continue')
    await sees(dialog, '"Forgot the passphrase?" under Unlock')
    await press(dialog, 'Cancel')

    const dashboard = await page.context().browser().newPage()
    await dashboard.goto((await wallet.status()).url)
    await dashboard.getByLabel('Token').fill('wrong')
    await press(dashboard, 'Show the wallet')
    await sees(dashboard, 'That token is wrong')
    await dashboard.close()
    t.pass()
  })

  await step(t, 'with the daemon stuck or gone, no screen claims to know the state', async (t) => {
    async function claimsNothing(banner) {
      await sees(page, banner)
      for (const screen of ['Overview', 'Approvals', 'Agents', 'Settings']) {
        await goTo(page, screen)
        await page.getByRole('heading', { level: 1, name: screen }).waitFor()
        await sees(page.locator('.content .card'), /./)
        t.absent(
          /is locked|can spend nothing,|Nothing waits|None/.test(await page.locator('body').innerText()),
          screen,
        )
      }
    }
    const { pids } = await wallet.status()
    process.kill(pids.daemon, 'SIGSTOP')
    try {
      await claimsNothing('Purser does not answer')
      for (const screen of ['Activity', 'Market', 'x402', 'Policy', 'Strategies']) await goTo(page, screen)
      await press(page, 'Freeze')
      await sees(page, 'Frozen. Agents')
      t.ok(existsSync(wallet.home.frozen), 'reads that hang do not hold a freeze up')
    } finally {
      process.kill(pids.daemon, 'SIGCONT')
    }
    await sees(page, 'Spending is frozen')
    await wallet.stop()
    await claimsNothing('Purser is not running')
  })

  await step(t, 'a new passphrase is in the ledger', async (t) => {
    await press(page, 'Change')
    await dialog.getByLabel('Present passphrase').fill(PASSPHRASE)
    for (const label of ['New passphrase', 'Type it again'])
      await dialog.getByLabel(label).fill('another one, for tests')
    await press(dialog, 'Change it')
    await sees(page, 'The passphrase is changed')
    t.ok((await wallet.cli(['ledger'])).stdout.includes('The passphrase was changed.'))
  })

  t.alike(page.faults, [])
})
