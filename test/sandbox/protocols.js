import { existsSync, readFileSync } from 'node:fs'
import { gunzipSync, gzipSync } from 'node:zlib'
import { getBytes } from 'ethers'
import { built } from '../../app/home/install.ts'
import { OPERATOR } from '../../app/sandbox/operator.ts'
import { cacheFile, writeCache } from '../../scripts/solidity.js'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { startChain } from '../support/chain.js'
import { deployAave } from './aave.js'
import { deployBridge } from './bridge.js'
import { deployFeeds, setFeedPrice } from './feeds.js'
import { deployUniswap, setPoolPrice } from './uniswap.js'

const DEPLOYERS = { feeds: deployFeeds, uniswap: deployUniswap, aave: deployAave, bridge: deployBridge }

const SOURCES = [
  ...['protocols', 'assets', 'contract', ...Object.keys(DEPLOYERS)].map((name) => `${name}.js`),
  ...['PriceFeed', 'MarketMaker', 'Bridges'].map((name) => `contracts/${name}.sol`),
].map((path) => new URL(path, import.meta.url))

/** Deploys on a chain of its own and keeps the accounts alone: the blocks would set a later chain's clock back. */
async function deployedState(name, protocols) {
  const scratch = await startChain(undefined, name)
  try {
    // Far ahead, so that these contracts' addresses differ from any that the operator makes elsewhere.
    await scratch.rpc('anvil_setNonce', OPERATOR, '0x100000')
    for (const protocol of protocols) await DEPLOYERS[protocol](scratch)
    const { accounts } = JSON.parse(gunzipSync(getBytes(await scratch.rpc('anvil_dumpState'))))
    const contracts = Object.entries(accounts).filter(([, { code }]) => code !== '0x')
    const state = { block: null, best_block_number: null, accounts: Object.fromEntries(contracts) }
    return `0x${gzipSync(JSON.stringify(state)).toString('hex')}`
  } finally {
    await scratch.stop()
  }
}

/** Adds protocols to a local chain, at their mainnet addresses. Call it once, before funding anyone. */
export async function addProtocols(chain, protocols = Object.keys(DEPLOYERS)) {
  const sources = [...SOURCES, built('contracts.json')].map((path) => readFileSync(path, 'utf8'))
  const file = cacheFile(chain.name, [protocols, chain.tokens, PROTOCOLS, sources])
  if (!existsSync(file)) writeCache(file, await deployedState(chain.name, protocols))
  await chain.rpc('anvil_loadState', JSON.parse(readFileSync(file, 'utf8')))
  await chain.rpc('evm_mine')
}

/** `startChain`, with `protocols`: by default all of feeds, uniswap, aave and bridge that the chain has. */
export async function startMarket(t, name, { protocols, anvilArgs } = {}) {
  const chain = await startChain(t, name, { anvilArgs })
  await addProtocols(chain, protocols)
  return chain
}

/** Moves an asset's feeds and pools together, as a real market would. */
export async function setPrice(chains, symbol, dollars) {
  for (const chain of [chains].flat()) {
    await setFeedPrice(chain, symbol, dollars)
    await setPoolPrice(chain, symbol, dollars)
  }
}
