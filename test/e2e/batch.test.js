import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { act } from '../../app/owner/actions.ts'
import { checksummed } from '../../shared/families/evm/address.ts'
import { setFeedAge } from '../sandbox/feeds.js'
import { startMarket } from '../sandbox/protocols.js'
import { startChain } from '../support/chain.js'
import { eventually, policyWith, ROOMY, recipient, rules, startWallet } from '../support/purser.js'
import { isBroadcast, startProxy } from '../support/rpc-proxy.js'

const LIMITS = ['type: max_per_day, symbol: USDT, amount: 300', 'type: ask_above, symbol: USDT, amount: 100']
const LATEST_ROUND_DATA = '0xfeaf968c'
const row = (amount, n, chain = 'ethereum') => ({ to: recipient(n), amount, symbol: 'USDT', chain })
const statuses = ({ payments }) => payments.map(({ status }) => status)

test('batches', { timeout: 400_000 }, async (t) => {
  const [ethereum, plasma] = await Promise.all([startChain(t), startChain(t, 'plasma')])
  const node = await startProxy(t, ethereum)
  const policy = policyWith(LIMITS, { trusted: 60 })
  const wallet = await startWallet(t, { chains: [node, plasma], policy, funds: { USDT: '200' } })
  await Promise.all([ethereum.fund(wallet.address, { ETH: '1' }), plasma.fund(wallet.address, { XPL: '1' })])
  const batch = (payments, more) =>
    wallet.tool('propose_batch', { payments, reason: 'Payroll', confidence: 1, ...more })
  const paid = (n, chain = ethereum) => chain.balanceOf(recipient(n), 'USDT')
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const approvals = async () => (await (await wallet.daemon()).call('purser/approvals', {})).approvals
  const deny = async (id) => (await wallet.daemon()).wallet('deny', { id })
  const cli = (...args) => wallet.cli([...args, '--json'])
  const owner = (...args) => cli(...args, '--passphrase-stdin')
  function sheet(text) {
    const file = join(wallet.home.dir, 'payroll.csv')
    writeFileSync(file, text)
    return file
  }

  await t.test('payments on two chains are paid once, each with its own outcome', async (t) => {
    const payments = [{ ...row(1, 0), reference: 'A-1' }, row('2', 1, 'plasma'), row('3', 2)]
    const [first, second] = await Promise.all([1, 2].map(() => batch(payments, { idempotencyKey: 'may' })))
    t.alike([second.id, second.duplicate], [first.id, true])
    const ended = await wallet.outcome(first)
    t.alike([ended.status, new Set(statuses(ended)).size], ['confirmed', 1])
    t.is(new Set(ended.payments.map(({ txHash }) => txHash)).size, 3)
    t.is(ended.payments[0].reference, 'A-1')
    t.alike([await paid(0), await paid(1, plasma), await paid(2), await spent()], ['1', '2', '3', '6'])
    t.is((await batch(payments)).id, first.id, 'also without its key')
    t.is((await wallet.tool('proposal_status', { idempotencyKey: 'may' })).id, first.id)
    await t.exception(batch(payments.slice(1), { idempotencyKey: 'may' }), /other arguments/)
    await t.exception(wallet.pay('3', recipient(2), { idempotencyKey: 'may' }), /other arguments/)
    const again = await batch(payments, { idempotencyKey: 'may again' })
    t.alike([again.status, rules(again)], ['pending_approval', ['duplicate_window']])
    t.is((await wallet.tool('cancel_proposal', { id: again.id })).status, 'rejected')
  })

  await t.test('none is paid if one is bad, or if together they pass a limit or the balance', async (t) => {
    await t.exception(batch([row('1', 3), { ...row('1', 4), to: '0x12' }]), /Payment 2: /)
    await t.exception(batch(Array(501).fill(row('1', 3))), /at most 500/)
    const over = await batch([row('99', 3), row('99', 4, 'plasma'), row('99', 5, 'plasma')])
    t.alike([statuses(over), rules(over).includes('max_per_day')], [Array(3).fill('rejected'), true])
    t.ok(rules(await batch([row('99', 3), row('99', 4)])).includes('insufficient_funds'))
    t.alike([await paid(3), await spent()], ['0', '6'])
  })

  await t.test('the approval threshold holds for the total, and a denial binds', async (t) => {
    const payments = [row('60', 3), row('60', 4)]
    const asked = await batch(payments)
    t.alike([asked.status, rules(asked)], ['pending_approval', ['batch_total']])
    t.is((await cli('deny', asked.id)).json.status, 'rejected')
    t.ok(rules(await batch(payments)).includes('denied'))
    t.alike(statuses((await owner('deny', '--undo', asked.id)).json), Array(2).fill('pending_approval'))
    await cli('deny', '--all')
  })

  await t.test('one card marks each doubtful payment, and the owner leaves some out', async (t) => {
    const copy = checksummed(
      `${recipient(70).slice(0, 8)}${'5'.repeat(28)}${recipient(70).slice(-6)}`.toLowerCase(),
    )
    const asked = await batch([row('4', 5), row('4', 5), row('5', 70), { ...row('6', 0), to: copy }])
    await wallet.stop()
    await wallet.unlock()
    const [card, other] = await approvals()
    t.alike([card.id, other], [asked.id, undefined])
    const stranger = ['lookalike_waiting', 'unvouched_recipient']
    t.alike(
      card.rows.map((each) => rules(each).sort()),
      [[], ['duplicate_window'], stranger, stranger],
    )
    t.ok((await wallet.cli(['approvals'])).stdout.includes('19 USDT'))
    t.is((await owner('approve', asked.id, '--leave-out', '5')).code, 2)
    t.is((await owner('approve', asked.id, '--leave-out', '2,4')).code, 0)
    const ended = await wallet.outcome(asked)
    t.alike(statuses(ended), ['confirmed', 'rejected', 'confirmed', 'rejected'])
    t.alike([ended.action.amount, await paid(5), await paid(70)], ['9', '4', '5'])
    t.not((await owner('approve', asked.id)).code, 0)
  })

  await t.test('a denied batch with two equal rows comes back whole', async (t) => {
    const { id } = await batch(['a', 'b'].map((reference) => ({ ...row('5.5', 0), reference })))
    await deny(id)
    await wallet.asOwner((owner) => act(owner, { type: 'undo-denial', id }))
    t.is((await approvals()).find((each) => each.id === id).rows.length, 2)
    await deny(id)
  })

  await t.test('a denied payment is marked on another chain too', async (t) => {
    await deny((await wallet.pay('13', recipient(72))).id)
    const again = await wallet.pay('13', recipient(72), { chain: 'plasma' })
    t.ok(rules(again).includes('denied_before'))
    await deny(again.id)
  })

  await t.test('approve takes several ids', async (t) => {
    const asked = [await wallet.pay('1', recipient(71)), await batch([row('1', 72), row('1', 73)])]
    t.is((await owner('approve', ...asked.map(({ id }) => id))).json.approved.length, 2)
    for (const each of asked) t.is((await wallet.outcome(each)).status, 'confirmed')
  })

  await t.test('a kill in the middle of sending pays each once', async (t) => {
    const payments = Array.from({ length: 40 }, (_, n) => row('0.5', n + 10))
    let cut = false
    node.intercept = async (calls, forward) => {
      if (!calls.some(isBroadcast)) return forward(calls)
      if (!cut) await forward(calls.slice(0, 15))
      cut = true
    }
    const sending = batch(payments, { idempotencyKey: 'june' }).catch(() => {})
    await eventually(() => cut)
    process.kill((await wallet.status()).pids.wallet, 'SIGKILL')
    await sending
    await wallet.stop()
    node.intercept = undefined
    await wallet.unlock()
    const again = await batch(payments, { idempotencyKey: 'june' })
    t.alike([again.duplicate, (await wallet.outcome(again)).status], [true, 'confirmed'])
    t.alike(new Set(await Promise.all(payments.map((_, n) => paid(n + 10)))), new Set(['0.5']))
  })

  await t.test('a file is paid by the agent or the owner, and an error names its row', async (t) => {
    const rows = (amount) => `Payroll\n\nName;Amount\nPayee 50;1,5\n\n${recipient(51)};${amount}\n`
    const args = (amount) => ['--batch', sheet(rows(amount)), '--chain', 'plasma', '--symbol', 'USDT']
    t.ok(/Row 6/.test((await cli('pay', ...args('1,500'))).stdout))
    t.ok(/Row 6/.test((await cli('pay', ...args('0,0000001'))).stdout))
    t.is((await cli('pay', ...args('2'), '--wait')).json.status, 'confirmed')
    t.ok(/accept-risk/.test((await owner('send', ...args('2'))).stdout), 'the owner is warned of a repeat')
    await wallet.outcome((await owner('send', ...args('2'), '--accept-risk')).json)
    t.alike([await paid(50, plasma), await paid(51, plasma)], ['3', '4'])
    await wallet.stop()
  })
})

