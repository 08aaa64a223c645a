import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { startAnvil } from '../../app/sandbox/anvil.ts'
import { configFor, createHome, eventually, policyWith, recipient, rules } from '../support/purser.js'

test('a chain or an asset that is renamed keeps its past', { timeout: 120_000 }, async (t) => {
  const ids = [777777, 777778]
  const nodes = await Promise.all(ids.map((id) => startAnvil(id, ['--disable-min-priority-fee'])))
  for (const node of nodes) t.teardown(node.stop, { order: Number.POSITIVE_INFINITY })
  function draft(chain, symbol) {
    const [first, second] = ids.map((chainId, at) => ({
      rpc: [nodes[at].url],
      chainId,
      gasCoin: symbol,
      confirmations: 1,
      test: true,
    }))
    const policy = policyWith([
      `type: max_per_day, symbol: ${symbol}, amount: 10, chain: ${chain ?? 'other'}`,
      `type: max_per_month, symbol: ${symbol}, amount: 10`,
      `type: max_fee_per_day, symbol: ${symbol}, amount: 1`,
    ])
    return { policy, config: { chains: { ...(chain && { [chain]: first }), other: second } } }
  }
  const wallet = await createHome(t, draft('op', 'ETH'))
  for (const node of nodes) await node.rpc('anvil_setBalance', wallet.address, '0x56bc75e2d63100000')
  await wallet.unlock()

  /** Seals the names, and returns what pays under them. */
  async function rename(chain, symbol) {
    const { config, policy } = draft(chain, symbol)
    writeFileSync(wallet.home.config, JSON.stringify(configFor([], config)))
    await wallet.seal(policy)
    return (amount, to = recipient(0)) => wallet.pay(amount, to, { symbol, chain: chain ?? 'other' })
  }

  await t.test('no limit is refilled, and nothing counts twice', async (t) => {
    for (const [chain, symbol, fits, tooMuch] of [
      ['op', 'ETH', '1', '9.1'],
      ['optimism', 'ETH', '2', '7.1'],
      ['optimism', 'OETH', '3', '4.1'],
      ['op', 'ETH', '2.5', '1.6'],
    ]) {
      const pay = await rename(chain, symbol)
      t.is((await wallet.outcome(await pay(fits))).status, 'confirmed')
      if (symbol === 'OETH') await wallet.kill().then(() => wallet.unlock())
      t.alike(rules(await pay(tooMuch)).sort(), ['max_per_day', 'max_per_month'], `${symbol} on ${chain}`)
    }
  })

  await t.test('a repeat of what was paid or denied is asked about', async (t) => {
    const { id } = await (await rename('op', 'ETH'))('0.5', recipient(9))
    await (await wallet.daemon()).wallet('deny', { id })
    const pay = await rename('optimism', 'OETH')
    t.alike(rules(await pay('1')), ['duplicate_window'])
    t.ok(rules(await pay('0.5', recipient(9))).includes('denied_before'))
  })

  await t.test('what was spent under an old name still counts once its chain is removed', async (t) => {
    const pay = await rename(undefined, 'OETH')
    t.alike(rules(await pay('1.6')), ['max_per_month'])
    t.is((await wallet.outcome(await pay('1.5'))).status, 'confirmed')
  })
})

test('a reorg reopens a payment on its own chain, whose name another now has', {
  timeout: 120_000,
}, async (t) => {
  const ids = [777777, 777778]
  const nodes = await Promise.all(ids.map((id) => startAnvil(id, ['--disable-min-priority-fee'])))
  for (const node of nodes) t.teardown(node.stop, { order: Number.POSITIVE_INFINITY })
  const [first, second] = ids.map((chainId, at) => ({
    rpc: [nodes[at].url],
    chainId,
    gasCoin: 'ETH',
    confirmations: 1,
    test: true,
  }))
  const policy = policyWith(['type: max_per_day, symbol: ETH, amount: 10'])
  const wallet = await createHome(t, { policy, config: { chains: { one: first, two: second } } })
  for (const node of nodes) await node.rpc('anvil_setBalance', wallet.address, '0x56bc75e2d63100000')
  await wallet.unlock()
  const pay = async (amount, chain) =>
    wallet.outcome(await wallet.pay(amount, recipient(0), { symbol: 'ETH', chain }))

  await pay('1', 'two')
  const before = await nodes[0].rpc('evm_snapshot')
  const paid = await pay('2', 'one')
  writeFileSync(wallet.home.config, JSON.stringify(configFor([], { chains: { one: second, two: first } })))
  await wallet.seal(policy)
  await nodes[0].rpc('evm_revert', before)
  async function mineAt(baseFee) {
    await nodes[0].rpc('anvil_setNextBlockBaseFeePerGas', baseFee)
    await nodes[0].rpc('evm_mine')
    return wallet.tool('proposal_status', { id: paid.id })
  }

  // The limits on the new name would not bind a higher fee.
  await eventually(async () => /renamed to two/.test((await mineAt('0x174876e800')).note))
  await eventually(async () => (await mineAt('0x1')).status !== 'submitted', 90_000)
  t.ok(BigInt(await nodes[0].rpc('eth_getBalance', recipient(0), 'latest')) > 0n)
  t.is((await wallet.outcome(paid)).status, 'confirmed')
  t.is((await wallet.limit('max_per_day', 'ETH')).spent, '3')
  t.absent((await wallet.status()).frozen)
})
