import test from 'brittle'
import { recipient, startWallet } from '../../support/purser.js'

test('a repeat never reads as new work done', { timeout: 120_000 }, async (t) => {
  const wallet = await startWallet(t)
  const pay = ['pay', '5', 'USDT', '--to', recipient(0), '--chain', 'ethereum', '--wait']
  const first = await wallet.cli([...pay, '--json'])
  const { stdout } = await wallet.cli(pay)
  t.ok(stdout.startsWith('Nothing new was done: Pay 5 USDT'))
  t.ok(stdout.includes(`This repeats ${first.json.id} (confirmed)`))
  t.ok(stdout.includes('ask with a new --idempotency-key'))

  const { id, message } = await wallet.pay('6')
  t.absent(message)
  t.ok(
    new RegExp(`^Nothing new was done\\. This repeats ${id} .* a new idempotencyKey`).test(
      (await wallet.pay('6')).message,
    ),
  )
  t.ok(/^Refused\. Nothing was sent\. .*raises the limit/.test((await wallet.pay('5000')).message))
})
