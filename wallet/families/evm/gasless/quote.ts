// Prices an operation with the bundler, and holds its figures against the chain's.
import { PurserError } from '../../../../shared/errors.ts'
import { DELEGATE } from '../../../../shared/families/evm/gasless.ts'
import { formatAmount, fromBaseUnits, larger, ONE } from '../../../../shared/money/amount.ts'
import type { Asset } from '../../../../shared/money/assets.ts'
import type { Money } from '../../../../shared/money/proposal.ts'
import { freshPrice } from '../../../core/prices.ts'
import type { SignedOperation } from '../../../keys/evm.ts'
import { callDataOf, type UnsignedOperation } from '../../../keys/operation.ts'
import type { Evm } from '../evm.ts'
import { type Market, type Rates, readRates } from '../fees.ts'
import { type L1Fee, readL1Fee } from '../l1-fee.ts'
import { quantity } from '../rpc/reads.ts'
import type { Step } from '../work.ts'
import type { Bundler, Offer, WireOperation } from './bundler.ts'

/** What the EntryPoint, the delegation, the allowance and the paymaster add to an action's own gas. */
const OVERHEAD_GAS = 350_000n
/** The same in bytes of calldata, for a chain that charges for those. */
const OVERHEAD_DATA = '00'.repeat(1200)
/** A quote is refused above this many times the chain's own price, and two cents. */
const WORST_MARKUP = 4n
/** A paymaster's price of the gas coin is refused above this share of Chainlink's. */
const WORST_RATE_PERCENT = 150n
/** A storage slot may be empty by the time that the operation runs. */
const SLOT_GAS = 22_000n

/** Well-formed and of full length, so that an estimate covers a real signature. No key made it. */
const STAND_IN = { r: `0x${'f'.repeat(31)}${'0'.repeat(33)}`, s: `0x7${'a'.repeat(63)}`, yParity: 1 }
const UNSIGNED = { signature: `${STAND_IN.r}${STAND_IN.s.slice(2)}1c`, delegation: STAND_IN }

export function wireOf(
  sender: string,
  operation: UnsignedOperation,
  { signature, delegation }: Omit<SignedOperation, 'hash'> = UNSIGNED,
): WireOperation {
  const { chainId, nonce, allowance, gas, paymasterData, delegationNonce = 0 } = operation
  const delegating = operation.delegationNonce !== undefined &&
    delegation && {
      factory: '0x7702',
      factoryData: '0x',
      eip7702Auth: {
        ...delegation,
        address: DELEGATE,
        chainId: quantity(chainId),
        nonce: quantity(delegationNonce),
        yParity: quantity(delegation.yParity),
      },
    }
  return {
    sender,
    nonce: quantity(nonce),
    callData: callDataOf(operation),
    ...Object.fromEntries(Object.entries(gas).map(([name, value]) => [name, quantity(value)])),
    paymaster: allowance.paymaster,
    paymasterData,
    signature,
    ...delegating,
  }
}

/** What the chain itself says of prices. */
export interface Prices {
  market: Market
  l1Fee: L1Fee
  /** Of the gas coin, in dollars. */
  coin?: bigint
}

export async function readPrices(evm: Evm): Promise<Prices> {
  const { wallet, chain } = evm
  const [market, l1Fee, coin] = await Promise.all([
    readRates(evm),
    readL1Fee(evm),
    freshPrice(wallet, chain.name, chain.coin.symbol),
  ])
  return { market, l1Fee, coin }
}

export const feeIn = (token: Asset, units: bigint): Money => ({
  symbol: token.symbol,
  amount: formatAmount(fromBaseUnits(units, token)),
})

/** The bundler's own tip if it names one, with room for the base fee to double. */
export function ratesFor({ gasPrice }: Offer, { market }: Prices): Rates {
  const tip = gasPrice?.maxPriorityFeePerGas ?? market.tip
  return { tip, maxFeePerGas: larger(gasPrice?.maxFeePerGas ?? 0n, 2n * market.baseFee + tip) }
}

/** About the most that these steps should cost as an operation, in wei. */
export function usualCost(steps: readonly Step[], maxFeePerGas: bigint, { l1Fee }: Prices): bigint {
  const gas = steps.reduce((sum, step) => sum + BigInt(step.gas), OVERHEAD_GAS)
  return gas * maxFeePerGas + l1Fee(steps.map(({ data }) => data).join('') + OVERHEAD_DATA)
}

export interface Order extends Pick<UnsignedOperation, 'nonce' | 'delegationNonce'> {
  steps: readonly Step[]
  token: Required<Asset>
  offer: Offer
  rates: Rates
}

const overcharge = ({ chain }: Evm, { host }: Bundler, what: string): PurserError =>
  new PurserError(
    'bundler_overcharges',
    `The bundler of ${chain.name} (${host}) ${what}.`,
    `The owner can choose another with \`purser gasless on ${chain.name} --url URL\`.`,
  )

