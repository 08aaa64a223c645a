import test from 'brittle'
import { Wallet } from 'ethers'
import { replace, spend } from '../../app/owner/actions.ts'
import { transact } from '../../app/sandbox/operator.ts'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import {
  createHome,
  eventually,
  policyWith,
  ROOMY,
  recipient,
  rules,
  startWallet,
} from '../support/purser.js'
import { isBroadcast, losingBroadcasts, refusal, startProxy } from '../support/rpc-proxy.js'

async function behindProxy(t, options) {
  const node = await startProxy(t, await startChain(t))
  return { node, wallet: await startWallet(t, { chains: [node], ...options }) }
}

const paid = ({ chain }) => chain.balanceOf(recipient(0), 'USDT')
const now = (wallet, { id }) => wallet.tool('proposal_status', { id })
const signedForms = (...nodes) =>
  new Set(
    nodes.flatMap(({ requests }) =>
      requests
        .flat()
        .filter(isBroadcast)
        .map(({ params }) => params[0]),
    ),
  )

async function mineAt(chain, baseFee, blocks) {
  for (let block = 0; block < blocks; block++) {
    await chain.rpc('anvil_setNextBlockBaseFeePerGas', `0x${baseFee.toString(16)}`)
    await chain.rpc('evm_mine')
  }
}

test('an approval is for the fee that was shown, and the owner is asked again once it has risen', async (t) => {
  const wallet = await startWallet(t)
  const asked = await wallet.pay('5', recipient(9))
  await mineAt(wallet.chain, 20_000_000_000n, 1)
  await t.exception(wallet.approve(asked.id), /largest fee has risen.*still waits/)
  t.is(await wallet.chain.balanceOf(recipient(9), 'USDT'), '0')

  const [again] = await wallet.approvals()
  t.alike(rules(again), ['fee_rose', ...rules(asked)])
  t.ok(Number(again.action.fee.amount) > 5 * Number(asked.action.fee.amount))
  await wallet.approve(asked.id)
  t.is((await wallet.outcome(asked)).status, 'confirmed')
  t.is(await wallet.chain.balanceOf(recipient(9), 'USDT'), '5')
})

test('a lost reply to the broadcast is submitted, then confirmed, and counted once', async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = (calls, forward) =>
    forward(calls).then((answers) => (calls.some(isBroadcast) ? undefined : answers))
  const proposal = await wallet.pay('5')
  t.is(proposal.status, 'submitted')
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(await paid(wallet), '5')
  t.is((await wallet.limit('max_per_day')).spent, '5')
})

for (const [when, reaches] of [
  ['after', true],
  ['before', false],
]) {
  test(`kill -9 just ${when} the broadcast, then a retry, makes one transfer`, async (t) => {
    const { node, wallet } = await behindProxy(t)
    let killed
    node.intercept = async (calls, forward) => {
      if (!calls.some(isBroadcast)) return forward(calls)
      if (reaches) await forward(calls)
      killed = wallet.kill()
      await killed
    }
    await t.exception(wallet.pay('5'), /outcome is unknown/)
    await killed
    node.intercept = undefined
    await t.exception(wallet.pay('5'), /locked/)
    t.is((await wallet.unlock()).frozen, false)
    const retry = await wallet.pay('5')
    t.is(retry.duplicate, true)
    await wallet.outcome(retry)
    t.is(await paid(wallet), '5')
    const { entries } = await wallet.tool('audit_log')
    t.is(entries.filter(({ type }) => type === 'proposal.confirmed').length, 1)
  })
}

/** Runs `spending`, and locks the wallet once `to` is paid and before the node has said so. */
async function lockedAsItPays({ node, wallet }, to, spending) {
  node.intercept = async (calls, forward) => {
    const answers = await forward(calls)
    return calls.some(isBroadcast) ? new Promise(() => {}) : answers
  }
  const answer = spending()
  await eventually(async () => (await wallet.chain.balanceOf(to, 'USDT')) !== '0')
  await (await wallet.daemon()).wallet('lock', {})
  return answer
}

test('a batch that is paid as the wallet locks is not reported as refused', async (t) => {
  const proxied = await behindProxy(t)
  const payments = [{ to: recipient(0), amount: '5', symbol: 'USDT', chain: 'ethereum' }]
  const batch = { payments, reason: 'Payroll', confidence: 1 }
  const propose = () => proxied.wallet.tool('propose_batch', batch).catch(({ code }) => code)
  t.is(await lockedAsItPays(proxied, recipient(0), propose), 'connection_lost')
})

test("a sweep's step that is paid as the wallet locks is not reported as refused", async (t) => {
  const proxied = await behindProxy(t)
  const sweep = () => proxied.wallet.cli(['sweep', '--to', recipient(0), '--passphrase-stdin', '--json'])
  const { code, json } = await lockedAsItPays(proxied, recipient(0), sweep)
  t.alike([code, json.results[0].status], [1, 'unknown'])
})

