// Uniswap v3, through QuoterV2 and SwapRouter02.

import { solidityPacked } from 'ethers'
import { PurserError } from '../../../shared/errors.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Use } from '../../families/evm/allowance.ts'
import { addressTopic, askContract, method } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { offeredOn } from '../../families/evm/protocols.ts'
import { isRevert } from '../../families/evm/rpc/node.ts'
import { TRANSFER_TOPIC } from '../../families/evm/rpc/reads.ts'

/** In millionths. */
const FEE_TIERS = [100, 500, 3000, 10_000]
// A swap stops one step inside TickMath's bounds when the pool runs dry, with part of the input unspent.
const DRY_PRICES = [4295128739n + 1n, 1461446703485210103287273052203988822378723970342n - 1n]
/** What the router and the transfers add to the quoter's figure for the pools. */
const ROUTER_GAS = 200_000n

const quoteSingle = method('quoteExactInputSingle((address,address,uint256,uint24,uint160))')
const QUOTE = ['uint256', 'uint160', 'uint32', 'uint256'] as const
const exactInput = method('exactInput((bytes,address,uint256,uint256))')
const unwrap = method('unwrapWETH9(uint256,address)')
const multicall = method('multicall(uint256,bytes[])')
const REFUND_COIN = method('refundETH()')()
const WRAPPED_COIN = method('WETH9()')()

export interface Uniswap {
  evm: Evm
  router: string
  quoter: string
  wrappedCoin: string
}

export interface Route {
  from: Asset
  hops: { fee: number; to: Asset }[]
  /** In base units. */
  out: bigint
  gas: bigint
}

export function uniswapOn(evm: Evm): Uniswap {
  return offeredOn(evm, 'Uniswap v3', ({ uniswap, wrappedCoin }) =>
    uniswap && wrappedCoin ? { evm, ...uniswap, wrappedCoin } : undefined,
  )
}

/** Pools hold the gas coin as its wrapped token. */
export const tokenOf = ({ wrappedCoin }: Uniswap, { address }: Asset): string => address ?? wrappedCoin

/** The gas coin would be lost if it were sent to an address that is not the router. */
export async function checkRouter({ evm, router, wrappedCoin }: Uniswap): Promise<void> {
  const [answer] = await askContract(evm, { name: 'Uniswap router', address: router }, WRAPPED_COIN, [
    'uint256',
  ])
  if (answer === BigInt(wrappedCoin)) return
  const message = `The contract at ${router} on ${evm.chain.name} is not Uniswap's router.`
  throw new PurserError('no_contract', message, "Check the chain's RPC URL in config.json.")
}

/** The route with one more hop, in each fee tier that has a pool deep enough. */
async function extend(uniswap: Uniswap, route: Route, to: Asset): Promise<Route[]> {
  const pair = [route.hops.at(-1)?.to ?? route.from, to].map((asset) => tokenOf(uniswap, asset))
  const quoter = { name: 'Uniswap quoter', address: uniswap.quoter }
  const quotes = FEE_TIERS.map(async (fee): Promise<Route[]> => {
    try {
      const call = quoteSingle([...pair, route.out, fee, 0])
      const [out, priceAfter, , gas] = await askContract(uniswap.evm, quoter, call, QUOTE)
      if (out === 0n || DRY_PRICES.includes(priceAfter)) return []
      return [{ ...route, hops: [...route.hops, { fee, to }], out, gas: route.gas + gas }]
    } catch (error) {
      // The quoter reverts where there is no pool.
      if (isRevert(error)) return []
      throw error
    }
  })
  return (await Promise.all(quotes)).flat()
}

export function bestOf(routes: Route[], worth: (route: Route) => bigint): Route | undefined {
  return routes.toSorted((a, b) => Number(worth(b) - worth(a)))[0]
}

/**
 * Direct routes, and those through USDT, USDC or the gas coin. More into a pool never gives less out, so only
 * the best first hop is carried on, which takes 8 quotes for each go-between and not 16.
 */
export async function findRoutes(uniswap: Uniswap, from: Asset, to: Asset, units: bigint): Promise<Route[]> {
  const { coin, tokens } = uniswap.evm.chain
  const ends = [from, to].map((asset) => tokenOf(uniswap, asset))
  const between = [coin, ...tokens.filter(({ symbol }) => symbol === 'USDT' || symbol === 'USDC')].filter(
    (asset) => !ends.includes(tokenOf(uniswap, asset)),
  )
  const start: Route = { from, hops: [], out: units, gas: 0n }
  const twoHops = between.map(async (asset) => {
    const first = bestOf(await extend(uniswap, start, asset), ({ out }) => out)
    return first ? extend(uniswap, first, to) : []
  })
  return (await Promise.all([extend(uniswap, start, to), ...twoHops])).flat()
}

/** Such as "ETH to USDT (0.05% pool) to XAUT (0.3% pool)". */
export function describeRoute({ from, hops }: Route): string {
  return [from.symbol, ...hops.map(({ fee, to }) => `${to.symbol} (${fee / 10_000}% pool)`)].join(' to ')
}

export interface Order {
  route: Route
  to: Asset
  units: bigint
  leastUnits: bigint
  /** In seconds. */
  deadline: number
}

/** The swap, which always pays out to the wallet. */
export function swapUse(uniswap: Uniswap, { route, to, units, leastUnits, deadline }: Order): Use {
  const { evm, router } = uniswap
  const token = route.from.address
  const path = solidityPacked(
    ['address', ...route.hops.flatMap(() => ['uint24', 'address'])],
    [tokenOf(uniswap, route.from), ...route.hops.flatMap((hop) => [hop.fee, tokenOf(uniswap, hop.to)])],
  )
  // The router takes the wrapped coin itself, and passes it on unwrapped.
  const receiver = to.address ? evm.address : router
  const calls = [
    exactInput([path, receiver, units, leastUnits]),
    ...(to.address ? [] : [unwrap(leastUnits, evm.address)]),
    ...(token ? [] : [REFUND_COIN]),
  ]
  return {
    call: { to: router, data: multicall(deadline, calls), value: token ? 0n : units },
    takes: token === undefined ? undefined : { token, units },
    ampleGas: (route.gas * 3n) / 2n + ROUTER_GAS,
    checks: {
      transfers: token,
      proof: { address: tokenOf(uniswap, to), topics: [TRANSFER_TOPIC, null, addressTopic(receiver)] },
    },
  }
}