test('the threshold in dollars holds for a batch when one price read fails', async (t) => {
  const node = await startProxy(t, await startMarket(t, 'ethereum', { protocols: ['feeds'] }))
  const policy = policyWith([...ROOMY, 'type: ask_above, symbol: USD, amount: 100'])
  const wallet = await startWallet(t, { chains: [node], policy })
  const payments = [0, 1, 2].map((n) => ({ ...row('0.02', n), symbol: 'ETH' }))
  const propose = (reason) => wallet.tool('propose_batch', { payments, reason, confidence: 1 })
  node.intercept = (calls, forward) => {
    if (!calls.some(({ params }) => params?.[0]?.data === LATEST_ROUND_DATA)) return forward(calls)
    node.intercept = undefined
    return 503
  }
  t.not((await propose('Bills').catch((error) => error)).status, 'submitted')
  t.absent(node.intercept, 'a price read failed')
  t.ok(rules(await propose('The same bills')).includes('batch_total'))

  await t.test('and a rule on dollars holds without a price', async (t) => {
    const rule =
      '{ id: large, match: { server: purser }, when: { arg: usd, amount_gt: 1000 }, action: block }'
    await wallet.seal(policyWith(ROOMY, { rest: `rules:\n  - ${rule}\n` }))
    await setFeedAge(node, 'ETH', 4000)
    const { violations } = await wallet.pay('0.5', recipient(0), { symbol: 'ETH' })
    t.alike(
      violations.map(({ rule, message }) => [rule, /no fresh price for ETH/.test(message)]),
      [['large', true]],
    )
    await setFeedAge(node, 'USDT', 100_000)
    t.is((await wallet.pay('5')).status, 'submitted', 'a dollar token counts at its face value')
  })
})
