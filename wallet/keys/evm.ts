import WDK from '@tetherto/wdk'
import WalletManagerEvm, { WalletAccountEvm } from '@tetherto/wdk-wallet-evm'
import type { TypedDataDomain } from 'ethers'
import { STATEMENT_DOMAIN, TRANSFER_TYPES, type Types } from '../../shared/families/evm/typed-data.ts'
import { fromBaseUnits } from '../../shared/money/amount.ts'
import type { Asset } from '../../shared/money/assets.ts'
import type { SignedTransfer } from '../../shared/x402/request.ts'
import { type Grant, redeem } from './grant.ts'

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
}

/** An EIP-3009 transfer of a token. */
export interface UnsignedTransfer {
  chainId: number
  asset: Asset
  domain: TypedDataDomain
  message: SignedTransfer['authorization']
}

/** One key, m/44'/60'/0'/0/0, serves every EVM chain. */
export interface EvmSigner {
  address: string
  signTransaction(grant: Grant, transaction: UnsignedTransaction): Promise<string>
  signTransfer(grant: Grant, transfer: UnsignedTransfer): Promise<string>
  signStatement(grant: Grant, types: Types, message: Record<string, unknown>): Promise<string>
}

export async function openEvmSigner(seed: Uint8Array): Promise<EvmSigner> {
  // It has no provider: WDK derives and signs, and never reaches the network.
  const account = await new WDK(seed).registerWallet('evm', WalletManagerEvm, {}).getAccount('evm', 0)
  if (!(account instanceof WalletAccountEvm)) throw new Error('Not an EVM account')

  return {
    address: await account.getAddress(),
    async signTransaction(grant, transaction) {
      const { chainId, gasLimit, maxFeePerGas, value } = transaction
      redeem(grant, { chainId, fee: gasLimit * maxFeePerGas, sent: value })
      return account.signTransaction({ ...transaction, type: 2 })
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
