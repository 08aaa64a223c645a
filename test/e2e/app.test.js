// The owner's day in the app, against the sandbox.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import test from 'brittle'
import { Contract, JsonRpcProvider } from 'ethers'
import { findHome } from '../../app/home/home.ts'
import { accessibilityFaults, goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, recipient } from '../support/purser.js'
import { callTool, startSandbox } from '../support/sandbox.js'

test("the owner's day in the app", { timeout: 500_000 }, async (t) => {
  const sandbox = await startSandbox(t)
  const home = findHome(sandbox.home)
  const page = await openApp(t, home, 'approvals')
  const dialog = page.getByRole('dialog')
  const card = page.getByRole('article')

  const { rpc, tokens } = sandbox.chains.ethereum
  const provider = new JsonRpcProvider(rpc, 1, { staticNetwork: true, cacheTimeout: -1 })
  t.teardown(() => provider.destroy())
  const usdt = new Contract(tokens.USDT, ['function balanceOf(address) view returns (uint256)'], provider)
  const lands = (to, units) => eventually(async () => (await usdt.balanceOf(to)) === units)
  const pay = (amount, to) =>
    callTool(sandbox, 'propose_payment', {
      amount,
      to,
      symbol: 'USDT',
      chain: 'ethereum',
      reason: 'The sink is fixed',
      confidence: 1,
    })
  const outcome = ({ id }) => callTool(sandbox, 'proposal_status', { id, waitSeconds: 30 })
  const sealDraft = async () => {
    await dialog.getByRole('button', { name: /^Seal as version/ }).click()
    await dialog.waitFor({ state: 'detached' })
  }

  await step(
    t,
    'a paused payment shows in full, needs the passphrase, and lands once approved',
    async (t) => {
      await sees(page, 'Nothing waits for you')
      const paused = await pay('12.5', recipient(1))
      for (const shown of [
        '−12.5 USDT',
        recipient(1),
        'unvouched_recipient',
        "The agent's own words",
        'The sink is fixed',
      ])
        await sees(card, shown)
      t.alike(await accessibilityFaults(page), [])
      await press(card, 'Approve once')
      await dialog.getByLabel('Passphrase', { exact: true }).fill('not the passphrase')
      await press(dialog, 'Continue')
      await dialog.getByRole('alert').waitFor()
      t.is(await usdt.balanceOf(recipient(1)), 0n)
      await signIn(page, sandbox.passphrase)
      t.is((await outcome(paused)).status, 'confirmed')
      t.is(await usdt.balanceOf(recipient(1)), 12_500_000n)
      await goTo(page, 'Overview')
      await sees(page, '237.5 USDT left')
      await sees(page, 'in 1 payment')
    },
  )

  await step(t, 'no secret of the page is stored where an agent could read it', async (t) => {
    t.is(await page.evaluate('localStorage.length + sessionStorage.length'), 0)
    t.alike(await page.context().cookies(), [])
  })

  await step(t, 'a remembered recipient is paid by name, and a denied one is not paid', async (t) => {
    await goTo(page, 'Approvals')
    await pay('3', recipient(2))
    await press(card, 'Approve and remember')
    await dialog.getByLabel('Name').fill('Plumber')
    await press(dialog, 'Approve and trust')
    await dialog.waitFor({ state: 'detached' })
    t.is((await outcome(await pay('4', 'Plumber'))).status, 'confirmed')
    const denied = await pay('5', recipient(3))
    await press(page.getByRole('article', { name: 'Pay 5 USDT' }), 'Deny')
    t.is((await outcome(denied)).status, 'rejected')
  })

  await step(t, 'approving all leaves out a request that came after the list was shown', async (t) => {
    await Promise.all([pay('1', recipient(4)), pay('2', recipient(5))])
    await sees(page, '2 requests waiting')
    await press(page, 'Approve all')
    const late = await pay('6', recipient(6))
    await sees(page, '3 requests waiting')
    await press(dialog, 'Approve 2 requests')
    await sees(dialog, '2 of 2 requests went through')
    await press(dialog, 'Done')
    await Promise.all([lands(recipient(4), 1_000_000n), lands(recipient(5), 2_000_000n)])
    t.is((await callTool(sandbox, 'proposal_status', { id: late.id })).status, 'pending_approval')
    await pay('7', recipient(7))
    await sees(card, '−7 USDT')
    await press(page, 'Deny all')
    await press(dialog, 'Deny 2 requests')
    await sees(page, 'Nothing waits for you')
  })

  await step(
    t,
    "a tightened limit refuses the agent, and the agent's own edit is not sealed with it",
    async (t) => {
      const planted = readFileSync(home.policy, 'utf8').replace('amount: 250', 'amount: 99999')
      writeFileSync(home.policy, planted)
      await goTo(page, 'Policy')
      await sees(page, 'There are unsealed edits in policy.yaml')
      await press(page, 'Edit limit per transaction of 100 USDT')
      await dialog.getByLabel('Amount').fill('1,5')
      await press(dialog, 'Save to draft')
      await sees(dialog, 'has a comma')
      await dialog.getByLabel('Amount').fill('10')
      await press(dialog, 'Save to draft')
      await press(page, 'Review and seal')
      await sees(dialog, '100 USDT → 10 USDT')
      await sees(dialog.getByRole('listitem').filter({ hasText: 'Pay 12.5 USDT' }), 'Ask → block')
      t.alike(await accessibilityFaults(page), [])
      await sealDraft()

      const refused = await pay('11', 'Plumber')
      t.alike([refused.status, refused.violations[0].rule], ['rejected', 'max_per_tx'])
      const { limits } = await callTool(sandbox, 'policy_status')
      t.is(limits.find(({ type }) => type === 'max_per_day').amount, '250')
      const kept = readdirSync(home.dir).find((name) => name.endsWith('.unsealed'))
      t.is(readFileSync(`${home.dir}/${kept}`, 'utf8'), planted)
    },
  )

  await step(t, 'the refusal can be found, explained, verified and exported', async (t) => {
    await goTo(page, 'Activity')
    await page.getByLabel('Kind').selectOption('Refused payments')
    await page.getByRole('searchbox').fill('plumber')
    const rows = page.getByRole('region', { name: 'Ledger' }).getByRole('listitem')
    await eventually(async () => (await rows.count()) === 1)
    await rows.getByRole('button', { name: 'Explain' }).click()
    for (const shown of ['11 USDT is over the limit per transaction', 'max_per_tx', 'The ledger is verified'])
      await sees(dialog, shown)
    t.alike(await accessibilityFaults(page), [])
    await press(dialog, 'Close')
    const [file] = await Promise.all([page.waitForEvent('download'), press(page, 'Export CSV')])
    t.ok((await text(await file.createReadStream())).includes('Refused: Pay 11 USDT to Plumber'))
  })

  await step(
    t,
    'an error in the YAML is shown on its line, and an old version can be brought back',
    async (t) => {
      await goTo(page, 'Policy')
      await press(page, 'YAML')
      await page
        .getByLabel('Policy as YAML')
        .fill('schema: purser/policy@1\nlimits:\n  - { type: max_per_dya }\n')
      await sees(page, 'Line 3')
      t.ok(await page.getByRole('button', { name: 'Review and seal' }).isDisabled())
      await press(page, 'Discard')
      await press(page, 'History')
      await press(page, 'View version 2')
      await press(page, 'Go back to this version')
      await sees(dialog, '10 USDT → 100 USDT')
      await sealDraft()
      t.is((await outcome(await pay('11', 'Plumber'))).status, 'confirmed')
    },
  )

  await step(t, 'the owner and the agent chat both ways', async (t) => {
    await press(page, 'Chat')
    await page.getByRole('textbox', { name: 'Message' }).fill('Pay the plumber')
    await page.keyboard.press('Enter')
    const { messages } = await callTool(sandbox, 'companion_read', { waitSeconds: 30 })
    t.ok(messages[0].text.endsWith('Pay the plumber'))
    await callTool(sandbox, 'companion_reply', { text: 'It is paid.' })
    await sees(page.getByRole('log'), 'It is paid.')
    t.is(await page.getByRole('textbox', { name: 'Message' }).inputValue(), '')
    t.alike(await accessibilityFaults(page), [])
    await press(page, 'Close the chat')
  })

  await step(t, 'a freeze stops the agent and not the owner', async (t) => {
    await goTo(page, 'Overview')
    await press(page, 'Freeze')
    await sees(page, 'Spending is frozen')
    t.is((await pay('8', 'Plumber')).status, 'rejected')
    await press(page, 'Send')
    await dialog.getByLabel('To', { exact: true }).fill(recipient(8))
    await dialog.getByLabel('Amount').fill('1000')
    await press(dialog, 'Review')
    await sees(dialog, '−1,000 USDT')
    await press(dialog, 'Send')
    await sees(dialog, 'Confirmed')
    t.is(await usdt.balanceOf(recipient(8)), 1_000_000_000n)
    await press(dialog, 'Done')
    await press(page, 'Unfreeze')
    await press(dialog, 'Let agents spend again')
    await dialog.waitFor({ state: 'detached' })
    t.is((await outcome(await pay('8', 'Plumber'))).status, 'confirmed')
  })

  await step(t, 'a stuck payment can be sped up, and then cancelled', async (t) => {
    const before = await usdt.balanceOf(recipient(2))
    await provider.send('evm_setIntervalMining', [0])
    await provider.send('evm_setAutomine', [false])
    const stuck = await pay('9', 'Plumber')
    for (const [first, second] of [
      ['Speed up', 'Pay a higher fee'],
      ['Cancel payment', 'Try to cancel it'],
    ]) {
      // The row of the payment before may still be on its way out.
      await press(page.getByRole('listitem').filter({ hasText: 'Pay 9 USDT' }), first)
      await press(dialog, second)
      await dialog.waitFor({ state: 'detached' })
    }
    await sees(page.getByRole('region', { name: 'Under way' }).locator('.badge'), 'Cancelling')
    await provider.send('evm_setIntervalMining', [1])
    t.is((await outcome(stuck)).status, 'failed')
    t.is(await usdt.balanceOf(recipient(2)), before)
  })

  await step(t, 'Receive names the network, and the wallet locks and unlocks', async (t) => {
    await press(page, 'Lock')
    await press(page, 'Unlock the wallet')
    await dialog.getByLabel('Passphrase', { exact: true }).fill(sandbox.passphrase)
    await press(dialog, 'Unlock')
    await sees(dialog, 'Version 4, sealed')
    await press(dialog, 'Done')
    await press(page, 'Receive')
    await sees(dialog, sandbox.address)
    t.is(await dialog.getByLabel('Network').inputValue(), 'ethereum')
  })

  t.alike(page.faults, [], 'no script error, breach of the content policy or outside request')
})
