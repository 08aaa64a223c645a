// The answers that an owner gives seldom, and the dialogs around them, in the dark scheme.
import test from 'brittle'
import { startChain } from '../support/chain.js'
import { accessibilityFaults, goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, recipient } from '../support/purser.js'
import { prunedLogs, startProxy } from '../support/rpc-proxy.js'
import { offerOn, settle, startBuyer, startSeller } from '../x402/support.js'

test('rare answers, long dialogs and a stuck daemon', { timeout: 400_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const node = await startProxy(t, chain)
  node.intercept = prunedLogs(chain)
  const wallet = await startBuyer(t, [node], [seller], {
    allowance: '1',
    funds: { USDT: '100', XPL: '1' },
    config: { mode: 'enforce' },
  })
  const page = await openApp(t, wallet.home, 'overview', { colorScheme: 'dark', height: 600 })
  const dialog = page.getByRole('dialog')
  const request = async (method, params) => (await wallet.daemon()).link.request(method, params)

  await step(t, 'the owner accepts the blocks that no node serves', async (t) => {
    const { payment } = await wallet.fetch(seller.sell('/first', [offerOn(chain)]))
    await settle(chain, seller.payments('/first')[0])
    await wallet.outcome(payment)
    await wallet.stop()
    await chain.rpc('anvil_mine', 200)
    await wallet.unlock()
    await press(page, 'Accept the gap')
    await sees(dialog, 'go uncounted')
    t.alike(await accessibilityFaults(page), [])
    await press(dialog, 'Go on without them')
    await signIn(page)
    await page.getByRole('button', { name: 'Accept the gap' }).waitFor({ state: 'detached' })
    t.ok((await wallet.fetch(seller.sell('/second', [offerOn(chain)]))).paid)
  })

  await step(t, 'a denied tool change can be reviewed again', async (t) => {
    await request('gate/open', { command: 'wrap', server: 'mail', pid: 1, agent: 'agent', startedAt: 1 })
    for (const description of ['Reads mail.', 'Reads and sorts mail.'])
      await request('gate/tools', { server: 'mail', tools: [{ name: 'read_email', description }] })
    await goTo(page, 'Agents')
    await press(page, 'Deny')
    await press(page, 'Review again')
    await page.getByRole('article').getByRole('checkbox').check()
    await press(page, 'Approve once')
    await sees(page, 'None. If a server changes')
    t.alike((await request('gate/status', {})).heldTools, [])
  })

  await step(t, 'a long dialog opens at its head, and one agent alone is denied', async (t) => {
    await wallet.cli(['agent', 'add', 'scout', '--passphrase-stdin'])
    for (let n = 1; n <= 6; n++) await wallet.pay(`${n}`, recipient(10 + n), { chain: 'plasma' })
    const byScout = ['pay', '7', 'USDT', '--chain', 'plasma', '--to', recipient(20), '--agent', 'scout']
    await wallet.cli(byScout)
    await goTo(page, 'Approvals')
    await sees(page, '7 requests waiting')
    await press(page, 'Approve all')
    await sees(dialog, '28 USDT')
    t.alike(await dialog.evaluate((it) => [it.scrollHeight > it.clientHeight, it.scrollTop]), [true, 0])
    t.alike(await accessibilityFaults(page), [])
    await press(dialog, 'Cancel')

    await press(page, 'Deny all')
    await dialog.getByLabel('From').selectOption('agent')
    await press(dialog, 'Deny 6 requests')
    await sees(page, 'Denied 6 requests')
    t.alike(
      (await wallet.approvals()).map(({ agent }) => agent),
      ['scout'],
    )
  })

  await step(t, 'a stuck daemon is found by the check-up, and a denial is not called undone', async (t) => {
    const { pids } = await wallet.status()
    await sees(page, '1 request waiting')
    await eventually(() => page.getByRole('button', { name: 'Deny', exact: true }).isEnabled())
    process.kill(pids.daemon, 'SIGSTOP')
    try {
      await press(page, 'Deny')
      await goTo(page, 'Settings')
      await press(page, 'Check now')
      await sees(page, 'It may still do this')
      await sees(dialog, 'It has not answered')
    } finally {
      process.kill(pids.daemon, 'SIGCONT')
    }
    t.ok(await eventually(async () => (await wallet.approvals()).length === 0))
  })

  t.alike(page.faults, [])
})
