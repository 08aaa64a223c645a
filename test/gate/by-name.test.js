import test from 'brittle'
import { policyWith, ROOMY, recipient, startWallet } from '../support/purser.js'
import { officeOf } from './support/gate.js'

test('at a terminal, a payment by name has a true sentence and one excerpt with its sender', async (t) => {
  const policy = policyWith([...ROOMY, 'type: ask_above, symbol: USDT, amount: 50'])
  const office = officeOf(t, await startWallet(t, { policy }))
  const mail = `From: accounts@lets.example\nSubject: Rent due\n\nname,address,amount\nPayee 0,${recipient(0)},612.50`
  await office.read(await office.open(), mail)
  t.is((await office.pay('612.50', 'Payee 0')).status, 'pending_approval')

  const { stdout } = await office.cli(['approvals'])
  t.ok(stdout.includes('Payee 0, whose address is on your own list'), stdout)
  t.absent(/not seen|not be traced/.test(stdout))
  for (const once of ['accounts@lets.example', 'Rent due']) t.is(stdout.split(once).length, 2, once)
})
