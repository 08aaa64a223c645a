import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { findAsset, findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { artifact, deploy } from './contract.js'

/** What feeds and pools start at, in dollars. */
export const PRICES = { USDT: 1, USAT: 1, USDC: 1, XAUT: 4000, ETH: 2500, BTC: 100_000, POL: 0.25, XPL: 0.2 }

export const coinOf = (chain) => findChain(KNOWN_CHAINS, chain.name).coin.symbol

/** The stablecoin that a chain's pools are priced in. */
export const dollarOf = (chain) => (chain.tokens.USDT ? 'USDT' : 'USDC')

/** An asset as contracts know it: the gas coin is its wrapped token. */
export function tokenOf(chain, symbol) {
  const asset = findAsset(findChain(KNOWN_CHAINS, chain.name), symbol)
  return { address: PROTOCOLS[chain.chainId].wrappedCoin, ...asset }
}

/** The base units of an asset that are worth so many dollars at the starting price. */
export const unitsWorth = (dollars, { symbol, decimals }) =>
  BigInt(Math.round((dollars / PRICES[symbol]) * 10 ** decimals))

export async function deployWrappedCoin(chain) {
  const { wrappedCoin } = PROTOCOLS[chain.chainId]
  if ((await chain.rpc('eth_getCode', wrappedCoin, 'latest')) !== '0x') return
  const weth = artifact('@aave/core-v3/artifacts/contracts/dependencies/weth/WETH9.sol/WETH9.json')
  await deploy(chain, weth, [], wrappedCoin)
}
