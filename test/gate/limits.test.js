import test from 'brittle'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { eventually, PASSPHRASE, recipient } from '../support/purser.js'
import { decisionOf, startOffice } from './support/gate.js'

const [ann, bob] = [recipient(1), recipient(2)]

async function startPaying(t, ...limits) {
  const policy = TEMPLATES.everyday
    .replace('recipients: []', `recipients: [ ${ann}, ${bob} ]`)
    .replace('\nlimits:', `\nlimits:${limits.map((limit) => `\n  - { type: ${limit} }`).join('')}`)
  const office = await startOffice(t, { policy })
  const client = await office.open()
  const pay = async (to, amount, currency) =>
    decisionOf(await client.call('transfer', { to, amount, currency }))?.rules ?? []
  return { office, pay }
}

test("other servers' payments meet the daily limit per recipient, however it is spelled and after a crash", async (t) => {
  const { office, pay } = await startPaying(t)
  t.alike([await pay(ann, 50), await pay(ann.toLowerCase(), 49, 'USDC')], [[], []])
  const { link } = await office.daemon()
  process.kill((await office.request('purser/status')).pids.daemon, 'SIGKILL')
  await link.closed
  t.alike(await pay(ann, 2), ['max_per_recipient_per_day'])
  t.alike(await pay([bob, ann], 2), ['max_per_recipient_per_day'])
  t.alike([await pay(bob, 50), await pay(ann, 1)], [[], []])
})

test("other servers' payments meet the session limit, which only an unlock refills", async (t) => {
  const { office, pay } = await startPaying(t, 'max_per_session, symbol: USDT, amount: 10')
  t.alike(await pay(ann, 8), [])
  await office.stop()
  t.alike(await pay(bob, 3), ['max_per_session'])
  t.is((await office.cli(['unlock', '--passphrase-stdin'], { input: `${PASSPHRASE}\n` })).code, 0)
  await eventually(async () => (await office.request('gate/status')).gates.length > 0)
  t.alike([await pay(bob, 4), await pay(bob, 7)], [[], ['max_per_session']])
})

test("other servers' payments meet the cooldown, the hours and a shared budget", async (t) => {
  const cooling = await startPaying(t, 'cooldown_seconds, seconds: 600')
  t.alike([await cooling.pay(ann, 1), await cooling.pay(bob, 2)], [[], ['cooldown_seconds']])

  const hour = (later) => (new Date().getUTCHours() + later) % 24
  const closed = await startPaying(t, `time_window, start_hour: ${hour(3)}, end_hour: ${hour(4)}`)
  t.alike(await closed.pay(ann, 1), ['time_window'])

  const daily = (symbol) => `max_per_day, symbol: ${symbol}, amount: 10`
  const sharing = await startPaying(t, daily('POL'), daily('XPL'), 'shared_budget, symbols: [ POL, XPL ]')
  t.alike([await sharing.pay(ann, 6, 'POL'), await sharing.pay(bob, 5, 'XPL')], [[], ['max_per_day']])
})