/** The highest fee that is not an overcharge, in the token's base units. A token counts as a dollar. */
function fairLimit(evm: Evm, bundler: Bundler, { steps, token, offer }: Order, prices: Prices): bigint {
  const dollar = 10n ** BigInt(token.decimals)
  const rate = prices.coin === undefined ? offer.exchangeRate : (prices.coin * dollar) / ONE
  if (offer.exchangeRate * 100n > rate * WORST_RATE_PERCENT) {
    const [asked, fair] = [offer.exchangeRate, rate].map((units) => feeIn(token, units).amount)
    const what = `asks ${asked} ${token.symbol} for one ${evm.chain.coin.symbol}, and Chainlink's price is ${fair}`
    throw overcharge(evm, bundler, what)
  }
  return (WORST_MARKUP * usualCost(steps, prices.market.maxFeePerGas, prices) * rate) / ONE + dollar / 50n
}

const padded = (gas: bigint): bigint => (gas * 11n) / 10n

/** The operation with its gas and its allowance. The paymaster has not signed for it yet. */
export async function quoteOperation(
  evm: Evm,
  bundler: Bundler,
  order: Order,
  prices: Prices,
): Promise<UnsignedOperation> {
  const { steps, token, offer, rates, nonce, delegationNonce } = order
  const { paymaster, exchangeRate, postOpGas } = offer
  const limit = fairLimit(evm, bundler, order, prices)
  function refuseAboveLimit(units: bigint): void {
    const [asked, most] = [units, limit].map((each) => feeIn(token, each).amount)
    const what = `asks up to ${asked} ${token.symbol}, and the chain's prices bear out ${most} at most`
    if (units > limit) throw overcharge(evm, bundler, what)
  }
  refuseAboveLimit((usualCost(steps, rates.maxFeePerGas, prices) * exchangeRate) / ONE)

  const price = { maxFeePerGas: rates.maxFeePerGas, maxPriorityFeePerGas: rates.tip }
  const unknown = { callGasLimit: 0n, verificationGasLimit: 0n, preVerificationGas: 0n }
  const operation: UnsignedOperation = {
    chainId: evm.chain.chainId,
    nonce,
    delegationNonce,
    calls: steps,
    // For the estimate alone, and high enough that an overcharge shows as one.
    allowance: { token, paymaster, units: limit * 10n },
    gas: { ...price, ...unknown, paymasterVerificationGasLimit: 0n, paymasterPostOpGasLimit: 0n },
    paymasterData: '0x',
  }

  const stub = await bundler.stub(wireOf(evm.address, operation), token.address)
  if (stub.paymaster !== paymaster) throw bundler.wrong('names another paymaster than in its quote')
  const stubbed = {
    paymasterVerificationGasLimit: stub.paymasterVerificationGasLimit ?? 0n,
    paymasterPostOpGasLimit: stub.paymasterPostOpGasLimit ?? 0n,
  }
  const trial = { ...operation, paymasterData: stub.paymasterData, gas: { ...operation.gas, ...stubbed } }
  const estimate = await bundler.estimate(wireOf(evm.address, trial))
  if (estimate.callGasLimit === 0n || estimate.verificationGasLimit === 0n)
    throw bundler.wrong('estimates that the operation takes no gas')
  const higher = (name: keyof typeof stubbed): bigint => larger(stubbed[name], estimate[name] ?? 0n)
  const limits = {
    callGasLimit: padded(estimate.callGasLimit) + SLOT_GAS,
    verificationGasLimit: padded(estimate.verificationGasLimit),
    preVerificationGas: padded(estimate.preVerificationGas),
    paymasterVerificationGasLimit: higher('paymasterVerificationGasLimit'),
    paymasterPostOpGasLimit: higher('paymasterPostOpGasLimit'),
  }

  const gas = Object.values(limits).reduce((sum, each) => sum + each, postOpGas)
  const units = (gas * rates.maxFeePerGas * exchangeRate) / ONE + 1n
  refuseAboveLimit(units)
  return { ...trial, gas: { ...price, ...limits }, allowance: { token, paymaster, units } }
}

/** Has the paymaster sign for it. Whatever gas it adds, the allowance stays as it was quoted. */
export async function sponsor(
  evm: Evm,
  bundler: Bundler,
  operation: UnsignedOperation,
): Promise<UnsignedOperation> {
  const { allowance, gas } = operation
  const signed = await bundler.sponsor(wireOf(evm.address, operation), allowance.token.address)
  if (signed.paymaster !== allowance.paymaster)
    throw bundler.wrong('names another paymaster than in its quote')
  return {
    ...operation,
    paymasterData: signed.paymasterData,
    gas: {
      ...gas,
      paymasterVerificationGasLimit:
        signed.paymasterVerificationGasLimit ?? gas.paymasterVerificationGasLimit,
      paymasterPostOpGasLimit: signed.paymasterPostOpGasLimit ?? gas.paymasterPostOpGasLimit,
    },
  }
}

/** What it will probably cost: today's price, for the two thirds of its gas that are not margin. */
export function likelyFeeOf({ allowance, gas }: UnsignedOperation, { market }: Prices): Money {
  const price = market.baseFee + gas.maxPriorityFeePerGas
  return feeIn(allowance.token, (allowance.units * price * 2n) / larger(1n, gas.maxFeePerGas * 3n))
}
