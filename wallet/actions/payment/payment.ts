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

/** An address is taken as one before any name is looked up, so no name can stand in for an address. */
export function findRecipient(
  wallet: Wallet,
  account: Account,
  text: string,
  amount?: bigint | 'all',
): { to: string; toName?: string } {
  const { compiled } = wallet.policies.current()
  const { reserve } = account.chain
  if (reserve && (text === RESERVE_NAME || text === reserve)) return { to: reserve, toName: RESERVE_NAME }
  try {
    const to = account.parseRecipient(text, amount)
    return { to, toName: findContact(compiled, to)?.name }
  } catch (error) {
    if (!hasCode(error, 'invalid_address') || /^\s*0x/i.test(text)) throw error
    const contact = findContact(compiled, text.trim())
    if (contact) return { to: account.parseRecipient(contact.address), toName: contact.name }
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

export function parsePayment(wallet: Wallet, request: PaymentRequest, byOwner: boolean): Intent {
  const account = accountOn(wallet, request.chain)
  const chain = account.chain.name
  const asset = findAsset(account.chain, request.symbol)
  const amount =
    byOwner && request.amount.toLowerCase() === 'all' ? 'all' : parsePositiveAmount(request.amount)
  if (amount !== 'all') toBaseUnits(amount, asset)
  const { to, toName } = findRecipient(wallet, account, request.to, amount)

  return {
    request: {
      type: 'payment',
      chain,
      symbol: asset.symbol,
      amount: amount === 'all' ? amount : formatAmount(amount),
      to,
    },
    async plan() {
      const plan = await account.planPayment(asset, amount, to)
      const summary = `Pay ${plan.action.amount} ${asset.symbol} to ${toName ?? to} on ${chain}`
      Object.assign(plan.action, { toName, summary })
      return plan
    },
  }
}
