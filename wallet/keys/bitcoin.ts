import { NETWORK, TEST_NETWORK, type Transaction } from '@scure/btc-signer'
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

const PREFIXES = { mainnet: NETWORK, testnet: TEST_NETWORK, regtest: { ...TEST_NETWORK, bech32: 'bcrt' } }

const inBtc = (satoshis: bigint): bigint => fromBaseUnits(satoshis, { symbol: 'BTC', decimals: 8 })

export async function openBitcoinSigner(seed: Uint8Array, network: BitcoinNetwork): Promise<BitcoinSigner> {
  // WDK takes the test path unless the network is named, and its own server unless given a list of clients.
  const account = new WalletAccountBtc(seed, "0'/0/0", {
    network: network === 'mainnet' ? 'bitcoin' : network,
    bip: 84,
    client: [],
  })
  const { privateKey } = account.keyPair
  if (!privateKey) throw noWallet()
  const address = await account.getAddress()
  const { chainId } = BITCOIN_DEFAULTS[network]

  return {
    address,
    signTransaction(grant, transaction) {
      redeem(grant, { chainId, fee: inBtc(transaction.fee) })
      // Every output but the change must go to the recipient, and comes out of the amount that was judged.
      for (let at = 0; at < transaction.outputsLength; at++) {
        const to = transaction.getOutputAddress(at, PREFIXES[network]) ?? 'no address'
        const amount = inBtc(transaction.getOutput(at).amount ?? 0n)
        if (to !== address) redeem(grant, { chainId, token: { to, amount } })
      }
      transaction.sign(privateKey)
      transaction.finalize()
    },
  }
}
