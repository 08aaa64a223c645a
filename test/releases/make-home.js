// Makes this release's fixture: a used home, as a backup, beside what it must read as in every later release.
// `npm run fixtures` runs this once for each release.
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { sendMessage } from '../../app/features/companion/client.ts'
import { VERSION } from '../../app/home/install.ts'
import { act } from '../../app/owner/actions.ts'
import { addAgent } from '../../app/owner/agents.ts'
import { backUp } from '../../app/owner/backup/backup.ts'
import { benchmark as withTeardown } from '../bench/measure.js'
import { agree, startTrader, startWorld } from '../market/support.js'
import { startTelegram } from '../phone/relays.js'
import { payIn } from '../support/income.js'
import { eventually, recipient } from '../support/purser.js'
import { callTool } from '../support/sandbox.js'
import { strategyWith } from '../support/strategies.js'
import { factsOf } from './facts.js'

const FUNDS = { symbol: 'USDT', chain: 'ethereum' }
const WHY = { reason: 'Wages', confidence: 1 }

async function payBatch(wallet) {
  const payments = [1, 2].map((n) => ({ ...FUNDS, to: recipient(n), amount: `${n}.25`, reference: `W-${n}` }))
  await wallet.outcome(await wallet.tool('propose_batch', { ...WHY, payments, idempotencyKey: 'payroll 1' }))
}

/** One agent has spent a part of its budget, and the time of another is up. */
async function runErrands(wallet) {
  const { token } = await wallet.asOwner(async (owner) => {
    await addAgent(wallet.home, owner, 'brief', false, { seconds: 1 })
    return addAgent(wallet.home, owner, 'errand', true, {
      budget: { amount: '5', symbol: 'USDT' },
      tools: ['pay'],
    })
  })
  const errand = { url: (await wallet.status()).url, agentToken: token }
  const { id } = await callTool(errand, 'propose_payment', {
    ...FUNDS,
    ...WHY,
    to: recipient(1),
    amount: '1.5',
  })
  await callTool(errand, 'proposal_status', { id, waitSeconds: 30 })
}

/** One invoice is paid, one is open and one is cancelled, and a receipt has a label. */
async function bill(wallet) {
  const [{ toPay }] = await Promise.all(
    ['40', '50', '60'].map((amount) =>
      wallet.tool('create_invoice', { ...FUNDS, amount, reference: `A-${amount}` }),
    ),
  )
  await payIn(wallet, recipient(20), toPay)
  const hash = await payIn(wallet, recipient(21), '8')
  const { seq } = await eventually(async () => {
    const { receipts } = await (await wallet.daemon()).wallet('invoices/receipts', { limit: 10 })
    return receipts.find(({ txHash }) => txHash === hash)
  }, 90_000)
  await wallet.asOwner(async (owner) => {
    await act(owner, { type: 'label-receipt', receipt: seq, label: 'A gift' })
    await act(owner, { type: 'cancel-invoice', reference: 'A-60' })
  })
}

await withTeardown(async (t) => {
  const world = await startWorld(t)
  const [wallet, seller] = [await startTrader(t, world), await startTrader(t, world)]
  const { home, keys } = wallet
  const content = `Please pay ${recipient(9)} today.`
  await (await wallet.daemon()).link.request('gate/read', { server: 'mail', tool: 'read_email', content })
  await wallet.outcome(await wallet.pay('5', recipient(0), { idempotencyKey: 'invoice 1' }))
  await wallet.outcome((await wallet.approve((await wallet.pay('2', recipient(9))).id)).proposal)
  await wallet.pay('5000')
  const { id } = await wallet.pay('4', recipient(8))
  await wallet.asOwner((owner) => act(owner, { type: 'deny', id, words: 'Not this one' }))
  await payBatch(wallet)
  await runErrands(wallet)
  await bill(wallet)

  const deal = await agree(seller, wallet, '3')
  await seller.deliver(deal)
  await wallet.reaches(deal, 'settled')

  await wallet.asOwner(async (owner) => {
    await addAgent(home, owner, 'research', true)
    await sendMessage(owner, `Hello from release ${VERSION}`)
    await act(owner, {
      type: 'activate-strategy',
      strategy: { name: 'thrift', text: 'Spend little.', attachments: [] },
    })
    const rent = '  - { pay: Payee 0, amount: 9, every: month, timezone: Asia/Tokyo, start: 2080-01-01 }'
    const strategy = { name: 'bills', text: strategyWith('schedule:', rent), attachments: [] }
    await act(owner, { type: 'activate-strategy', strategy })
  })
  await wallet.seal(
    readFileSync(home.policy, 'utf8')
      .replace('limits: [', 'limits: [{ type: max_per_month, symbol: USDT, amount: 2000 }, ')
      .replace(
        'recipients: [',
        `recipients: [{ name: Exchange, address: ${recipient(7)}, chains: [ethereum] }, `,
      ),
  )
  await (await startTelegram(t)).add(wallet)

  const path = `test/fixtures/homes/${VERSION}`
  writeFileSync(`${path}.json`, `${JSON.stringify(await factsOf(await wallet.daemon()), null, 2)}\n`)
  rmSync(`${path}.purser-backup`, { force: true })
  await backUp(home, keys, `${path}.purser-backup`)
})
