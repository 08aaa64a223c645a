import type { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import type { KeyPair } from '../../shared/messages/owner-proof.ts'
import type { BitcoinSigner } from './bitcoin.ts'
import type { EvmSigner } from './evm.ts'
import { seedOf } from './phrase.ts'
import type { SolanaSigner } from './solana.ts'
import { keyFor, keyPairFor, type Secrets } from './vault.ts'

/** The one signer. Each kind of key, with its libraries, is loaded on first use. */
export interface Signer {
  evm(): Promise<EvmSigner>
  bitcoin(network: BitcoinNetwork): Promise<BitcoinSigner>
  solana(): Promise<SolanaSigner>
}

/** What the rest of the isolate gets of an open vault. Nothing in it leads to the seed. */
export interface Keyring extends Pick<Secrets, 'owner' | 'imported' | 'sandbox' | 'testnet'> {
  /** Absent in a home that only runs the gate. */
  signer?: Signer
  /** Keys for the home's own records. They come from its root, and not from the recovery phrase. */
  keyFor(purpose: string): Buffer
  keyPairFor(purpose: string): KeyPair
}

function openSigner(entropy: string): Signer {
  const seed = seedOf(Buffer.from(entropy, 'hex'))
  let evm: Promise<EvmSigner> | undefined
  let solana: Promise<SolanaSigner> | undefined
  const bitcoin: Partial<Record<BitcoinNetwork, Promise<BitcoinSigner>>> = {}
  return {
    evm() {
      evm ??= import('./evm.ts').then(({ openEvmSigner }) => openEvmSigner(seed))
      return evm
    },
    bitcoin(network) {
      bitcoin[network] ??= import('./bitcoin.ts').then((keys) => keys.openBitcoinSigner(seed, network))
      return bitcoin[network]
    },
    solana() {
      solana ??= import('./solana.ts').then(({ openSolanaSigner }) => openSolanaSigner(seed))
      return solana
    },
  }
}

export function openKeyring(secrets: Secrets): Keyring {
  const { entropy, owner, imported, sandbox, testnet } = secrets
  return {
    owner,
    imported,
    sandbox,
    testnet,
    signer: entropy === undefined ? undefined : openSigner(entropy),
    keyFor: (purpose) => keyFor(secrets, purpose),
    keyPairFor: (purpose) => keyPairFor(secrets, purpose),
  }
}
