import { AbiCoder, FunctionFragment, id, toBeHex } from 'ethers'
import { PurserError } from '../../../shared/errors.ts'
import type { Evm } from './evm.ts'
import { type BlockTag, readContract } from './rpc/reads.ts'

const coder = AbiCoder.defaultAbiCoder()

/** As hex digits, without the prefix. */
export const encode = (types: Parameters<AbiCoder['encode']>[0], values: unknown[]): string =>
  coder.encode(types, values).slice(2)

/** Makes the calldata of a function, such as "approve(address,uint256)". */
export function method(signature: string): (...args: unknown[]) => string {
  const { selector, inputs } = FunctionFragment.from(signature)
  return (...args) => selector + encode(inputs, args)
}

export const eventTopic = (signature: string): string => id(signature)
export const addressTopic = (address: string): string => toBeHex(address, 32)

type Value<Type> = Type extends `${infer Item}[]`
  ? Value<Item>[]
  : Type extends '(address,uint256,bytes)'
    ? [string, bigint, string]
    : Type extends 'bool'
      ? boolean
      : Type extends `${'uint' | 'int'}${number}`
        ? bigint
        : string
type Values<Types> = { -readonly [At in keyof Types]: Value<Types[At]> }

/** The first values in a log's data or a call's answer. Addresses come with their checksum. */
export function decode<const Types extends readonly string[]>(types: Types, data: string): Values<Types> {
  try {
    return coder.decode(types, data).toArray(true) as Values<Types>
  } catch (cause) {
    const message = `A contract's answer is not of the form (${types.join(', ')}).`
    throw new PurserError('no_contract', message, "Check the chain's RPC URL in config.json.", cause)
  }
}

export interface Contract {
  /** As it reads after "There is no", such as "Aave pool". */
  name: string
  address: string
}

/** A call to an address without code succeeds and answers nothing, so an empty answer is an error here. */
export async function askContract<const Types extends readonly string[]>(
  evm: Evm,
  { name, address }: Contract,
  data: string,
  returns: Types,
  block?: BlockTag,
): Promise<Values<Types>> {
  const answer = await readContract(evm.node(), address, data, block)
  if (answer !== '0x') return decode(returns, answer)
  throw new PurserError(
    'no_contract',
    `There is no ${name} at ${address} on ${evm.chain.name}.`,
    "Check the chain's RPC URL in config.json.",
  )
}
