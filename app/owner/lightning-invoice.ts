// Anything could be answering on the socket, so an invoice is believed only with the wallet's signature.
import { randomBytes } from 'node:crypto'
import { verifyTypedData } from 'ethers/hash'
import { PurserError } from '../../shared/errors.ts'
import { STATEMENT_DOMAIN } from '../../shared/families/evm/typed-data.ts'
import { type InvoiceOrder, type LightningInvoice, OWN_INVOICE } from '../../shared/families/lightning/api.ts'
import type { Caller } from '../../shared/messages/api.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import { proveAddresses } from './addresses.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { deriveAddresses } from './vault.ts'

function signerOf(statement: Record<string, unknown>, signature: string): string | undefined {
  try {
    return verifyTypedData(STATEMENT_DOMAIN, OWN_INVOICE, statement, signature)
  } catch {
    return undefined
  }
}

/** Has an invoice made, and fails unless one of these proved addresses has signed it for this very request. */
export async function requestInvoice(
  wallet: Caller<WalletApi>,
  addresses: { address: string }[],
  order: InvoiceOrder,
): Promise<LightningInvoice> {
  const nonce = randomBytes(32).toString('hex')
  const { made, signature } = await wallet('lightning/signedInvoice', { order, nonce })
  const signer = signerOf({ ...made, nonce }, signature)
  const isOwn = addresses.some(({ address }) => address === signer)
  if (isOwn && parseAmount(made.amount) === parseAmount(order.amount)) return made
  throw new PurserError(
    'verification_failed',
    'What answers on the socket gave an invoice that your wallet did not make for this request.',
    'Run `purser unlock` to start a fresh daemon.',
  )
}

export async function provedInvoice(
  home: Home,
  keys: OwnerKeys,
  order: InvoiceOrder,
): Promise<LightningInvoice> {
  // The EVM key signs, also where no EVM chain is on.
  const evm = KNOWN_CHAINS.filter(({ family }) => family === 'evm')
  return asOwner(home, keys, async ({ daemon }) => {
    const { addresses } = await (isPaired(home)
      ? proveAddresses(home, keys)
      : deriveAddresses(home, keys, evm))
    return requestInvoice(daemon.wallet, addresses, order)
  })
}
