import { createRequire } from 'node:module'
import test from 'brittle'
import { checksummed } from '../../shared/families/evm/address.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'

// The SDK's ES module build does not load on Node.
const require = createRequire(import.meta.url)
const uniswap = require('@uniswap/sdk-core')
const book = require('@aave-dao/aave-address-book')

const FEED_NAMES = { XAUT: 'XAU', POL: 'MATIC' }

for (const name of ['Ethereum', 'Polygon', 'Arbitrum', 'Plasma']) {
  const chain = findChain(KNOWN_CHAINS, name)
  const protocols = PROTOCOLS[chain.chainId]

  test(`the pool, tokens and feeds on ${name} are those of Aave's address book`, (t) => {
    const { POOL, ASSETS } = book[`AaveV3${name}`]
    t.is(protocols.aavePool, POOL)
    t.is(protocols.wrappedCoin, ASSETS[`W${chain.coin.symbol}`].UNDERLYING)
    t.is(chain.tokens[0].address, (ASSETS.USDT ?? ASSETS.USDT0).UNDERLYING)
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

test('every address carries a correct checksum', (t) => {
  for (const address of JSON.stringify(PROTOCOLS).match(/0x\w+/g)) t.is(address, checksummed(address))
})
