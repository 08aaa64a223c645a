import test from 'brittle'
import { readConfig } from '../../app/home/drafts.ts'
import { accessibilityFaults, openApp, press, sees, signIn } from '../support/page.js'
import { eventually } from '../support/purser.js'
import { startGaslessChain, startGaslessWallet } from './support.js'

test('in the app, the owner turns token fees on in one step, and undoes the delegation', {
  timeout: 300_000,
}, async (t) => {
  const { chain, bundler } = await startGaslessChain(t)
  const wallet = await startGaslessWallet(t, { chain })
  const page = await openApp(t, wallet.home, 'settings')
  await press(page.getByRole('region', { name: 'Fees in a stablecoin' }), 'Turn on')
  await page.getByLabel('Bundler and paymaster').fill(bundler.url)
  await press(page, 'Turn it on')
  await signIn(page)
  await sees(page, 'When ETH is lacking, fees are paid in USDC')
  t.is((await wallet.paid('1')).status, 'confirmed')
  t.is((await wallet.limit('max_fee_per_day', 'USDC')).amount, '5')

  await sees(page, 'The address is delegated.')
  t.alike(await accessibilityFaults(page), [])
  await chain.fund(wallet.address, { ETH: '1' })
  await press(page, 'Undo delegation')
  await press(page, 'Undo it')
  await eventually(async () => !(await wallet.isDelegated()))
  await sees(page, 'Fees are paid only in ETH.')
  t.alike([readConfig(wallet.home.config).chains.base.gasless, page.faults], [undefined, []])
})
