import { keccak256, toBeHex, zeroPadValue } from 'ethers'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { tokenAt } from '../sandbox/contract.js'
import { startMarket } from '../sandbox/protocols.js'
import { policyWith, ROOMY, startWallet } from './purser.js'

export const TRADING = [
  ...ROOMY,
  'type: max_per_day, symbol: XAUT, amount: 1',
  'type: max_fee_per_day, symbol: ETH, amount: 1',
  // These tests do the same again on purpose.
  'type: duplicate_window, seconds: 0',
]

export const { uniswap, aavePool, bridge } = PROTOCOLS[1]

/** A wallet with 1,000 USDT and 1 ETH on chains that have every protocol. `chains` are those chains, or their names. */
export async function startTrader(t, { chains = ['ethereum'], limits = TRADING, rest, ...options } = {}) {
  chains = await Promise.all(
    chains.map((chain) => (typeof chain === 'string' ? startMarket(t, chain) : chain)),
  )
  const wallet = await startWallet(t, { chains, policy: policyWith(limits, { rest }), ...options })
  const { chain, address } = wallet
  let count = 0
  const propose = (tool, args) => wallet.tool(tool, { reason: `Test ${count++}`, confidence: 0.9, ...args })
  const usdt = tokenAt(chain, chain.tokens.USDT)
  const lend = (action) => (amount, more) =>
    propose('propose_yield', { action, amount, symbol: 'USDT', chain: chain.name, protocol: 'aave', ...more })
  return {
    ...wallet,
    chains,
    swap: (amount, symbol, toSymbol, more) =>
      propose('propose_swap', { amount, symbol, toSymbol, chain: chain.name, ...more }),
    bridge: (amount, more) =>
      propose('propose_bridge', {
        amount,
        symbol: 'USDT',
        fromChain: 'ethereum',
        toChain: 'arbitrum',
        ...more,
      }),
    deposit: lend('deposit'),
    withdraw: lend('withdraw'),
    simulate: (args) => wallet.tool('simulate_proposal', { symbol: 'USDT', chain: chain.name, ...args }),
    /** As the chain has it, with 18 decimals. */
    holds: async (symbol, on = chain) => parseAmount(await on.balanceOf(address, symbol)),
    allowance: (spender) => usdt.read('allowance', address, spender),
    /** The journal's entries of one type, oldest first. */
    entries: async (type) =>
      (await wallet.tool('audit_log', { limit: 200 })).entries
        .filter((entry) => entry.type === type)
        .reverse(),
  }
}

export const rulesOf = ({ violations }) => violations.map(({ rule }) => rule)

/** Writes the test token's `allowance[owner][spender]`, which is in slot 1, so that no nonce is used. */
export function setAllowance({ chain, address }, spender, units) {
  const slot = [address, spender].reduce(
    (parent, key) => keccak256(zeroPadValue(key, 32) + parent.slice(2)),
    toBeHex(1, 32),
  )
  return chain.rpc('anvil_setStorageAt', chain.tokens.USDT, slot, toBeHex(units, 32))
}
