// An ERC-4337 operation for EntryPoint v0.8, as the signer builds it from its parts.
import { concat, Interface, solidityPacked } from 'ethers'
import { DELEGATE, ENTRY_POINT } from '../../shared/families/evm/gasless.ts'
import type { Asset } from '../../shared/money/assets.ts'

const abi = new Interface([
  'function approve(address spender, uint256 units)',
  'function executeBatch((address target, uint256 value, bytes data)[] calls)',
])

/** What the paymaster may take as its fee. */
export interface Allowance {
  token: Required<Asset>
  paymaster: string
  units: bigint
}

export interface GasTerms {
  callGasLimit: bigint
  verificationGasLimit: bigint
  preVerificationGas: bigint
  paymasterVerificationGasLimit: bigint
  paymasterPostOpGasLimit: bigint
  maxFeePerGas: bigint
  maxPriorityFeePerGas: bigint
}

/** It always has a paymaster and its calls carry no value, so it can cost nothing of the gas coin. */
export interface UnsignedOperation {
  chainId: number
  nonce: bigint
  calls: readonly { to: string; data: string }[]
  allowance: Allowance
  gas: GasTerms
  paymasterData: string
  /** The account's own nonce, where the operation must first delegate the account (EIP-7702). */
  delegationNonce?: number
}

/** The calls, after an allowance of exactly the fee. Ethereum's USDT changes one only through zero. */
export function callDataOf({ calls, allowance }: Pick<UnsignedOperation, 'calls' | 'allowance'>): string {
  const { token, paymaster, units } = allowance
  const approvals = [0n, units].map((each) => ({
    to: token.address,
    data: abi.encodeFunctionData('approve', [paymaster, each]),
  }))
  const batch = [...approvals, ...calls].map(({ to, data }) => [to, 0n, data])
  return abi.encodeFunctionData('executeBatch', [batch])
}

const pair = (high: bigint, low: bigint): string => solidityPacked(['uint128', 'uint128'], [high, low])

/** The EIP-712 message whose hash is the operation's. */
export function typedOperation(sender: string, operation: UnsignedOperation) {
  const { chainId, nonce, allowance, gas, paymasterData, delegationNonce } = operation
  return {
    domain: { name: 'ERC4337', version: '1', chainId, verifyingContract: ENTRY_POINT },
    types: {
      PackedUserOperation: [
        { name: 'sender', type: 'address' },
        { name: 'nonce', type: 'uint256' },
        { name: 'initCode', type: 'bytes' },
        { name: 'callData', type: 'bytes' },
        { name: 'accountGasLimits', type: 'bytes32' },
        { name: 'preVerificationGas', type: 'uint256' },
        { name: 'gasFees', type: 'bytes32' },
        { name: 'paymasterAndData', type: 'bytes' },
      ],
    },
    message: {
      sender,
      nonce,
      // The EntryPoint hashes the account's delegate in place of the marker 0x7702.
      initCode: delegationNonce === undefined ? '0x' : DELEGATE,
      callData: callDataOf(operation),
      accountGasLimits: pair(gas.verificationGasLimit, gas.callGasLimit),
      preVerificationGas: gas.preVerificationGas,
      gasFees: pair(gas.maxPriorityFeePerGas, gas.maxFeePerGas),
      paymasterAndData: concat([
        allowance.paymaster,
        pair(gas.paymasterVerificationGasLimit, gas.paymasterPostOpGasLimit),
        paymasterData,
      ]),
    },
  }
}
