import WalletManagerEvm from '@tetherto/wdk-wallet-evm'
import { type TypedDataDomain, TypedDataEncoder, ZeroAddress } from 'ethers'
import { DELEGATE } from '../../shared/families/evm/gasless.ts'
import { STATEMENT_DOMAIN, TRANSFER_TYPES, type Types } from '../../shared/families/evm/typed-data.ts'
import { fromBaseUnits } from '../../shared/money/amount.ts'
import type { Asset } from '../../shared/money/assets.ts'
import type { SignedTransfer } from '../../shared/x402/request.ts'
import { type Grant, redeem } from './grant.ts'
import { typedOperation, type UnsignedOperation } from './operation.ts'

/** Every field is required, since WDK reads a missing one as 0. */
export interface UnsignedTransaction {
  chainId: number
  nonce: number
  to: string
  data: string
  value: bigint
  gasLimit: bigint
  maxFeePerGas: bigint
  maxPriorityFeePerGas: bigint
  /** It also ends the account's delegation (EIP-7702), which takes the next nonce too. */
  undelegates?: boolean
}

export interface SignedOperation {
  hash: string
  signature: string
  /** The signature of the delegation, where the operation has one. */
  delegation?: { r: string; s: string; yParity: number }
}

/** An EIP-3009 transfer of a token. */
export interface UnsignedTransfer {
  chainId: number
  asset: Asset
  domain: TypedDataDomain
  message: SignedTransfer['authorization']
}

/** Below m/44'/60': the first addresses, and the first accounts as Ledger Live numbers them. */
const COMMON_PATHS = [
  ...Array.from({ length: 20 }, (_, index) => `0'/0/${index}`),
  ...Array.from({ length: 4 }, (_, index) => `${index + 1}'/0/0`),
]

/** One key, m/44'/60'/0'/0/0, serves every EVM chain. */
export interface EvmSigner {
  address: string
  /** The addresses that wallet programs commonly make from the same phrase, this one among them. */
  relatives(): Promise<string[]>
  signTransaction(grant: Grant, transaction: UnsignedTransaction): Promise<string>
  signOperation(grant: Grant, operation: UnsignedOperation): Promise<SignedOperation>
  signTransfer(grant: Grant, transfer: UnsignedTransfer): Promise<string>
  signStatement(grant: Grant, types: Types, message: Record<string, unknown>): Promise<string>
}

export async function openEvmSigner(seed: Uint8Array): Promise<EvmSigner> {
  // It has no provider: WDK derives and signs, and never reaches the network.
  const wdk = new WalletManagerEvm(seed)
  const account = await wdk.getAccount(0)

  const address = await account.getAddress()
  let relatives: Promise<string[]> | undefined

  return {
    address,
    relatives() {
      relatives ??= Promise.all(
        COMMON_PATHS.map(async (path) => (await wdk.getAccountByPath(path)).getAddress()),
      )
      return relatives
    },
    async signTransaction(grant, { undelegates, ...transaction }) {
      const { chainId, nonce, gasLimit, maxFeePerGas, value } = transaction
      redeem(grant, { chainId, fee: gasLimit * maxFeePerGas, sent: value })
      if (!undelegates) return account.signTransaction({ ...transaction, type: 2 })
      const undoing = await account.signAuthorization({ chainId, nonce: nonce + 1, address: ZeroAddress })
      return account.signTransaction({ ...transaction, type: 4, authorizationList: [undoing] })
    },
    async signOperation(grant, operation) {
      const { chainId, allowance, delegationNonce: nonce } = operation
      const { token, units } = allowance
      redeem(grant, { chainId, fee: fromBaseUnits(units, token), feeSymbol: token.symbol })
      const typed = typedOperation(address, operation)
      const hash = TypedDataEncoder.hash(typed.domain, typed.types, typed.message)
      const signature = await account.signTypedData(typed)
      if (nonce === undefined) return { hash, signature }
      // No caller can name another delegate, or the chain id 0 that would be valid on every chain.
      const { r, s, yParity } = (await account.signAuthorization({ chainId, nonce, address: DELEGATE }))
        .signature
      return { hash, signature, delegation: { r, s, yParity } }
    },
    async signTransfer(grant, { chainId, asset, domain, message }) {
      const amount = fromBaseUnits(BigInt(message.value), asset)
      redeem(grant, { chainId, token: { to: message.to, amount } })
      return account.signTypedData({ domain, types: TRANSFER_TYPES, message })
    },
    async signStatement(grant, types, message) {
      redeem(grant)
      return account.signTypedData({ domain: STATEMENT_DOMAIN, types, message })
    },
  }
}
