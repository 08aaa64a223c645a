import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import test from 'brittle'
import crypto from 'hypercore-crypto'
import { act, replace, spend, unfreeze } from '../../../app/owner/actions.ts'
import { addAgent } from '../../../app/owner/agents.ts'
import { backUp, restore } from '../../../app/owner/backup/backup.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { sleep } from '../../../shared/time.ts'
import { startChain } from '../../support/chain.js'
import {
  eventually,
  PASSPHRASE,
  policyWith,
  ROOMY,
  recipient,
  rules,
  startWallet,
} from '../../support/purser.js'
import { copyHome, isAskedAsLost } from '../../support/rollback.js'
import { startProxy } from '../../support/rpc-proxy.js'

const WAYS_BACK = {
  async 'a restore'(wallet, folder) {
    await backUp(wallet.home, wallet.keys, join(folder, 'backup'))
    return () => restore(wallet.home, join(folder, 'backup'), PASSPHRASE)
  },
  async 'a copy of the home'(wallet, folder) {
    await wallet.stop()
    cpSync(wallet.home.dir, folder, { recursive: true })
    return () => cpSync(folder, wallet.home.dir, { recursive: true })
  },
}

for (const [way, keepCopy] of Object.entries(WAYS_BACK)) {
  test(`after ${way}, what waited lapses, and devices and agents need the owner's word`, {
    timeout: 400_000,
  }, async (t) => {
    const wallet = await startWallet(t)
    const folder = mkdtempSync(join(tmpdir(), 'purser-'))
    t.teardown(() => rmSync(folder, { recursive: true }))
    const signing = crypto.keyPair()
    const key = signing.publicKey.toString('hex')
    const asOwner = (action) => wallet.asOwner((owner) => act(owner, action))
    await asOwner({ type: 'pair-device', device: { name: 'Laptop', key, linkKey: key } })
    const { token } = await wallet.asOwner((owner) => addAgent(wallet.home, owner, 'research', false))
    const invoice = () => wallet.pay('60', recipient(9), { idempotencyKey: 'invoice' })
    const asked = await invoice()
    await eventually(
      async () => (await (await wallet.daemon()).wallet('knownBalances', {})).balances.length > 0,
    )

    const goBack = await keepCopy(wallet, folder)
    await wallet.unlock()
    await wallet.approve(asked.id)
    await wallet.outcome(asked)
    await asOwner({ type: 'revoke-device', id: `d_${key.slice(0, 10)}` })
    await wallet.stop()
    rmSync(wallet.home.dir, { recursive: true })
    await goBack()

    await wallet.unlock()
    // The comparison with the chain may outlast the unlock on a busy machine.
    const { frozenReason, suspended, url } = await eventually(async () => {
      const status = await wallet.status()
      return status.frozen && status.suspended && status
    })
    t.alike(
      suspended.map(({ name }) => name),
      ['Laptop', 'research'],
    )
    await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
    t.alike(await wallet.approvals(), [])
    t.is(rules(await wallet.outcome(asked))[0], 'lapsed')
    t.ok(rules(await invoice()).includes('lapsed'), 'a retry is marked')
    t.is(await wallet.chain.balanceOf(recipient(9), 'USDT'), '60')
    const rows = await eventually(async () => {
      const { stdout } = await wallet.cli(['ledger', 'export', '--money', '--format', 'jsonl'])
      const all = stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
      return all.some(({ kind }) => kind === 'unrecorded') && all.filter(({ asset }) => asset === 'USDT')
    })
    t.alike(
      rows.map(({ kind, direction, amount, balance }) => [kind, balance ?? `${direction} ${amount}`]),
      [
        ['opening balance', '1000'],
        ['unrecorded', 'out 60'],
        ['closing balance', '940'],
      ],
      'the books show what the journal lacks, and close at the chain’s balance',
    )

    const request = { type: 'payment', amount: '1', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
    await t.exception(spend({ daemon: await wallet.daemon(), signing }, request), /owner/)
    const asAgent = async () =>
      (await fetch(`${url}/api/policy_status`, { headers: { authorization: `Bearer ${token}` } })).status
    t.is(await asAgent(), 401)
    t.is((await wallet.cli(['reinstate', 'research', '--passphrase-stdin'])).code, 0)
    t.ok(await eventually(async () => (await asAgent()) === 200))
    t.alike(
      (await wallet.status()).suspended.map(({ kind }) => kind),
      ['device'],
    )
  })
}

/** Mines a replacement of a payment of 5 USDT, and unlocks a journal from before that replacement. */
async function loseReplacement(t, type) {
  const wallet = await startWallet(t)
  const { chain } = wallet
  await chain.rpc('evm_setAutomine', false)
  const sent = await wallet.pay('5')
  const goBack = await WAYS_BACK['a copy of the home'](wallet, await t.tmp())
  await wallet.unlock()
  const { txHash } = await wallet.asOwner((owner) => replace(owner, sent.id, type))
  await wallet.stop()
  await chain.rpc('anvil_mine', 2)
  rmSync(wallet.home.dir, { recursive: true })
  goBack()
  await wallet.unlock()
  return { wallet, txHash, ended: await wallet.outcome(sent) }
}

test('a payment whose bump a restored journal lacks is confirmed, and not failed', async (t) => {
  const { wallet, txHash, ended } = await loseReplacement(t, 'speed-up')
  t.alike([ended.status, ended.txHash], ['confirmed', txHash])
  t.is((await wallet.limit('max_per_day')).spent, '5')
})

test('the fee of a cancel that a restored journal lacks is booked', async (t) => {
  const { wallet, txHash, ended } = await loseReplacement(t, 'cancel')
  const { gasUsed, effectiveGasPrice } = await wallet.chain.rpc('eth_getTransactionReceipt', txHash)
  t.alike(
    [ended.status, parseAmount(ended.feePaid.amount)],
    ['failed', BigInt(gasUsed) * BigInt(effectiveGasPrice)],
  )
})

test('a retry of a payment that the journal has lost is asked about', { timeout: 200_000 }, async (t) => {
  const chain = await startChain(t)
  const node = await startProxy(t, chain)
  const wallet = await startWallet(t, { chains: [node], policy: policyWith(ROOMY, { trusted: 10 }) })
  const rent = () => wallet.pay('4', recipient(1), { idempotencyKey: 'rent' })
  const tip = () => wallet.pay('0.001', recipient(2), { symbol: 'ETH', idempotencyKey: 'tip' })
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  const lost = [await wallet.outcome(await rent()), await wallet.outcome(await tip())]

  async function rollBackWithoutLogs() {
    await putBack()
    node.intercept = async (calls, forward) => {
      const refused = calls.filter(({ method }) => method === 'eth_getLogs').map(({ id }) => id)
      const error = { code: -32000, message: 'pruned history unavailable' }
      return (await forward(calls)).map((answer) =>
        refused.includes(answer.id) ? { jsonrpc: '2.0', id: answer.id, error } : answer,
      )
    }
    await wallet.unlock()
    const reason = await eventually(async () => (await wallet.status()).frozenReason)
    await wallet.asOwner((owner) => unfreeze(owner, reason))
  }

  await rollBackWithoutLogs()
  const early = await rent()
  t.alike(rules(early), ['budget_unverified'], 'nothing slips through while the logs are unread')
  const request = { type: 'payment', amount: '4', symbol: 'USDT', chain: 'ethereum', to: recipient(1) }
  await wallet.stop()
  const { violations } = await wallet.asOwner((owner) => spend(owner, request))
  t.ok(/still being looked up/.test(violations[0].message), 'nor past the owner of a locked wallet')
  await wallet.stop()
  node.intercept = undefined
  await wallet.unlock()
  t.ok(isAskedAsLost(await tip(), lost[1]), 'the search outlasts a lock, and finds the gas coin by its nonce')
  const byOwner = await wallet.asOwner((owner) => spend(owner, request)).catch((error) => error)
  t.ok(JSON.stringify([byOwner, byOwner.message]).includes(lost[0].txHash), 'the owner is warned too')
  await t.exception(wallet.approve(early.id), new RegExp(lost[0].txHash), 'an earlier card is shown again')
  t.is(await chain.balanceOf(recipient(1), 'USDT'), '4')
  t.is((await wallet.outcome(await wallet.pay('5', recipient(1)))).status, 'confirmed', 'others go through')
  await wallet.approve(early.id)
  t.is((await wallet.outcome(early)).status, 'confirmed')
  t.absent(
    rules(await wallet.pay('4', recipient(1), { reason: 'Next month' })).includes('lost_spend'),
    'once',
  )

  await rollBackWithoutLogs()
  let cents = 10
  const isSent = async () => (await wallet.pay(`0.${++cents}`, recipient(3))).txHash
  t.ok(await eventually(() => sleep(1000).then(isSent)), 'logs that no node serves are given up')
})
