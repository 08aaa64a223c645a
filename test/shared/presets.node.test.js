import test from 'brittle'
import { parseConfig, walletSettingsOf } from '../../shared/config/config.ts'

const USDC = { address: '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913', decimals: 6 }
const BY_HAND = { rpc: ['https://base-node.example'], chainId: 8453, tokens: { USDC } }

const withUsdc = (config, usual) =>
  walletSettingsOf(parseConfig(config), usual)
    .chains.filter(({ tokens }) => tokens.some(({ symbol }) => symbol === 'USDC'))
    .map(({ name }) => name)

test('a new home has USDC on four chains, and an older one only where its owner asks', (t) => {
  t.alike(withUsdc({}), ['ethereum', 'polygon', 'arbitrum', 'base'])
  t.alike(withUsdc({}, 1), [])
  t.alike(withUsdc({ network: 'testnet' }, 1), [])
  t.alike(withUsdc({ chains: { Base: {} } }, 1), ['base'])
  t.alike(withUsdc({ presets: 2 }, 1), withUsdc({}))
})

test('Base that was added by hand stays as it was, under any name', (t) => {
  for (const name of ['base', 'base-mainnet']) {
    const { chains } = walletSettingsOf(parseConfig({ chains: { [name]: BY_HAND } }), 1)
    const { rpc, confirmations, tokens, ...last } = chains.at(-1)
    t.alike([last.name, rpc, confirmations, tokens], [name, BY_HAND.rpc, 12, [{ symbol: 'USDC', ...USDC }]])
  }
  t.alike(withUsdc({ chains: { base: BY_HAND } }), withUsdc({}))
})
