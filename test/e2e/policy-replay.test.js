import test from 'brittle'
import { KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { replay } from '../../shared/policy/replay.ts'
import { policyWith, recipient, startWallet } from '../support/purser.js'

const daily = (amount, trusted) =>
  policyWith([`type: max_per_day, symbol: USDT, amount: ${amount}`], { trusted })

test("replaying a wallet's journal under its own policy changes nothing, and under another lists what would", async (t) => {
  const wallet = await startWallet(t, { policy: daily(10, 3), funds: { USDT: '50', ETH: '1' } })
  const paid = await wallet.outcome(await wallet.pay('6'))
  const asked = await wallet.pay('3', recipient(3))
  await wallet.approve(asked.id)
  await wallet.outcome(asked)
  const over = await wallet.pay('2')
  await wallet.pay('60')
  const { entries } = await (await wallet.daemon()).wallet('journal', { limit: 100 })
  entries.sort((a, b) => a.seq - b.seq)

  async function changes(text) {
    const found = []
    for await (const { id, now } of replay({ policy: parsePolicy(text, KNOWN_CHAINS) }, entries))
      found.push([id, now])
    return found
  }
  t.alike(await changes(daily(10, 3)), [])
  t.alike(await changes(daily(5, 3)), [
    [paid.id, 'block'],
    [over.id, 'allow'],
  ])
  t.alike(
    await changes(daily(100, 4)),
    [
      [asked.id, 'allow'],
      [over.id, 'allow'],
    ],
    'but not the one past the balance',
  )
})