test('one of several approvals that is paid as the wallet locks is not reported as refused', async (t) => {
  const proxied = await behindProxy(t)
  const { wallet } = proxied
  const ids = [(await wallet.pay('5', recipient(8))).id, (await wallet.pay('6', recipient(9))).id]
  const approve = () => wallet.cli(['approve', ...ids, '--passphrase-stdin', '--json'])
  const { code, json } = await lockedAsItPays(proxied, recipient(8), approve)
  t.alike([code, ...json.approved.map(({ status }) => status)], [1, 'unknown', 'not_approved'])
})

test('`pay --wait` names its proposal when the daemon dies during the wait', async (t) => {
  const wallet = await startWallet(t)
  const paying = wallet.cli([
    'pay',
    '1',
    'USDT',
    '--to',
    recipient(8),
    '--chain',
    'ethereum',
    '--wait',
    '--json',
  ])
  const { id } = await eventually(async () => (await wallet.approvals())[0])
  // Answers leave in order, so the command has its own once a later payment has ended.
  await wallet.outcome(await wallet.pay('2'))
  await wallet.kill()
  const { code, message } = (await paying).json.error
  t.alike([code, message.includes(id)], ['connection_lost', true])
})

test('a transaction that is mined and reverts is failed, and only its fee is counted', async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = async (calls, forward) => {
    // addBlackList(address), between the plan and the broadcast.
    if (calls.some(isBroadcast))
      await transact(node, {
        to: node.tokens.USDT,
        data: `0x0ecb93c0${wallet.address.slice(2).padStart(64, '0')}`,
      })
    return forward(calls)
  }
  const { status, feePaid } = await wallet.outcome(await wallet.pay('5'))
  t.is(status, 'failed')
  t.is((await wallet.limit('max_per_day')).spent, '0')
  t.is((await wallet.limit('max_fee_per_day', 'ETH')).spent, feePaid.amount)
  t.is((await wallet.pay('6')).violations[0].rule, 'would_revert')
})

test("a node's own trouble is not reported as a payment that would fail", async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = async (calls, forward) =>
    (await forward(calls)).map((answer, at) =>
      calls[at].method === 'eth_estimateGas' ? refusal(answer, 'internal error') : answer,
    )
  t.alike(rules(await wallet.pay('5')), ['node_refused'])
  node.intercept = undefined
  t.is((await wallet.outcome(await wallet.pay('5'))).status, 'confirmed')
})

test('a send that never reaches the node leaves no nonce gap', async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = losingBroadcasts
  const first = await wallet.pay('1')
  node.intercept = undefined
  const second = await wallet.pay('2')
  for (const proposal of [second, first]) t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(await node.nonceOf(wallet.address), 2)
})

test('"already known" from a second node is success, and nothing is signed again', async (t) => {
  const chain = await startChain(t)
  const [first, second] = await Promise.all([startProxy(t, chain), startProxy(t, chain)])
  const wallet = await startWallet(t, {
    chains: [chain],
    config: { chains: { ethereum: { rpc: [first.url, second.url] } } },
  })
  first.intercept = (calls, forward) =>
    forward(calls).then((answers) => (calls.some(isBroadcast) ? 502 : answers))
  second.intercept = async (calls, forward) =>
    (await forward(calls)).map((answer, at) =>
      isBroadcast(calls[at]) ? refusal(calls[at], 'already known') : answer,
    )
  const proposal = await wallet.pay('5')
  t.absent(proposal.note)
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(signedForms(second).size, 1)
  t.is(signedForms(first, second).size, 1)
})

test('payments pass a node that hangs, one that rate-limits and one that takes no batches', async (t) => {
  const chain = await startChain(t)
  const nodes = await Promise.all([0, 1, 2].map(() => startProxy(t, chain)))
  nodes[0].intercept = () => new Promise(() => {})
  nodes[1].intercept = () => 429
  nodes[2].intercept = (calls, forward) => (calls.length > 1 ? 400 : forward(calls))
  const wallet = await startWallet(t, {
    chains: [chain],
    config: { chains: { ethereum: { rpc: nodes.map(({ url }) => url) } } },
  })
  t.is((await wallet.outcome(await wallet.pay('5'))).status, 'confirmed')
})

test('a dead chain is named beside the balances of the others, and pays nothing', async (t) => {
  const [chain, dead] = [await startChain(t), await startProxy(t, await startChain(t, 'plasma'))]
  dead.intercept = () => 503
  const wallet = await createHome(t, { chains: [chain, dead], policy: policyWith(ROOMY) })
  await wallet.unlock()
  const { balances, errors } = await wallet.tool('wallet_balance_all')
  t.ok(balances.length > 0)
  t.alike(
    errors.map(({ chain, code }) => [chain, code]),
    [['plasma', 'chain_unreachable']],
  )
  await t.exception(wallet.pay('1', recipient(0), { chain: 'plasma' }), /No node of plasma answers/)
})

test('a payment takes two round trips in sequence', async (t) => {
  const { node, wallet } = await behindProxy(t)
  const isFollowing = (calls) => !calls.some((call) => isBroadcast(call) || call.method === 'eth_estimateGas')
  // With every other request left hanging, the payment can have waited for none of them.
  node.intercept = (calls, forward) => (isFollowing(calls) ? new Promise(() => {}) : forward(calls))
  t.is((await wallet.pay('5')).status, 'submitted')
  t.is(node.requests.filter((calls) => !isFollowing(calls)).length, 2)
})

