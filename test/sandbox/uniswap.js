import { ZeroAddress } from 'ethers'
import { toQuantity } from '../../app/sandbox/operator.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { deployWrappedCoin, dollarOf, PRICES, tokenOf, unitsWorth } from './assets.js'
import { artifact, contractAt, deploy, ownArtifact } from './contract.js'

const MARKET_MAKER = '0x000000000000000000000000000000000000feed'

// [asset, fee tier, dollars on each side]. Every pool is against one stablecoin, so other pairs take two hops.
// The cheapest tier of a gas coin is thin: the best tier depends on the size of the swap.
const poolsOfCoin = (coin) => [
  [coin, 100, 50_000],
  [coin, 500, 200_000_000],
  [coin, 3000, 50_000_000],
]
const USDC = ['USDC', 100, 200_000_000]
const POOLS = {
  ethereum: [
    ...poolsOfCoin('ETH'),
    ['XAUT', 500, 100_000_000],
    ['XAUT', 3000, 20_000_000],
    ['USAT', 100, 200_000_000],
    USDC,
  ],
  polygon: [...poolsOfCoin('POL'), ['XAUT', 3000, 20_000_000], USDC],
  arbitrum: [...poolsOfCoin('ETH'), ['XAUT', 3000, 20_000_000], USDC],
  base: poolsOfCoin('ETH'),
}

const core = (name) => artifact(`@uniswap/v3-core/artifacts/contracts/${name}.sol/${name}.json`)
const periphery = (path) => artifact(`@uniswap/swap-router-contracts/artifacts/contracts/${path}.json`)

export const routerArtifact = () => periphery('SwapRouter02.sol/SwapRouter02')
export const quoterArtifact = () => periphery('lens/QuoterV2.sol/QuoterV2')

/** A pool's price: the root of token1's base units for one of token0's, times 2^96. */
function sqrtPriceOf(asset, dollar, price) {
  const dollarPerUnit = price * 10 ** (dollar.decimals - asset.decimals)
  const assetIsFirst = BigInt(asset.address) < BigInt(dollar.address)
  return BigInt(Math.sqrt(assetIsFirst ? dollarPerUnit : 1 / dollarPerUnit) * 2 ** 96)
}

export async function deployUniswap(chain) {
  const { uniswap, wrappedCoin } = PROTOCOLS[chain.chainId]
  if (!uniswap) return
  await deployWrappedCoin(chain)
  const factory = await deploy(chain, core('UniswapV3Factory'), [], uniswap.factory)
  await factory.send('enableFeeAmount', 100, 1)
  await deploy(
    chain,
    routerArtifact(),
    [ZeroAddress, factory.address, ZeroAddress, wrappedCoin],
    uniswap.router,
  )
  await deploy(chain, quoterArtifact(), [factory.address, wrappedCoin], uniswap.quoter)
  const maker = await deploy(chain, ownArtifact('MarketMaker'), [wrappedCoin], MARKET_MAKER)
  await chain.rpc('anvil_setBalance', maker.address, toQuantity(10n ** 32n))

  const dollar = tokenOf(chain, dollarOf(chain))
  const poolAbi = core('UniswapV3Pool').abi
  for (const [symbol, fee, dollars] of POOLS[chain.name]) {
    const asset = tokenOf(chain, symbol)
    await factory.send('createPool', asset.address, dollar.address, fee)
    const pool = contractAt(chain, await factory.read('getPool', asset.address, dollar.address, fee), poolAbi)
    await pool.send('initialize', sqrtPriceOf(asset, dollar, PRICES[symbol]))
    const liquidity = Math.sqrt(Number(unitsWorth(dollars, asset) * unitsWorth(dollars, dollar)))
    await maker.send('fill', pool.address, BigInt(Math.round(liquidity)))
  }
}

/** Trades every pool of an asset to a price in dollars. The feed stays where it is, as beside a rigged pool. */
export async function setPoolPrice(chain, symbol, price) {
  for (const [, fee] of (POOLS[chain.name] ?? []).filter(([pooled]) => pooled === symbol)) {
    const [asset, dollar] = [tokenOf(chain, symbol), tokenOf(chain, dollarOf(chain))]
    const factory = contractAt(chain, PROTOCOLS[chain.chainId].uniswap.factory, core('UniswapV3Factory').abi)
    const pool = await factory.read('getPool', asset.address, dollar.address, fee)
    const maker = contractAt(chain, MARKET_MAKER, ownArtifact('MarketMaker').abi)
    await maker.send('moveTo', pool, sqrtPriceOf(asset, dollar, price))
  }
}
