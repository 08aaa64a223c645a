import { Interface } from 'ethers'
import { OPERATOR, transact } from '../../app/sandbox/operator.ts'
import { DELEGATED_CODE, ENTRY_POINT } from '../../shared/families/evm/gasless.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { artifact, tokenAt } from '../sandbox/contract.js'
import { startBundler } from '../sandbox/gasless/bundler.js'
import { packed } from '../sandbox/gasless/paymaster.js'
import { startMarket } from '../sandbox/protocols.js'
import { policyWith, recipient, startWallet } from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'

const LIMITS = ['USDC', 'USDT'].flatMap((symbol) => [
  `type: max_per_day, symbol: ${symbol}, amount: 1000`,
  `type: max_unvouched_per_day, symbol: ${symbol}, amount: 5`,
])

/** A chain with its protocols, and the real bundler behind a proxy that a test can make misbehave. */
export async function startGaslessChain(t, name = 'base', protocols = ['feeds']) {
  const chain = await startMarket(t, name, { protocols })
  const real = await startBundler(chain)
  t.teardown(real.stop)
  return { chain, real, bundler: await startProxy(t, real) }
}

/** A wallet with 100 USDC and no gas coin. Without `bundler`, fees in a token are off. */
export async function startGaslessWallet(t, { chain, bundler, real }, { config, ...options } = {}) {
  const wallet = await startWallet(t, {
    chains: [chain],
    funds: { USDC: '100' },
    policy: policyWith(LIMITS),
    config: { chains: { [chain.name]: { gasless: bundler?.url } }, ...config },
    ...options,
  })
  const { address } = wallet
  let count = 0
  const usdc = { symbol: 'USDC', chain: chain.name }
  const pay = (amount, more) =>
    wallet.pay(amount, recipient(0), { ...usdc, reason: `Bill ${count++}`, ...more })
  return {
    ...wallet,
    pay,
    paid: async (amount, more) => wallet.outcome(await pay(amount, more)),
    propose: (tool, args) => wallet.tool(tool, { ...usdc, reason: 'A test', confidence: 0.9, ...args }),
    now: ({ id }) => wallet.tool('proposal_status', { id }),
    holds: async (symbol = 'USDC') => parseAmount(await chain.balanceOf(address, symbol)),
    isDelegated: async () => (await chain.rpc('eth_getCode', address, 'latest')) === DELEGATED_CODE,
    allowance: async () =>
      (await tokenAt(chain, chain.tokens.USDC).read('allowance', address, real.paymaster.address)) *
      10n ** 12n,
  }
}

export const isSending = ({ method }) => method === 'eth_sendUserOperation'

/** The signed operations that a bundler's proxy has been handed. */
export const sentTo = (bundler) =>
  bundler.requests
    .flat()
    .filter(isSending)
    .map(({ params }) => params[0])

/** An interception that takes each operation, says nothing useful, and passes none on. */
export const swallowing = (calls, forward) => (calls.some(isSending) ? 503 : forward(calls))

const entryPoint = new Interface(artifact('@account-abstraction/contracts/artifacts/EntryPoint.json').abi)

/** The transaction that carries a signed operation. */
export const bundleOf = (operation) => ({
  to: ENTRY_POINT,
  data: entryPoint.encodeFunctionData('handleOps', [[packed(operation)], OPERATOR]),
  authorizationList: operation.eip7702Auth && [operation.eip7702Auth],
})

/** Puts a signed operation on the chain without simulating it, as whoever holds one can. */
export const handleOps = (chain, operation) => transact(chain, bundleOf(operation))
