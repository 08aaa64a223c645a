import { AbiCoder, FunctionFragment, id } from 'ethers'
import { PurserError } from '../../../shared/errors.ts'
import type { Evm } from './evm.ts'
import { type BlockTag, readContract, word } from './rpc/reads.ts'

/** Makes the calldata of a function, such as "approve(address,uint256)". */
export function method(signature: string): (...args: unknown[]) => string {
  const { selector, inputs } = FunctionFragment.from(signature)
  return (...args) => selector + AbiCoder.defaultAbiCoder().encode(inputs, args).slice(2)
}

export const eventTopic = (signature: string): string => id(signature)
export const addressTopic = (address: string): string => `0x${word(address)}`

/** The nth 32-byte word of a log's data or a call's answer. Past the end it is zero. */
export const wordAt = (data: string, at: number): bigint =>
  BigInt(`0x0${data.slice(2 + at * 64, 66 + at * 64)}`)

export interface Contract {
  /** As it reads after "There is no", such as "Aave pool". */
  name: string
  address: string
}

/** A call to an address without code succeeds and answers nothing, so an empty answer is an error here. */
export async function askContract(
  evm: Evm,
  { name, address }: Contract,
  data: string,
  block?: BlockTag,
): Promise<string> {
  const answer = await readContract(evm.node(), address, data, block)
  if (answer.length >= 66) return answer
  throw new PurserError(
    'no_contract',
    `There is no ${name} at ${address} on ${evm.chain.name}.`,
    "Check the chain's RPC URL in config.json.",
  )
}
