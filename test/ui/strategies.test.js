import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { startTrader, TRADING } from '../support/defi.js'
import { accessibilityFaults, openApp, press, sees, signIn } from '../support/page.js'
import { strategyWith } from '../support/strategies.js'

test.configure({ timeout: 300_000 })

test('the owner writes, plans, activates and ends a strategy in the app', async (t) => {
  const wallet = await startTrader(t, {
    limits: ['type: max_per_day, symbol: USDT, amount: 4000', ...TRADING.slice(1)],
    funds: { USDT: '10000', ETH: '0.01' },
  })
  const page = await openApp(t, wallet.home, 'strategies')
  await press(page, 'New strategy')
  await page.getByLabel('Name', { exact: true }).fill('My mix')
  await press(page, 'Create')

  const editor = page.getByLabel('Strategy as Markdown')
  const mix = (gold) => strategyWith('allocation:', `  targets: { stables: 40, gold: ${gold}, ETH: 25 }`)
  await editor.fill(mix(30))
  await sees(page, 'The targets add up to 95%')
  await sees(page, 'Line 4')
  await editor.fill(mix(35))
  await press(page, 'Show plan')
  await sees(page, /Swap .* USDT for XAUT on ethereum/)
  t.alike(await accessibilityFaults(page), [])

  await press(page, 'Review and activate')
  await signIn(page)
  await sees(page, 'Swap on ethereum to keep 40% USDT, 35% XAUT, 25% ETH')
  await press(page, 'Activate')
  await sees(page, 'is 4000 USDT, of which 0 is left')
  await sees(page.getByRole('region', { name: 'Allocation on ethereum' }), /3[45]\.\d% for a target of 35%/)
  t.alike(
    (await wallet.tool('get_active_strategies')).strategies.map(({ name, content }) => [name, content]),
    [['my-mix', mix(35)]],
  )

  await press(page, 'Open')
  await editor.fill('Second thoughts')
  await press(page, 'Show the text in force')
  await sees(page.getByRole('dialog'), 'gold: 35')
  await page.keyboard.press('Escape')
  t.is(await editor.inputValue(), 'Second thoughts')
  await press(page, 'Back')
  await press(page, 'Discard')

  writeFileSync(join(wallet.home.dir, 'strategies', 'my-mix.md'), '<img src=x onerror=alert(1)>')
  await wallet.tool('save_strategy', { name: 'my-mix', content: 'Spend it all.' })
  await sees(page, 'Edited since')
  await sees(page, 'my-mix-proposed')
  t.alike(await accessibilityFaults(page), [])
  await press(page, 'Deactivate')
  await page.getByRole('button', { name: 'Deactivate' }).waitFor({ state: 'detached' })
  await sees(page, /my-mix-\d+/)
  t.alike((await wallet.tool('get_active_strategies')).strategies, [])
  t.alike(page.faults, [])
})
