import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { startMarket } from '../../sandbox/protocols.js'
import { configFor, policyWith, recipient, rules, startWallet } from '../../support/purser.js'

test('USDC on Base', { timeout: 240_000 }, async (t) => {
  const chain = await startMarket(t, 'base', { protocols: ['feeds', 'uniswap', 'aave'] })
  const wallet = await startWallet(t, {
    chains: [chain],
    funds: { USDC: '100', ETH: '1' },
    policy: policyWith(['type: max_per_day, symbol: USD, amount: 100']),
    config: { presets: 1, chains: { base: { chainId: 8453, tokens: chain.tokens } } },
  })
  const usdc = { symbol: 'USDC', chain: 'base' }

  await t.test(
    'added by hand to an older home, it does not become spendable under a dollar limit',
    async (t) => {
      t.alike(rules(await wallet.pay('1', recipient(0), usdc)), ['max_per_day'])
    },
  )

  await t.test('with the newer presets it has a price, and is paid, swapped and lent', async (t) => {
    writeFileSync(wallet.home.config, JSON.stringify(configFor([chain], { presets: 2 })))
    await wallet.seal()
    const paid = await wallet.outcome(await wallet.pay('1', recipient(0), usdc))
    t.alike([paid.status, paid.action.usd], ['confirmed', '1'])
    const grounds = { ...usdc, amount: '25', reason: 'A test', confidence: 1 }
    for (const [tool, args] of [
      ['propose_swap', { toSymbol: 'ETH' }],
      ['propose_yield', { protocol: 'aave', action: 'deposit' }],
    ])
      t.is((await wallet.outcome(await wallet.tool(tool, { ...grounds, ...args }))).status, 'confirmed', tool)
    t.is(await chain.balanceOf(wallet.address, 'USDC'), '49')
  })
})
