// The only part of Lightning that is loaded while it is off.
import { PurserError } from '../../../shared/errors.ts'
import type { LightningApi } from '../../../shared/families/lightning/api.ts'
import { LIGHTNING } from '../../../shared/families/lightning/chain.ts'
import type { L402Request } from '../../../shared/families/lightning/l402.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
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

export const lightningHandlers = (wallet: Wallet): Handlers<LightningApi> => ({
  async 'lightning/invoice'(order) {
    const lightning = await lightningOf(wallet)
    return (await import('../../families/lightning/invoices.ts')).makeInvoice(lightning, order)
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
