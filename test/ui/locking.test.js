import test from 'brittle'
import { startChain } from '../support/chain.js'
import { openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, recipient, startWallet } from '../support/purser.js'
import { isBroadcast, startProxy } from '../support/rpc-proxy.js'

test('the app while the wallet locks', { timeout: 300_000 }, async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  await Promise.all([wallet.pay('5', recipient(8)), wallet.pay('6', recipient(9))])
  const page = await openApp(t, wallet.home, 'approvals')
  const dialog = page.getByRole('dialog', { name: 'Approve all' })

  await step(t, 'Approve all does not call a payment not done when its answer is lost', async (t) => {
    let isSent = false
    node.intercept = async (calls, forward) => {
      const answers = await forward(calls)
      if (!calls.some(isBroadcast)) return answers
      isSent = true
      return new Promise(() => {})
    }
    await press(page, 'Approve all')
    await press(dialog, 'Approve 2 requests')
    await signIn(page)
    await eventually(() => isSent)
    await (await wallet.daemon()).wallet('lock', {})
    await signIn(page)
    await sees(dialog, 'went through')
    t.alike(await dialog.getByText(/^(Unknown|Not done)$/).allInnerTexts(), ['Unknown', 'Not done'])
    t.ok(/The outcome of 1 is unknown/.test(await dialog.innerText()))
  })
})
