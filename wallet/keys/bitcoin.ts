import { p2wpkh, type Transaction } from '@scure/btc-signer'
import { equalBytes } from '@scure/btc-signer/utils.js'
import { WalletAccountBtc } from '@tetherto/wdk-wallet-btc'
import { BITCOIN_DEFAULTS, type BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { fromBaseUnits } from '../../shared/money/amount.ts'
import { noWallet } from '../../shared/store/vault-file.ts'
import { type Grant, redeem } from './grant.ts'

/** BIP-84's first address: m/84'/0'/0'/0/0, and on test networks m/84'/1'/0'/0/0. */
export interface BitcoinSigner {
  address: string
  /** Signs and finalizes every input. */
  signTransaction(grant: Grant, transaction: Transaction): void
}

const inBtc = (satoshis: bigint): bigint => fromBaseUnits(satoshis, { symbol: 'BTC', decimals: 8 })

export async function openBitcoinSigner(seed: Uint8Array, network: BitcoinNetwork): Promise<BitcoinSigner> {
  // WDK takes the test path unless the network is named, and its own server unless given a list of clients.
  const account = new WalletAccountBtc(seed, "0'/0/0", {
    network: network === 'mainnet' ? 'bitcoin' : network,
    bip: 84,
    client: [],
  })
  const { publicKey, privateKey } = account.keyPair
  if (!privateKey) throw noWallet()
  const ownScript = p2wpkh(publicKey).script

  return {
    address: await account.getAddress(),
    signTransaction(grant, transaction) {
      const outputs = Array.from({ length: transaction.outputsLength }, (_, at) => transaction.getOutput(at))
      const sent = outputs
        .filter(({ script }) => !script || !equalBytes(script, ownScript))
        .reduce((sum, { amount = 0n }) => sum + amount, 0n)
      const { chainId } = BITCOIN_DEFAULTS[network]
      redeem(grant, { chainId, fee: inBtc(transaction.fee), sent: inBtc(sent) })
      transaction.sign(privateKey)
      transaction.finalize()
    },
  }
}
