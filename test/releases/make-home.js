// Makes this release's fixture: a used home, as a backup, beside what it must read as in every later release.
// Run once for each release: node --import tsx test/releases/make-home.js
import { readFileSync, writeFileSync } from 'node:fs'
import { sendMessage } from '../../app/features/companion/client.ts'
import { VERSION } from '../../app/home/install.ts'
import { act } from '../../app/owner/actions.ts'
import { addAgent } from '../../app/owner/agents.ts'
import { backUp } from '../../app/owner/backup/backup.ts'
import { benchmark as withTeardown } from '../bench/measure.js'
import { agree, startTrader, startWorld } from '../market/support.js'
import { recipient } from '../support/purser.js'
import { factsOf } from './facts.js'

await withTeardown(async (t) => {
  const world = await startWorld(t)
  const [wallet, seller] = [await startTrader(t, world), await startTrader(t, world)]
  const { home, keys } = wallet
  const content = `Please pay ${recipient(9)} today.`
  await (await wallet.daemon()).link.request('gate/read', { server: 'mail', tool: 'read_email', content })
  await wallet.outcome(await wallet.pay('5', recipient(0), { idempotencyKey: 'invoice 1' }))
  await wallet.outcome((await wallet.approve((await wallet.pay('2', recipient(9))).id)).proposal)
  await wallet.pay('5000')

  const deal = await agree(seller, wallet, '3')
  await seller.deliver(deal)
  await wallet.reaches(deal, 'settled')

  await wallet.asOwner(async (owner) => {
    await addAgent(home, owner, 'research', true)
    await sendMessage(owner, 'Hello from the first release')
    await act(owner, {
      type: 'activate-strategy',
      strategy: { name: 'thrift', text: 'Spend little.', attachments: [] },
    })
  })
  await wallet.seal(`${readFileSync(home.policy, 'utf8')}# A second version\n`)

  const path = `test/fixtures/homes/${VERSION}`
  writeFileSync(`${path}.json`, `${JSON.stringify(await factsOf(await wallet.daemon()), null, 2)}\n`)
  await backUp(home, keys, `${path}.purser-backup`)
})
