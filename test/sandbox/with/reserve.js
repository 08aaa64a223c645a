import { deploySafe } from '../safe.js'

const [CHAIN, SYMBOL] = ['plasma', 'USDT']
const DAILY_UNITS = 500_000_000n

/** A Safe on Plasma with 100,000 USDT, of which the first wallet may draw 500 a day. */
export default async function reserve({ chains }) {
  const chain = chains.find(({ name }) => name === CHAIN)
  const safe = await deploySafe(chain)
  await chain.fund(safe.address, { [SYMBOL]: '100000' })
  return {
    configure({ config }, index) {
      if (index === 0) config.chains[CHAIN].reserve = safe.address
    },
    async walletReady({ address }, index) {
      if (index === 0) await safe.allow(address, chain.tokens[SYMBOL], DAILY_UNITS)
    },
    describe(description) {
      description.reserve = { chain: CHAIN, safe: safe.address, symbol: SYMBOL }
    },
  }
}
