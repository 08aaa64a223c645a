// Reads an operation that the journal lacks out of the transaction that carried it.
import { dataSlice, TypedDataEncoder } from 'ethers'
import { DELEGATE, ENTRY_POINT } from '../../../../shared/families/evm/gasless.ts'
import { fields } from '../../../../shared/families/evm/typed-data.ts'
import { decode, encode } from '../contracts.ts'
import type { Evm } from '../evm.ts'
import { readInput } from '../rpc/reads.ts'
import { fullNonce } from './history.ts'
import type { OperationWork } from './work.ts'

/** As in a bundle, where only the signature follows. */
const PACKED = {
  sender: 'address',
  nonce: 'uint256',
  initCode: 'bytes',
  callData: 'bytes',
  accountGasLimits: 'bytes32',
  preVerificationGas: 'uint256',
  gasFees: 'bytes32',
  paymasterAndData: 'bytes',
}

/** What an operation with a work's nonce was signed for. */
export interface Purpose {
  kind: 'same' | 'cancel' | 'other'
  /** The paymaster's allowance of the work's fee token. */
  fee: bigint
}

/** The call data of the operation that begins these bytes, if it is the one with this hash. */
function callDataIn({ chain }: Evm, bytes: string, hash: string): string | undefined {
  const domain = { name: 'ERC4337', version: '1', chainId: chain.chainId, verifyingContract: ENTRY_POINT }
  try {
    const values = decode(Object.values(PACKED), bytes)
    const message = Object.fromEntries(Object.keys(PACKED).map((name, at) => [name, values[at]]))
    if (message.initCode?.startsWith('0x7702')) message.initCode = DELEGATE
    const found = TypedDataEncoder.hash(domain, { PackedUserOperation: fields(PACKED) }, message)
    return found === hash ? message.callData : undefined
  } catch {
    return undefined
  }
}

function purposeOf({ steps, feeToken }: OperationWork, callData: string): Purpose {
  const isAt = (address = '', other = ''): boolean => address.toLowerCase() === other.toLowerCase()
  try {
    // The wallet's operations begin by clearing and setting the paymaster's allowance.
    const [[, allowing, ...calls]] = decode(['(address,uint256,bytes)[]'], dataSlice(callData, 4))
    const [[token, , approval = ''] = [], [to, , data] = []] = [allowing, calls.at(-1)]
    const fee = isAt(token, feeToken.address) ? decode(['address', 'uint256'], dataSlice(approval, 4))[1] : 0n
    if (calls.length === 0) return { kind: fee > 0n ? 'cancel' : 'other', fee }
    const main = steps.at(-1)
    return { kind: isAt(to, main?.to) && isAt(data, main?.data) ? 'same' : 'other', fee }
  } catch {
    return { kind: 'other', fee: 0n }
  }
}

/**
 * A restored journal lacks the later signatures of what it has, and a bundle may carry one of those. A bundler
 * can put any bytes beside it, so it is known by its hash. Undefined where the transaction does not show it.
 */
export async function readPurpose(
  evm: Evm,
  work: OperationWork,
  bundle: string,
  hash: string,
): Promise<Purpose | undefined> {
  const input = await readInput(evm.node(), bundle)
  const start = encode(['address', 'uint256'], [evm.address, fullNonce(work.nonce ?? 0)])
  for (let at = input.indexOf(start); at >= 0; at = input.indexOf(start, at + 1)) {
    const callData = callDataIn(evm, `0x${input.slice(at, input.length - ((input.length - at) % 64))}`, hash)
    if (callData !== undefined) return purposeOf(work, callData)
  }
  return undefined
}
