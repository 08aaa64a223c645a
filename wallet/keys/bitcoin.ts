import { WalletAccountBtc } from '@tetherto/wdk-wallet-btc'
import { noWallet } from '../../shared/store/vault-file.ts'
import type { Wallet } from '../core/wallet.ts'
import type { Network } from '../families/bitcoin/network.ts'
import { seedOf } from './phrase.ts'

export interface Keys {
  address: string
  publicKey: Uint8Array
  privateKey: Uint8Array
}

/** BIP-84's first address: m/84'/0'/0'/0/0, and on test networks m/84'/1'/0'/0/0. */
export async function deriveKeys({ secrets }: Wallet, { name }: Network): Promise<Keys> {
  if (!secrets.entropy) throw noWallet()
  const seed = seedOf(Buffer.from(secrets.entropy, 'hex'))
  // WDK takes the test path unless the network is named, and its own server unless given a list of clients.
  const account = new WalletAccountBtc(seed, "0'/0/0", {
    network: name === 'mainnet' ? 'bitcoin' : name,
    bip: 84,
    client: [],
  })
  seed.fill(0)
  const { publicKey, privateKey } = account.keyPair
  if (!privateKey) throw noWallet()
  return { address: await account.getAddress(), publicKey, privateKey }
}
