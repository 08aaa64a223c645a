import test from 'brittle'
import { Transaction } from 'ethers'
import { replace, unfreeze } from '../../../app/owner/actions.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { setPrice, startMarket } from '../../sandbox/protocols.js'
import { startRelayer } from '../../sandbox/relayer.js'
import { aavePool, bridge, setAllowance, startTrader, uniswap } from '../../support/defi.js'
import { eventually } from '../../support/purser.js'
import { copyHome, isAskedAsLost } from '../../support/rollback.js'
import { isBroadcast, refusal, startProxy } from '../../support/rpc-proxy.js'

test.configure({ timeout: 240_000 })

/** A wallet behind a node that takes only the transactions below a nonce that the test sets. */
async function startBehindProxy(t, others = []) {
  const node = await startProxy(t, await startMarket(t, 'ethereum'))
  const wallet = await startTrader(t, { chains: [node, ...others] })
  const nonce = () => node.nonceOf(wallet.address)
  let limit = Number.POSITIVE_INFINITY
  node.intercept = async (calls, forward) => {
    const held = calls.filter((call) => isBroadcast(call) && Transaction.from(call.params[0]).nonce >= limit)
    const rest = calls.filter((call) => !held.includes(call))
    return [...(rest.length > 0 ? await forward(rest) : []), ...held.map((call) => refusal(call, 'busy'))]
  }
  return {
    ...wallet,
    nonce,
    /** Lets so many more transactions through, and returns the nonce after them. */
    async pass(count) {
      limit = (await nonce()) + count
      return limit
    },
  }
}

test('a kill between any two steps of any action ends in one execution and no allowance', async (t) => {
  const wallet = await startBehindProxy(t, ['arbitrum'])
  startRelayer(t, wallet.chains)
  const actions = [
    { steps: 3, spender: uniswap.router, change: -5, run: (more) => wallet.swap('5', 'USDT', 'XAUT', more) },
    { steps: 3, spender: aavePool, change: -5, run: (more) => wallet.deposit('5', more) },
    { steps: 3, spender: bridge.contracts.USDT, change: -5, run: (more) => wallet.bridge('5', more) },
    { steps: 1, change: 5, run: (more) => wallet.withdraw('5', more) },
  ]
  let balance = 1000
  for (const [at, { steps, spender, change, run }] of actions.entries()) {
    for (let mined = 0; mined <= steps; mined++) {
      if (spender) await setAllowance(wallet, spender, 1)
      const stop = await wallet.pass(mined)
      const key = { idempotencyKey: `${at}/${mined}` }
      const first = await run(key)
      await eventually(async () => (await wallet.nonce()) === stop)
      await wallet.kill()
      await wallet.pass(Number.POSITIVE_INFINITY)
      await wallet.unlock()

      const again = await run(key)
      t.alike([again.id, again.duplicate], [first.id, true])
      t.is(
        (await wallet.outcome(first)).status,
        'confirmed',
        `${first.action.summary}, killed after ${mined}`,
      )
      balance += change
      t.is(await wallet.holds('USDT'), parseAmount(`${balance}`))
      t.is(await wallet.nonce(), stop - mined + steps)
      if (spender) t.is(await wallet.allowance(spender), 0n)
    }
  }
  t.is((await wallet.limit('max_per_day')).spent, '60')
  t.is(await wallet.holds('USDT', wallet.chains[1]), parseAmount('1020'))
})

test('a swap that fails takes its allowance back, wherever the wallet is killed', async (t) => {
  const wallet = await startBehindProxy(t)
  const { chain } = wallet
  let fees = 0n
  for (const mined of [undefined, 1, 2, 3]) {
    await setPrice(chain, 'XAUT', 4000)
    const granted = await wallet.pass(1)
    const proposal = await wallet.swap('100', 'USDT', 'XAUT')
    await eventually(async () => (await wallet.allowance(uniswap.router)) === 100_000_000n)
    await setPrice(chain, 'XAUT', 4100)
    if (mined) {
      const stop = await wallet.pass(mined - 1)
      await eventually(async () => (await wallet.nonce()) === stop)
      if (mined === 2)
        await eventually(async () =>
          /taken back|No node/.test((await wallet.tool('proposal_status', proposal)).note),
        )
      await wallet.kill()
    }
    await wallet.pass(Number.POSITIVE_INFINITY)
    if (mined) await wallet.unlock()

    const { status, note, feePaid, action } = await wallet.outcome(proposal)
    t.alike([status, note], ['failed', 'The transaction reverted.'])
    t.is(await wallet.allowance(uniswap.router), 0n)
    t.is(await wallet.nonce(), granted + 2, 'the swap, and one revocation')
    t.ok(parseAmount(feePaid.amount) <= parseAmount(action.fee.amount))
    fees += parseAmount(feePaid.amount)
  }
  t.is(await wallet.holds('ETH'), parseAmount('1') - fees)
  t.is(await wallet.holds('USDT'), parseAmount('1000'))
  t.is((await wallet.limit('max_per_day')).spent, '0')
  t.is(parseAmount((await wallet.limit('max_fee_per_day', 'ETH')).spent), fees)
})

