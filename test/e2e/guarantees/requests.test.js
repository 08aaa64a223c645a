import test from 'brittle'
import { act, spend } from '../../../app/owner/actions.ts'
import { addAgent } from '../../../app/owner/agents.ts'
import { checksummed } from '../../../shared/families/evm/address.ts'
import { startChain } from '../../support/chain.js'
import { policyWith, ROOMY, recipient, rules, startWallet } from '../../support/purser.js'
import { losingBroadcasts, startProxy } from '../../support/rpc-proxy.js'
import { callTool } from '../../support/sandbox.js'

/** The same first and last digits, as in address poisoning. */
const nearCopy = (address) =>
  checksummed(`${address.slice(0, 8)}${'5'.repeat(28)}${address.slice(-6)}`.toLowerCase())
const payment = (amount, to) => ({ type: 'payment', amount, symbol: 'USDT', chain: 'ethereum', to })

test('repeats, denials, lookalikes and floods', { timeout: 400_000 }, async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  const now = ({ id }) => wallet.tool('proposal_status', { id })
  const deny = async ({ id }) => (await wallet.daemon()).call('purser/deny', { id })
  const send = (amount, to, word) => wallet.asOwner((owner) => spend(owner, payment(amount, to), word))
  const cli = (...args) => wallet.cli([...args, '--passphrase-stdin', '--json'])

  await t.test('the owner is told of an open twin, and an agent of what the owner has sent', async (t) => {
    node.intercept = losingBroadcasts
    const dropped = await wallet.pay('21')
    const refused = await send('21', recipient(0))
    t.alike([refused.status, rules(refused)], ['rejected', ['duplicate_window']])
    t.ok(refused.violations[0].message.includes(dropped.id))
    node.intercept = undefined
    await wallet.outcome(dropped)
    t.is(await node.balanceOf(recipient(0), 'USDT'), '21')

    await wallet.outcome(await send('22', recipient(0)))
    const twin = await wallet.pay('22')
    t.alike(rules(twin), ['duplicate_window'])
    await deny(twin)
  })

  await t.test('an approval asks again if the same was paid while it waited', async (t) => {
    const asked = await wallet.pay('23', recipient(10))
    await wallet.outcome(await send('23', recipient(10), { acknowledged: ['duplicate_window'] }))
    await t.exception(wallet.approve(asked.id), /same amount to the same recipient.*still waits/)
    t.is(await node.balanceOf(recipient(10), 'USDT'), '23')
    await deny(asked)
  })

  await t.test('a twin that the card named does not answer for a later one', async (t) => {
    const first = await wallet.pay('27', recipient(13), { idempotencyKey: 'first' })
    const second = await wallet.pay('27', recipient(13), { idempotencyKey: 'second' })
    await deny(first)
    await wallet.outcome(await send('27', recipient(13), { acknowledged: ['duplicate_window'] }))
    await t.exception(wallet.approve(second.id), /same amount to the same recipient.*still waits/)
    t.is((await wallet.approve(second.id)).proposal.status, 'submitted')
  })

  await t.test(
    'a twin that only waited when the card was written is asked about once it is paid',
    async (t) => {
      const cards = []
      for (const reason of ['A', 'B', 'C']) cards.push(await wallet.pay('28', recipient(14), { reason }))
      await deny(cards[0])
      await wallet.approve(cards[1].id)
      await t.exception(wallet.approve(cards[2].id), new RegExp(`proposed as ${cards[1].id}.*still waits`))
      await deny(cards[2])
    },
  )

  await t.test('an approval asks again if a near copy of its recipient has come to wait', async (t) => {
    const poisoned = await wallet.pay('8', nearCopy(recipient(15)))
    const genuine = await wallet.pay('8', recipient(15))
    await t.exception(wallet.approve(poisoned.id), /At most one of them is genuine.*still waits/)
    for (const each of [poisoned, genuine]) await deny(each)
  })

  await t.test('a denial binds that request, marks a like one, and can be undone', async (t) => {
    const invoice = (n, more) =>
      wallet.pay('24', recipient(11), { reason: `Invoice ${n}`, idempotencyKey: `${n}`, ...more })
    const ninth = await invoice(9)
    await deny(ninth)
    const tenth = await invoice(10)
    t.alike([tenth.status, rules(tenth)], ['pending_approval', ['unvouched_recipient', 'denied_before']])
    await deny(tenth)

    await wallet.seal(policyWith(ROOMY, { trusted: 12 }))
    for (const more of [{}, { idempotencyKey: undefined }, { reason: 'Reworded' }])
      t.alike(rules(await invoice(9, more)), ['denied'])
    t.is((await cli('deny', '--undo', ninth.id)).json.status, 'pending_approval')
    await t.exception(
      wallet.asOwner((owner) => act(owner, { type: 'undo-denial', id: ninth.id })),
      /No denial/,
    )
    await wallet.approve(ninth.id)
    t.is((await wallet.outcome(ninth)).approval.by, 'passphrase')
    t.is(await node.balanceOf(recipient(11), 'USDT'), '24')
  })

  await t.test('of two near copies that wait, the second is never trusted or paid', async (t) => {
    const [genuine, fake] = [recipient(20), nearCopy(recipient(20))]
    const [first, second] = [await wallet.pay('1', genuine), await wallet.pay('2', fake)]
    t.ok(rules(second).includes('lookalike_waiting'))
    const approveFirst = () => cli('approve', first.id, '--remember', 'Plumber')
    t.is((await approveFirst()).json.error.code, 'lookalike_waiting')
    t.is((await approveFirst()).code, 0)
    t.is(rules(await now(second))[0], 'lookalike_recipient')
    t.is((await cli('approve', second.id, '--remember', 'Plumber too')).code, 1)
    t.alike(rules(await wallet.pay('3', fake)), ['lookalike_recipient'])
  })

  await t.test('nothing is remembered when the approval ends in a refusal', async (t) => {
    const asked = await wallet.pay('999', recipient(21))
    const tooMuch = await wallet.pay('600', recipient(22))
    await wallet.outcome(await wallet.pay('400', recipient(1)))
    t.is(asked.status, 'rejected')
    const { policyVersion } = await wallet.status()
    t.is((await cli('approve', tooMuch.id, '--remember', 'Builder')).json.status, 'rejected')
    t.is((await wallet.status()).policyVersion, policyVersion)
  })

  await t.test('a recipient who was approved once is known, though not vouched for', async (t) => {
    const [genuine, fake] = [recipient(23), nearCopy(recipient(23))]
    await wallet.approve((await wallet.pay('4', genuine)).id)
    t.is(rules(await wallet.pay('5', fake))[0], 'lookalike_recipient')
    const again = await wallet.pay('6', genuine)
    t.alike(rules(again), ['unvouched_recipient'])
    await deny(again)

    const sending = ['send', '7', 'USDT', '--to', fake, '--chain', 'ethereum']
    t.is((await cli(...sending)).json.error.code, 'lookalike_recipient')
    t.alike(rules(await send('7', fake)), ['lookalike_recipient'])
    const vouching = policyWith(ROOMY).replace('trusted-recipients: [', `trusted-recipients: [${fake}, `)
    await t.exception(wallet.seal(vouching), /new contact .* looks like/)
    t.is(await node.balanceOf(fake, 'USDT'), '0')
    t.is((await cli(...sending, '--accept-risk')).code, 0)
  })

  await t.test('waiting requests are judged again after a seal', async (t) => {
    const [small, large] = [await wallet.pay('8', recipient(30)), await wallet.pay('80', recipient(31))]
    await wallet.seal(policyWith([...ROOMY, 'type: max_per_tx, symbol: USDT, amount: 50'], { trusted: 31 }))
    t.is(rules(await now(large))[0], 'max_per_tx')
    const still = await now(small)
    t.alike([still.status, rules(still)], ['pending_approval', ['policy_changed']])
  })

  await t.test("one agent's flood shuts out no other, and one command denies it", async (t) => {
    const { token } = await wallet.asOwner((owner) => addAgent(wallet.home, owner, 'noisy', false))
    const noisy = { url: (await wallet.status()).url, agentToken: token }
    const flood = await Promise.all(
      Array.from({ length: 101 }, (_, n) =>
        callTool(noisy, 'propose_payment', {
          ...payment('1', recipient(100 + n)),
          type: undefined,
          reason: 'Dust',
          confidence: 1,
        }),
      ),
    )
    t.is(flood.filter((each) => rules(each).includes('too_many_approvals')).length, 1)
    t.is((await wallet.pay('9', recipient(40))).status, 'pending_approval')
    t.is((await wallet.cli(['deny', '--all', '--agent', 'noisy', '--json'])).json.denied.length, 100)
    t.alike(
      (await wallet.approvals()).map(({ agent }) => agent),
      ['agent', 'agent'],
    )
  })
})
