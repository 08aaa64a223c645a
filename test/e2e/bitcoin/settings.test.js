import test from 'brittle'
import { parseConfig, walletSettingsOf } from '../../../shared/config/config.ts'
import { createHome } from '../../support/purser.js'

const resolve = (chains) =>
  walletSettingsOf(parseConfig({ chains })).chains.find(({ name }) => name === 'bitcoin')

test('Electrum is over TLS by default, and plain TCP is only for this machine', (t) => {
  for (const network of ['mainnet', 'testnet'])
    t.ok(resolve({ bitcoin: { network } }).rpc.every((url) => url.startsWith('ssl://')))
  t.not(resolve({}).chainId, resolve({ bitcoin: { network: 'testnet' } }).chainId)
  t.alike(resolve({ bitcoin: { rpc: 'tcp://localhost:50001' } }).rpc, ['tcp://localhost:50001'])
  t.exception(() => resolve({ bitcoin: { rpc: 'tcp://node.invalid:50001' } }), /only on this machine/)
  t.exception(() => resolve({ bitcoin: { rpc: 'https://node.invalid' } }), /takes Electrum servers/)
  t.exception(() => resolve({ bitcoin: { network: 'regtest' } }), /no public server/)
  t.exception(() => resolve({ ethereum: { network: 'testnet' } }), /are Bitcoin's/)
})

test('a sandbox’s wallet cannot be on Bitcoin’s mainnet, even through a local server', async (t) => {
  const config = { chains: { bitcoin: { rpc: ['tcp://127.0.0.1:50001'] } } }
  await t.exception(createHome(t, { config, sandbox: true }), /cannot be on Bitcoin's mainnet/)
})