test('a transaction that the market left behind is bumped, within the fee limit only', async (t) => {
  const wallet = await startWallet(t, {
    policy: policyWith([...ROOMY, 'type: max_fee_per_day, symbol: ETH, amount: 0.001']),
  })
  const { chain } = wallet
  await chain.rpc('evm_setAutomine', false)
  const proposal = await wallet.pay('5')
  await mineAt(chain, 10n ** 11n, 4)
  await eventually(async () => /fee/.test((await now(wallet, proposal)).note))
  t.is((await now(wallet, proposal)).txHash, proposal.txHash, 'a bump to 100 gwei would pass the limit')

  await mineAt(chain, 10n ** 9n, 1)
  await eventually(async () => (await now(wallet, proposal)).txHash !== proposal.txHash)
  await eventually(() => mineAt(chain, 10n ** 9n, 1).then(async () => (await paid(wallet)) === '5'))
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(await chain.nonceOf(wallet.address), 1)
})

test("the owner's send is never bumped past the fee that the owner agreed to", async (t) => {
  const wallet = await startWallet(t)
  await wallet.chain.rpc('evm_setAutomine', false)
  const request = { type: 'payment', amount: '5', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  const sent = await wallet.asOwner((owner) => spend(owner, request, { maxFee: '0.001' }))
  await mineAt(wallet.chain, 5n * 10n ** 10n, 4)
  await eventually(async () => /above its ceiling/.test((await now(wallet, sent)).note))
  t.is((await now(wallet, sent)).txHash, sent.txHash)
})

test('the owner can speed up a stuck payment, or cancel it and free its budget', async (t) => {
  const wallet = await startWallet(t)
  await wallet.chain.rpc('evm_setAutomine', false)
  const [kept, dropped] = [await wallet.pay('5'), await wallet.pay('7')]
  t.not((await wallet.asOwner((owner) => replace(owner, kept.id, 'speed-up'))).txHash, kept.txHash)
  await wallet.asOwner((owner) => replace(owner, dropped.id, 'cancel'))
  t.is((await wallet.limit('max_per_day')).spent, '12', 'held until the chain shows the cancellation')
  await wallet.chain.rpc('evm_mine')
  t.is((await wallet.outcome(kept)).status, 'confirmed')
  t.is((await wallet.outcome(dropped)).status, 'failed')
  t.is((await wallet.limit('max_per_day')).spent, '5')
  t.is(await paid(wallet), '5')
})

test('a payment is confirmed only at depth, and is sent again after a reorg', async (t) => {
  const wallet = await startWallet(t, { config: { chains: { ethereum: { confirmations: 3 } } } })
  const { chain } = wallet
  const before = await chain.rpc('evm_snapshot')
  const proposal = await wallet.pay('5')
  await chain.rpc('evm_mine')
  t.is((await wallet.tool('proposal_status', { id: proposal.id, waitSeconds: 1 })).status, 'submitted')
  await chain.rpc('evm_revert', before)
  await eventually(async () => (await paid(wallet)) === '5')
  await chain.rpc('anvil_mine', 2)
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
})

test('a reorg deeper than the confirmation depth is healed', async (t) => {
  const wallet = await startWallet(t)
  const before = await wallet.chain.rpc('evm_snapshot')
  await wallet.outcome(await wallet.pay('5'))
  await wallet.chain.rpc('evm_revert', before)
  await wallet.chain.rpc('anvil_mine', 2)
  t.is((await wallet.outcome(await wallet.pay('6'))).status, 'confirmed')
  t.is(await paid(wallet), '11')
  t.is((await wallet.limit('max_per_day')).spent, '11')
})

test('a node that hides the receipt releases no budget', async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = async (calls, forward) =>
    (await forward(calls)).map((answer, at) =>
      calls[at].method === 'eth_getTransactionReceipt' ? { ...answer, result: null } : answer,
    )
  const proposal = await wallet.pay('5')
  await node.rpc('anvil_mine', 5)
  await sleep(2000)
  t.is((await now(wallet, proposal)).status, 'submitted')
  t.is((await wallet.limit('max_per_day')).spent, '5')
  node.intercept = undefined
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
})

test('a nonce taken by the same key elsewhere fails the payment and freezes the wallet', async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = losingBroadcasts
  const proposal = await wallet.pay('5')
  const other = {
    to: recipient(1),
    nonce: 0,
    chainId: 1,
    gasLimit: 21_000,
    maxFeePerGas: 10n ** 10n,
    maxPriorityFeePerGas: 1n,
  }
  await node.rpc('eth_sendRawTransaction', await Wallet.fromPhrase(wallet.phrase).signTransaction(other))
  t.ok(/took its place/.test((await wallet.outcome(proposal)).note))
  t.is((await wallet.limit('max_per_day')).spent, '0')
  t.is((await wallet.status()).frozen, true)
})
