// Buys from L402 sellers. A call has one purchase at a time, whose token is used until the seller wants a new one.
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import type { LightningApi } from '../../../shared/families/lightning/api.ts'
import type { L402Request } from '../../../shared/families/lightning/l402.ts'
import type { Params, Result } from '../../../shared/messages/api.ts'
import { findContact } from '../../../shared/policy/compile.ts'
import { propose } from '../../core/money-path.ts'
import type { Intent } from '../../core/plan.ts'
import { proposalFor } from '../../core/repeats.ts'
import { decodeInvoice } from '../../families/lightning/bolt11.ts'
import { type Lightning, LightningWork } from '../../families/lightning/lightning.ts'
import { planInvoice } from '../../families/lightning/payment.ts'
import { aboveMaximum } from '../x402/bounds.ts'
import {
  deliveredKey,
  isTokenUsed,
  L402_PREFIX,
  l402Key,
  paymentOpen,
  undeliveredOf,
} from '../x402/undelivered.ts'
import { originOf } from '../x402/work.ts'

export function parseL402(lightning: Lightning, request: L402Request): Intent {
  const { url, maxAmount, once } = request
  if (once !== undefined && !once.startsWith(L402_PREFIX))
    throw new PurserError('invalid_request', 'That is not the name of an L402 purchase.', 'Leave out "once".')
  const invoice = decodeInvoice(request.invoice, lightning.network)
  const price = invoice.millisatoshis
  if (price === undefined)
    throw new PurserError('unpayable', "The seller's invoice names no amount.", 'Nothing was paid.')
  return {
    request,
    repeatable: true,
    once,
    gist: [request.type, request.call, invoice.payee, `${price}`],
    async plan() {
      const plan = await planInvoice(lightning, invoice, price)
      const { action, objections } = plan
      const { host } = new URL(url)
      const toName = findContact(lightning.wallet.policies.current().compiled, invoice.payee)?.name
      const summary = `Pay ${action.amount} BTC to ${toName ?? invoice.payee} on ${action.chain} for a request to ${host}`
      Object.assign(action, {
        type: 'x402',
        trade: true,
        summary,
        toName,
        details: { ...action.details, url, host },
      })
      plan.objections = (earlier) => [...aboveMaximum(action, maxAmount), ...objections(earlier)]
      return plan
    },
  }
}

export async function buy(
  { wallet }: Lightning,
  { agent, request, evidence, spent }: Params<LightningApi, 'x402/l402'>,
): Promise<Result<LightningApi, 'x402/l402'>> {
  const { store, proposals } = wallet
  const key = l402Key(agent, request.call)
  let count = (await store.get(key, v.number())) ?? 0
  if (spent && (await proposalFor(wallet, `${key}/${count}`))?.id === spent) store.put(key, ++count)

  const left = await wallet.inTurn(() => undeliveredOf(wallet, agent, request.call))
  if (left[0] && !left.some((each) => each.request.type === 'l402')) throw paymentOpen(left[0].proposal)
  const proposal = await propose(wallet, {
    agent,
    evidence,
    request: { ...request, once: `${key}/${count}` },
  })
  if (proposal.status !== 'confirmed') return { proposal, isUsed: false }
  const { request: bought, work } = await proposals.find(proposal.id)
  if (bought.type !== 'l402') throw new Error('A purchase without a token')
  const isUsed = await isTokenUsed(wallet, proposal)
  // A redirect must not lead a paid token to another seller.
  if (originOf(bought.url) !== originOf(request.url)) {
    if (isUsed) return { proposal, isUsed }
    throw paymentOpen(proposal)
  }
  const { preimage } = v.parse(LightningWork, work)
  if (preimage) return { proposal, authorization: `${bought.scheme} ${bought.token}:${preimage}`, isUsed }
  throw new PurserError(
    'no_preimage',
    `${proposal.id} is paid, but the Lightning wallet gave no preimage, which this seller needs as proof.`,
    'A repeat pays nothing more. The owner can take it up with the seller.',
  )
}

export async function noteDelivered({ wallet }: Lightning, id: string): Promise<void> {
  wallet.store.put(deliveredKey(id), true)
  await wallet.store.commit()
}
