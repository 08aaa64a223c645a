import { id, toBeHex } from 'ethers'
import { PurserError } from '../../../shared/errors.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { decode, method } from './contracts.ts'
import type { Evm } from './evm.ts'
import { type Call, readCoinBalance, readContract } from './rpc/reads.ts'

export const balanceOf = method('balanceOf(address)')
const TRANSFER = id('transfer(address,uint256)').slice(0, 10)
const DECIMALS = method('decimals()')()

/** The calldata that asks for each account's balance, which every plan sends. */
const balanceCalls = new WeakMap<Evm, string>()

async function readNumber(
  evm: Evm,
  asset: Asset,
  token: string,
  data: string,
  block?: number,
): Promise<bigint> {
  const answer = await readContract(evm.node(), token, data, block)
  if (answer !== '0x') return decode(['uint256'], answer)[0]
  const message = `There is no ${asset.symbol} token at ${token} on ${evm.chain.name}.`
  throw new PurserError('wrong_token', message, "Check the token's address and the RPC URL in config.json.")
}

/** In base units. */
export function readBalance(evm: Evm, asset: Asset, block?: number): Promise<bigint> {
  if (!asset.address) return readCoinBalance(evm.node(), evm.address, block)
  const call = balanceCalls.get(evm) ?? balanceOf(evm.address)
  balanceCalls.set(evm, call)
  return readNumber(evm, asset, asset.address, call, block)
}

// Sealing new settings makes new Asset objects, which are checked afresh.
const checked = new WeakSet<Asset>()

/** Wrong decimals would scale every amount, so they are compared with the token's before it is first spent. */
export async function checkDecimals(evm: Evm, asset: Asset): Promise<void> {
  if (!asset.address || checked.has(asset)) return
  const decimals = await readNumber(evm, asset, asset.address, DECIMALS)
  if (decimals !== BigInt(asset.decimals)) {
    const message = `${asset.symbol} on ${evm.chain.name} has ${decimals} decimals, but is configured with ${asset.decimals}.`
    throw new PurserError(
      'wrong_token',
      message,
      'Correct the token in config.json and run `purser policy apply`.',
    )
  }
  checked.add(asset)
}

export function transferCall(asset: Asset, to: string, units: bigint): Call {
  if (!asset.address) return { to, data: '0x', value: units }
  // Two plain words, for which the general coder would take a twentieth of a payment's time.
  const words = [to, units].map((value) => toBeHex(value, 32).slice(2))
  return { to: asset.address, data: TRANSFER + words.join(''), value: 0n }
}
