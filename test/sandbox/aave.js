import { encodeBytes32String, ZeroAddress } from 'ethers'
import { OPERATOR, toQuantity } from '../../app/sandbox/operator.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { coinOf, deployWrappedCoin, PRICES, tokenOf, unitsWorth } from './assets.js'
import { artifact, deploy, tokenAt } from './contract.js'

const SUPPLIED_DOLLARS = 100_000_000
const VARIABLE_RATE = 2

// The percentage of each reserve that is lent out, which sets its rate. The gas coin is also a reserve.
const BORROWED = { USDT: 80n, USDC: 80n, XAUT: 10n }
const BORROWED_COIN = 40n

const ray = (percent) => BigInt(percent) * 10n ** 25n
const aave = (path) =>
  artifact(`@aave/core-v3/artifacts/contracts/${path}.sol/${path.split('/').at(-1)}.json`)

export const poolArtifact = () => aave('protocol/pool/Pool')

/** Deploys a contract after the libraries that its code refers to. */
async function deployLinked(chain, { abi, bytecode, linkReferences }, args, at) {
  let linked = bytecode
  for (const [file, libraries] of Object.entries(linkReferences)) {
    const { address } = await deployLinked(chain, aave(file.replace(/^contracts\/|\.sol$/g, '')))
    for (const { start } of Object.values(libraries).flat()) {
      linked = linked.slice(0, 2 + start * 2) + address.slice(2) + linked.slice(2 + start * 2 + 40)
    }
  }
  return deploy(chain, { abi, bytecode: linked }, args, at)
}

async function deployMarket(chain, at) {
  const provider = await deploy(chain, aave('protocol/configuration/PoolAddressesProvider'), [
    'Sandbox',
    OPERATOR,
  ])
  await provider.send('setACLAdmin', OPERATOR)
  const roles = await deploy(chain, aave('protocol/configuration/ACLManager'), [provider.address])
  await roles.send('addPoolAdmin', OPERATOR)
  const oracle = await deploy(chain, aave('mocks/oracle/PriceOracle'))
  const pool = await deployLinked(chain, poolArtifact(), [provider.address], at)
  const configurator = await deployLinked(chain, aave('protocol/pool/PoolConfigurator'))
  const parts = { ACL_MANAGER: roles, PRICE_ORACLE: oracle, POOL: pool, POOL_CONFIGURATOR: configurator }
  for (const [id, { address }] of Object.entries(parts)) {
    await provider.send('setAddress', encodeBytes32String(id), address)
  }
  for (const contract of [pool, configurator]) await contract.send('initialize', provider.address)
  return { provider, oracle, pool, configurator }
}

async function listReserves(chain, { provider, oracle, pool, configurator }, assets) {
  // The rate climbs to 6% at 90% use, and steeply beyond. The zeros are for stable-rate loans.
  const curve = [provider.address, ray(90), 0, ray(6), ray(60), 0, 0, 0, 0, 0]
  const strategy = await deploy(chain, aave('protocol/pool/DefaultReserveInterestRateStrategy'), curve)
  const token = async (name) =>
    (await deploy(chain, aave(`protocol/tokenization/${name}`), [pool.address])).address
  const common = {
    aTokenImpl: await token('AToken'),
    stableDebtTokenImpl: await token('StableDebtToken'),
    variableDebtTokenImpl: await token('VariableDebtToken'),
    interestRateStrategyAddress: strategy.address,
    treasury: OPERATOR,
    incentivesController: ZeroAddress,
    params: '0x',
  }
  for (const { symbol, address, decimals } of assets) {
    const names = ['aToken', 'variableDebtToken', 'stableDebtToken'].flatMap((kind) =>
      ['Name', 'Symbol'].map((field) => [kind + field, kind.replace('Token', symbol)]),
    )
    const reserve = { underlyingAsset: address, underlyingAssetDecimals: decimals }
    await configurator.send('initReserves', [{ ...common, ...reserve, ...Object.fromEntries(names) }])
    await configurator.send('configureReserveAsCollateral', address, 7500, 8000, 10500)
    await configurator.send('setReserveBorrowing', address, true)
    await oracle.send('setAssetPrice', address, Math.round(PRICES[symbol] * 1e8))
  }
}

/** Aave v3 with a borrower, so that deposits earn. As on mainnet, it takes XAUT on Ethereum only. */
export async function deployAave(chain) {
  const { aavePool, wrappedCoin } = PROTOCOLS[chain.chainId]
  if (!aavePool) return
  await deployWrappedCoin(chain)
  const dollars = ['USDT', 'USDC'].filter((symbol) => chain.tokens[symbol])
  const symbols = [...dollars, coinOf(chain), ...(chain.name === 'ethereum' ? ['XAUT'] : [])]
  const assets = symbols.map((symbol) => tokenOf(chain, symbol))
  const market = await deployMarket(chain, aavePool)
  await listReserves(chain, market, assets)

  for (const asset of assets) {
    const units = unitsWorth(SUPPLIED_DOLLARS, asset)
    const token = tokenAt(chain, asset.address)
    if (asset.address === wrappedCoin) await token.sendWith({ value: toQuantity(units) }, 'deposit')
    else await token.send('mint', OPERATOR, units)
    await token.send('approve', aavePool, units)
    await market.pool.send('supply', asset.address, units, OPERATOR, 0)
  }
  for (const asset of assets) {
    const units = (unitsWorth(SUPPLIED_DOLLARS, asset) * (BORROWED[asset.symbol] ?? BORROWED_COIN)) / 100n
    await market.pool.send('borrow', asset.address, units, VARIABLE_RATE, 0, OPERATOR)
  }
}