test('a swap that waited past its deadline does not run', async (t) => {
  const wallet = await startBehindProxy(t)
  await wallet.pass(0)
  const proposal = await wallet.swap('0.1', 'ETH', 'USDT')
  await wallet.chain.rpc('evm_increaseTime', 21 * 60)
  await wallet.pass(1)
  t.is((await wallet.outcome(proposal)).status, 'failed')
  t.is(await wallet.holds('USDT'), parseAmount('1000'))
})

test('a bridge that the owner cancels after its allowance leaves no allowance, also while frozen', async (t) => {
  const wallet = await startBehindProxy(t, ['arbitrum'])
  await wallet.pass(1)
  const { id } = await wallet.bridge('100')
  await eventually(async () => (await wallet.nonce()) === 1)
  await wallet.cli(['freeze'])
  t.ok((await wallet.status()).frozen)
  await t.exception(
    wallet.asOwner((owner) => replace(owner, id, 'cancel')),
    /No node has taken/,
  )
  await wallet.pass(2)
  const { status, note, feePaid } = await wallet.outcome({ id })
  t.alike([status, note], ['failed', 'The owner cancelled it.'])
  t.is(await wallet.allowance(bridge.contracts.USDT), 0n)
  t.is(await wallet.holds('USDT'), parseAmount('1000'))
  t.is(await wallet.holds('ETH'), parseAmount('1') - parseAmount(feePaid.amount))
})

test('an action does not trip on the allowance of one that fails before it', async (t) => {
  const wallet = await startBehindProxy(t)
  await wallet.pass(0)
  const doomed = await wallet.swap('5', 'USDT', 'XAUT')
  const sound = await wallet.swap('7', 'USDT', 'ETH')
  await setPrice(wallet.chain, 'XAUT', 4100)
  await wallet.pass(Number.POSITIVE_INFINITY)
  t.is((await wallet.outcome(doomed)).status, 'failed')
  t.is((await wallet.outcome(sound)).status, 'confirmed')
  t.is(await wallet.allowance(uniswap.router), 0n)
})

test('every action works on a node that lacks eth_simulateV1 and gives only two blocks of logs', async (t) => {
  const nodes = await Promise.all(
    ['ethereum', 'arbitrum'].map(async (name) => startProxy(t, await startMarket(t, name))),
  )
  const declined = ({ method, params }) =>
    method === 'eth_simulateV1' || (method === 'eth_getLogs' && params[0].toBlock - params[0].fromBlock > 1)
  for (const node of nodes) {
    node.intercept = async (calls, forward) =>
      (await forward(calls)).map((answer, at) =>
        declined(calls[at]) ? refusal(calls[at], 'not offered') : answer,
      )
  }
  const wallet = await startTrader(t, { chains: nodes, funds: { USDT: '1000', XAUT: '1', ETH: '1' } })
  const proposals = [
    await wallet.swap('0.1', 'XAUT', 'ETH'),
    await wallet.deposit('5'),
    await wallet.bridge('5'),
  ]
  await nodes[1].rpc('anvil_mine', 9)
  startRelayer(t, nodes)
  for (const proposal of proposals) t.is((await wallet.outcome(proposal)).status, 'confirmed')
})

test('a bridge whose departure a reorg undoes is sent again, and arrives once', async (t) => {
  const wallet = await startTrader(t, { chains: ['ethereum', 'arbitrum'] })
  const before = await wallet.chain.rpc('evm_snapshot')
  const proposal = await wallet.bridge('100')
  const departures = async (count) => (await wallet.entries('proposal.departed')).length === count
  await eventually(() => departures(1))
  await wallet.chain.rpc('evm_revert', before)
  await wallet.chain.rpc('anvil_mine', 5)
  await eventually(() => departures(2))
  startRelayer(t, wallet.chains)
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(await wallet.holds('USDT'), parseAmount('900'))
  t.is(await wallet.holds('USDT', wallet.chains[1]), parseAmount('1100'))
  t.is((await wallet.limit('max_per_day')).spent, '100')
})

test('a swap, bridge or deposit that the journal has lost is asked about, once', async (t) => {
  const wallet = await startTrader(t, { chains: ['ethereum', 'arbitrum'] })
  startRelayer(t, wallet.chains)
  const requests = [
    () => wallet.swap('0.1', 'ETH', 'USDT'),
    () => wallet.bridge('30'),
    () => wallet.swap('20', 'USDT', 'XAUT'),
    () => wallet.deposit('20'),
  ]
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  const lost = []
  for (const request of requests) lost.push(await wallet.outcome(await request()))
  await putBack()
  await wallet.unlock()
  const reason = await eventually(async () => (await wallet.status()).frozenReason)
  await wallet.asOwner((owner) => unfreeze(owner, reason))
  await wallet.stop()
  await wallet.unlock()

  for (const [at, request] of requests.entries()) {
    const retry = await request()
    t.ok(isAskedAsLost(retry, lost[at]), retry.action.summary)
    await wallet.approve(retry.id)
    t.is((await wallet.outcome(retry)).status, 'confirmed')
  }
  t.is((await wallet.outcome(await wallet.deposit('20'))).status, 'confirmed')
})
