import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { formatAmount, parsePositiveAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { findAsset } from '../../../shared/money/assets.ts'
import type { PaymentRequest } from '../../../shared/money/request.ts'
import { findContact, nameKey } from '../../../shared/policy/compile.ts'
import { similarNames } from '../../../shared/policy/suggest.ts'
import { RESERVE_NAME } from '../../../shared/reserve/reserve.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Intent } from '../../core/plan.ts'
import { type Account, accountOn, type Wallet } from '../../core/wallet.ts'

type Payment = Parameters<Account['parseRecipient']>[1]

/** An address is taken as one before any name is looked up, so no name can stand in for an address. */
export function findRecipient(
  wallet: Wallet,
  account: Account,
  text: string,
  payment?: Payment,
): { to: string; toName?: string } {
  const { compiled } = wallet.policies.current()
  const { reserve } = account.chain
  if (reserve && (text === RESERVE_NAME || text === reserve)) return { to: reserve, toName: RESERVE_NAME }
  try {
    const to = account.parseRecipient(text, payment)
    return { to, toName: findContact(compiled, to)?.name }
  } catch (error) {
    if (!hasCode(error, 'invalid_address') || /^\s*0x/i.test(text)) throw error
    const contact = findContact(compiled, text.trim())
    if (contact) return { to: account.parseRecipient(contact.address, payment), toName: contact.name }
    const similar = similarNames(nameKey(text), compiled.byName).map((name) => quote(name))
    const hint =
      similar.length > 0
        ? 'Nothing was paid. If it is not certain who is meant, ask the owner.'
        : "Give a full address, or a name from the owner's lists."
    throw new PurserError(
      'invalid_address',
      `${messageOf(error)} Nor is it a name that the owner listed.${similar.length > 0 ? ` Did you mean ${similar.join(' or ')}?` : ''}`,
      hint,
    )
  }
}

export async function parsePayment(
  wallet: Wallet,
  request: PaymentRequest,
  byOwner: boolean,
): Promise<Intent> {
  const account = accountOn(wallet, request.chain)
  const chain = account.chain.name
  const asset = findAsset(account.chain, request.symbol)
  const amount =
    byOwner && request.amount.toLowerCase() === 'all' ? 'all' : parsePositiveAmount(request.amount)
  if (amount !== 'all') toBaseUnits(amount, asset)
  // The owner's own names come before anyone else's. From here on only the address counts.
  const isListed = findContact(wallet.policies.current().compiled, request.to.trim())?.name !== undefined
  const resolved = isListed ? undefined : await account.resolveName?.(request.to, { asset, amount })
  const { to, toName } = findRecipient(wallet, account, resolved?.address ?? request.to, { asset, amount })

  return {
    request: {
      type: 'payment',
      chain,
      symbol: asset.symbol,
      amount: amount === 'all' ? amount : formatAmount(amount),
      to,
    },
    async plan(approved) {
      const plan = await account.planPayment(asset, amount, to)
      // What is paid can be an invoice, whose payee the plan names.
      const { to: payee = to } = plan.action
      if (request.shownTo !== undefined && request.shownTo !== payee) {
        const message = `The recipient's address is now ${payee}, and ${quote(request.shownTo)} was shown.`
        throw new PurserError('not_as_shown', message, 'Nothing was paid. Look again, then repeat it.')
      }
      const name = toName ?? findContact(wallet.policies.current().compiled, payee)?.name
      const summary = `Pay ${plan.action.amount} ${asset.symbol} to ${name ?? payee} on ${chain}`
      Object.assign(plan.action, { toName: name, summary })
      const ens = resolved?.name ?? approved?.details?.ens
      if (ens) plan.action.details = { ...plan.action.details, ens }
      return plan
    },
  }
}
