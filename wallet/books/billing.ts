// Invoices and receipts as the rest of the isolate uses them. One change runs at a time.
import mutexify from 'mutexify/promise.js'
import { messageOf, PurserError } from '../../shared/errors.ts'
import type { InvoiceAction, InvoiceIsolateApi } from '../../shared/invoices/api.ts'
import { type Invoice, isUnpaid } from '../../shared/invoices/invoice.ts'
import type { Handlers } from '../../shared/messages/api.ts'
import { OWNER } from '../../shared/money/proposal.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Wallet } from '../core/wallet.ts'
import { openInvoiceBook } from './invoices.ts'
import { openReceipts } from './receipts.ts'

export interface Billing {
  handlers: Handlers<InvoiceIsolateApi>
  /** The caller has checked the owner's signature. */
  act(action: InvoiceAction): Promise<{ invoice?: Invoice }>
}

export async function openBilling(wallet: Wallet): Promise<Billing> {
  const invoices = await openInvoiceBook(wallet)
  const receipts = await openReceipts(wallet, invoices)
  const lock = mutexify()

  /** Nothing is reported before it is on disk. */
  async function inOrder<T>(job: () => Promise<T>): Promise<T> {
    const release = await lock()
    const result = await job().finally(release)
    await wallet.store.commit()
    return result
  }

  const sort = () => inOrder(receipts.sort).catch((error) => wallet.log(`Receipts: ${messageOf(error)}`))
  wallet.journal.listen((entry) => receipts.hear(entry) && sort())
  await sort()

  async function cancel(reference: string): Promise<void> {
    const invoice = await invoices.find(reference)
    if (isUnpaid(invoice)) return invoices.save({ ...invoice, cancelledAt: wallet.clock.now() })
    const message = `The invoice ${quote(invoice.reference, 100)} is ${invoices.view(invoice).status}.`
    throw new PurserError('not_open', message, 'Only an unpaid invoice can be cancelled.')
  }

  async function act(action: InvoiceAction): Promise<{ invoice?: Invoice }> {
    if (action.type === 'create-invoice') return { invoice: await invoices.create(action.invoice, OWNER) }
    if (action.type === 'cancel-invoice') await cancel(action.reference)
    else if (action.type === 'match-receipt') await receipts.match(action.receipt, action.reference)
    else await receipts.label(action.receipt, action.label)
    return {}
  }

  return {
    act: (action) => inOrder(() => act(action)),
    handlers: {
      'invoices/create'({ agent, ...request }) {
        if (agent === OWNER)
          throw new PurserError('not_owner', 'No agent is named "owner".', 'Use another name.')
        return inOrder(() => invoices.create(request, agent))
      },
      'invoices/find': ({ reference }) => inOrder(async () => invoices.view(await invoices.find(reference))),
      'invoices/list': (page) => inOrder(async () => ({ invoices: await invoices.list(page) })),
      'invoices/receipts': (page) => inOrder(async () => ({ receipts: await receipts.list(page) })),
    },
  }
}
