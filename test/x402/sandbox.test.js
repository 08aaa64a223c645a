import test from 'brittle'
import { findHome } from '../../app/home/home.ts'
import { accessibilityFaults, openApp, sees } from '../support/page.js'
import { purser } from '../support/purser.js'
import { callTool, startSandbox } from '../support/sandbox.js'

test("the sandbox's seller, from a shell and in the app", { timeout: 240_000 }, async (t) => {
  const sandbox = await startSandbox(t)
  const { url } = sandbox.x402
  const run = (...args) => purser(['--home', sandbox.home, ...args])

  const bought = await run('fetch', url, '--header', 'Accept: application/json')
  t.alike([bought.code, bought.json.city, /Paid 0.01 USDT/.test(bought.stderr)], [0, 'Lisbon', true])
  const dear = await callTool(sandbox, 'x402_fetch', { url: new URL('/report', url).href })
  t.is(dear.payment.status, 'pending_approval')
  t.ok(/0\.01 USDT +1/.test((await run('x402')).stdout))

  const page = await openApp(t, findHome(sandbox.home), 'x402')
  await sees(page, new URL(url).origin)
  await callTool(sandbox, 'x402_fetch', { url })
  await sees(page, '0.02 USDT')
  t.alike([await accessibilityFaults(page), page.faults], [[], []])
})
