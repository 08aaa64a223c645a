// The only part of Lightning that is loaded while it is off.
import { PurserError } from '../../../shared/errors.ts'
import { type InvoiceOrder, type LightningApi, OWN_INVOICE } from '../../../shared/families/lightning/api.ts'
import { LIGHTNING } from '../../../shared/families/lightning/chain.ts'
import type { L402Request } from '../../../shared/families/lightning/l402.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import { judgeStatement } from '../../core/judge.ts'
import type { Intent } from '../../core/plan.ts'
import { accountOn, chainsOf, type Wallet } from '../../core/wallet.ts'
import type { Lightning } from '../../families/lightning/lightning.ts'

async function lightningOf(wallet: Wallet): Promise<Lightning> {
  const isOn = chainsOf(wallet).some(({ family }) => family === 'lightning')
  const lightning =
    isOn && (await import('../../families/lightning/lightning.ts')).contexts.get(accountOn(wallet, LIGHTNING))
  if (lightning) return lightning
  throw new PurserError(
    'unknown_chain',
    'Lightning is off.',
    'The owner turns it on with `purser lightning connect`.',
  )
}

export async function parseL402(wallet: Wallet, request: L402Request): Promise<Intent> {
  const lightning = await lightningOf(wallet)
  return (await import('./l402.ts')).parseL402(lightning, request)
}

async function makeInvoice(wallet: Wallet, order: InvoiceOrder) {
  const lightning = await lightningOf(wallet)
  return (await import('../../families/lightning/invoices.ts')).makeInvoice(lightning, order)
}

export const lightningHandlers = (wallet: Wallet): Handlers<LightningApi> => ({
  'lightning/invoice': (order) => makeInvoice(wallet, order),
  async 'lightning/signedInvoice'({ order, nonce }) {
    const signer = await wallet.keys.signer?.evm()
    if (!signer) throw noWallet()
    const made = await makeInvoice(wallet, order)
    const { signature = '' } = await judgeStatement(wallet, (grant) =>
      signer.signStatement(grant, OWN_INVOICE, { ...made, nonce }),
    )
    return { made, signature }
  },
  async 'x402/l402'(asked) {
    const lightning = await lightningOf(wallet)
    return (await import('./l402.ts')).buy(lightning, asked)
  },
  async 'x402/l402-delivered'({ id }) {
    const lightning = await lightningOf(wallet)
    await (await import('./l402.ts')).noteDelivered(lightning, id)
    return {}
  },
})
