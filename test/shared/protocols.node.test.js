import { createRequire } from 'node:module'
import { DEFAULT_ASSETS } from '@x402/evm'
import test from 'brittle'
import { usdc } from 'viem/tokens'
import { TESTNET_CHAINS } from '../../shared/config/network.ts'
import { checksummed } from '../../shared/families/evm/address.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'

// The SDK's ES module build does not load on Node.
const require = createRequire(import.meta.url)
const uniswap = require('@uniswap/sdk-core')
const book = require('@aave-dao/aave-address-book')

const FEED_NAMES = { XAUT: 'XAU', POL: 'MATIC' }

for (const name of ['Ethereum', 'Polygon', 'Arbitrum', 'Base', 'Plasma']) {
  const chain = findChain(KNOWN_CHAINS, name)
  const protocols = PROTOCOLS[chain.chainId]

  test(`the pool, tokens and feeds on ${name} are those of Aave's address book`, (t) => {
    const { POOL, ASSETS } = book[`AaveV3${name}`]
    t.is(protocols.aavePool, POOL)
    t.is(protocols.wrappedCoin, ASSETS[`W${chain.coin.symbol}`].UNDERLYING)
    // Where Aave lists two kinds of USDC, "USDCn" is Circle's own and "USDC" the bridged one.
    const listed = { USDT: ASSETS.USDT ?? ASSETS.USDT0, USDC: ASSETS.USDCn ?? ASSETS.USDC }
    for (const { symbol, address } of chain.tokens.filter(({ symbol }) => symbol in listed))
      t.is(address, listed[symbol].UNDERLYING, symbol)
    for (const [symbol, { address }] of Object.entries(protocols.feeds)) {
      t.is(address, book[`Chainlink${name}`][`${FEED_NAMES[symbol] ?? symbol}__USD`], symbol)
    }
    t.is(protocols.sequencerFeed, book[`Chainlink${name}`]?.L2_Sequencer_Uptime_Status_Feed)
  })

  if (!protocols.uniswap) continue
  test(`the factory and router on ${name} are those of Uniswap's SDK`, (t) => {
    t.is(protocols.uniswap.factory, uniswap.V3_CORE_FACTORY_ADDRESSES[chain.chainId])
    t.is(protocols.uniswap.router, uniswap.SWAP_ROUTER_02_ADDRESSES(chain.chainId))
    t.is(protocols.wrappedCoin, uniswap.WETH9[chain.chainId].address)
  })
}

test("Base's quoter is that of Uniswap's SDK", (t) => {
  t.is(PROTOCOLS[8453].uniswap.quoter, uniswap.QUOTER_ADDRESSES[8453])
})

test("USDC's addresses are those of viem and of x402's default assets", (t) => {
  for (const { name, chainId, tokens } of [...KNOWN_CHAINS, ...TESTNET_CHAINS]) {
    const token = tokens.find(({ symbol }) => symbol === 'USDC')
    if (!token) continue
    t.is(token.address, usdc.addresses[chainId], name)
    if (name !== 'sepolia') t.is(token.address, DEFAULT_ASSETS[`eip155:${chainId}`][0].asset, name)
  }
})

test('every address carries a correct checksum', (t) => {
  for (const address of JSON.stringify(PROTOCOLS).match(/0x\w+/g)) t.is(address, checksummed(address))
})
