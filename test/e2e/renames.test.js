import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { startAnvil } from '../../app/sandbox/anvil.ts'
import { configFor, createHome, policyWith, recipient, rules } from '../support/purser.js'

test('renaming a chain or an asset refills no limit', { timeout: 120_000 }, async (t) => {
  const node = await startAnvil(777777, ['--disable-min-priority-fee'])
  t.teardown(node.stop, { order: Number.POSITIVE_INFINITY })
  const config = (chain, gasCoin) => ({
    chains: { [chain]: { rpc: [node.url], chainId: 777777, gasCoin, confirmations: 1, test: true } },
  })
  const policy = (chain, symbol) =>
    policyWith([
      `type: max_per_day, symbol: ${symbol}, amount: 10, chain: ${chain}`,
      `type: max_per_month, symbol: ${symbol}, amount: 10`,
      `type: max_fee_per_day, symbol: ${symbol}, amount: 1`,
    ])
  const wallet = await createHome(t, { config: config('op', 'ETH'), policy: policy('op', 'ETH') })
  await node.rpc('anvil_setBalance', wallet.address, '0x56bc75e2d63100000')
  await wallet.unlock()

  const steps = [
    ['op', 'ETH', '1', '9.1'],
    ['optimism', 'ETH', '2', '7.1'],
    ['optimism', 'OETH', '3', '4.1'],
    ['op', 'ETH', '4', '0.1'],
  ]
  for (const [chain, symbol, fits, tooMuch] of steps) {
    writeFileSync(wallet.home.config, JSON.stringify(configFor([], config(chain, symbol))))
    await wallet.seal(policy(chain, symbol))
    const pay = (amount) => wallet.pay(amount, recipient(0), { symbol, chain })
    t.is((await wallet.outcome(await pay(fits))).status, 'confirmed', 'nothing counts twice')
    if (fits === '3') await wallet.kill().then(() => wallet.unlock())
    t.alike(rules(await pay(tooMuch)).sort(), ['max_per_day', 'max_per_month'], `${symbol} on ${chain}`)
  }
})
