import 'bare-crypto/global'
import { base58 } from '@scure/base'
import { getBase64EncodedWireTransaction, signatureBytes } from '@solana/kit'
import { WalletAccountSolana } from '@tetherto/wdk-wallet-solana'
import { SOLANA } from '../../shared/families/solana/chains.ts'
import { feeOf, type Transfer } from '../../shared/families/solana/transfer.ts'
import { fromBaseUnits } from '../../shared/money/amount.ts'
import { type Grant, redeem } from './grant.ts'
import { compileTransfer } from './solana-message.ts'

/** The key at m/44'/501'/0'/0', which is Phantom's first. */
export interface SolanaSigner {
  address: string
  /** Gives the wallet's signature in base58, and the transaction in base64. */
  signTransfer(
    grant: Grant,
    chainId: number,
    transfer: Transfer,
    blockhash: string,
  ): Promise<{ signature: string; raw: string }>
}

/** WDK's typings take only text, and its code signs bytes as they are. */
interface SignsBytes {
  sign(message: string | Uint8Array): Promise<string>
}

export async function openSolanaSigner(seed: Uint8Array): Promise<SolanaSigner> {
  // Solana's libraries are bundled as for a browser, where they look at this before they use WebCrypto.
  Object.assign(globalThis, { isSecureContext: true })
  // It has no RPC URL: WDK derives and signs, and never reaches the network.
  const account = await WalletAccountSolana.at(seed, "0'/0'")
  const key: SignsBytes = account
  const address = await account.getAddress()

  return {
    address,
    async signTransfer(grant, chainId, transfer, blockhash) {
      const { asset, to, units, sponsor } = transfer
      if (sponsor?.feePayer === address) throw new Error('A sponsor that is the wallet itself')
      const fee = fromBaseUnits(feeOf(transfer), SOLANA.coin)
      redeem(grant, { chainId, fee, token: { to, amount: fromBaseUnits(BigInt(units), asset) } })

      const unsigned = compileTransfer(address, transfer, blockhash)
      const signature = Buffer.from(await key.sign(Uint8Array.from(unsigned.messageBytes)), 'hex')
      const signatures = { ...unsigned.signatures, [address]: signatureBytes(signature) }
      return {
        signature: base58.encode(signature),
        raw: getBase64EncodedWireTransaction({ ...unsigned, signatures }),
      }
    },
  }
}
