import crypto from 'hypercore-crypto'
import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { PurserError } from '../../../shared/errors.ts'
import { parseEvmAddress } from '../../../shared/families/evm/address.ts'
import { formatAmount, parseAmount, parsePositiveAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { type Asset, findAsset } from '../../../shared/money/assets.ts'
import { type Action, block, type Violation } from '../../../shared/money/proposal.ts'
import { findContact } from '../../../shared/policy/compile.ts'
import { DAY, within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { type PurchaseRequest, WRONG_DOMAIN } from '../../../shared/x402/request.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import { accountOn, type Wallet } from '../../core/wallet.ts'
import { drawFor, explained } from '../../families/evm/drawing.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { evmOn } from '../../families/evm/evm.ts'
import { likelyFeeOf } from '../../families/evm/fees.ts'
import { lackOf } from '../../families/evm/funds.ts'
import { isTestChain } from '../../families/nodes.ts'
import type { Grant } from '../../keys/grant.ts'
import { aboveMaximum, signingTime } from './bounds.ts'
import { readNow, readsFor } from './prefetch.ts'
import { authorizationsOn } from './rail.ts'
import { attachedSchemes } from './scheme.ts'
import { addressOf, type Signing, signingOf, signTransfer } from './token.ts'
import { type AuthorizationWork, originOf, RAIL } from './work.ts'

const LONGEST_WAIT_SECONDS = 240
const SKEW_SECONDS = 60
const LOOK_MS = 5000

const nowOf = ({ wallet, chain }: Evm, blockTime: number): number =>
  signingTime(Math.floor(wallet.clock.now() / 1000), blockTime, isTestChain(wallet, chain))

const aheadOf = ({ wallet, chain }: Evm, blockTime: number): number =>
  isTestChain(wallet, chain) ? Math.max(0, blockTime - Math.floor(wallet.clock.now() / 1000)) : 0

/** Signs for as long as the seller asked, within bounds, and never past the time that was reserved. */
export async function signWork(
  evm: Evm,
  grant: Grant,
  work: AuthorizationWork,
  { symbol, seconds }: PurchaseRequest,
  blockTime: number,
): Promise<void> {
  const wanted = nowOf(evm, blockTime) + Math.min(seconds, LONGEST_WAIT_SECONDS) + SKEW_SECONDS
  const validBefore = `${Math.min(wanted, Number(work.authorization.validBefore))}`
  const authorization = { ...work.authorization, validBefore }
  const signature = await signTransfer(evm, grant, findAsset(evm.chain, symbol), { ...work, authorization })
  // Not before: a use of a nonce that this journal has not signed shows that it is an older copy.
  authorizationsOn(evm).own(authorization.nonce)
  Object.assign(work, { authorization, signature, chainAhead: aheadOf(evm, blockTime) })
}

function domainFaults({ symbol, chain, domain }: PurchaseRequest, signing?: Signing): Violation[] {
  if (!signing)
    return [block('no_eip3009', `${symbol} on ${chain} takes no signed authorizations (EIP-3009).`)]
  if (domain ? signing.formOf(domain) : signing.domain) return []
  const [theirs, own] = [domain, signing.domain].map(
    (each) => each && `name ${quote(each.name)} and version ${quote(each.version)}`,
  )
  const message = `The seller's EIP-712 domain has ${theirs ?? 'no name and version'}, and that of ${symbol} on ${chain} has ${own ?? 'others'}.`
  return [block(WRONG_DOMAIN, message)]
}

function outsideSandbox({ keys }: Wallet, url: string): Violation[] {
  if (!keys.sandbox || isLoopbackUrl(url)) return []
  return [
    block('sandbox', "A sandbox's signatures are valid on mainnet, so it pays only sellers on this machine."),
  ]
}

/** What stands against a purchase in any scheme. */
export const purchaseFaults = (
  wallet: Wallet,
  action: Action,
  { maxAmount, url }: PurchaseRequest,
): Violation[] => [...aboveMaximum(action, maxAmount), ...outsideSandbox(wallet, url)]

export function actionOf(wallet: Wallet, request: PurchaseRequest, sink: Action['sink']): Action {
  const { chain, symbol, amount, to, url } = request
  const toName = findContact(wallet.policies.current().compiled, to)?.name
  const { host } = new URL(url)
  const summary = `Pay ${amount} ${symbol} to ${toName ?? to} on ${chain} for a request to ${host}`
  return {
    type: 'x402',
    sink,
    summary,
    chain,
    symbol,
    amount,
    spends: true,
    trade: true,
    to,
    toName,
    details: { url, host },
  }
}

/** Nothing is authorized from a journal that may be an older copy. */
export async function requireCompared(evm: Evm): Promise<void> {
  const rail = authorizationsOn(evm)
  if (rail.problem()) await within(LOOK_MS, rail.look())
  const problem = rail.problem()
  if (!problem) return
  const what = `The journal is not yet compared with the authorizations that were used on ${evm.chain.name}.`
  throw new PurserError('not_compared', `${what} ${problem.message}`, problem.hint)
}

async function planPurchase(
  evm: Evm,
  asset: Asset,
  request: PurchaseRequest,
  approved: boolean,
): Promise<Plan> {
  const { wallet } = evm
  const { symbol, to } = request
  const rail = authorizationsOn(evm)
  const amount = parseAmount(request.amount)
  const [[snapshot, losses], signing] = await Promise.all([
    approved ? readNow(evm, asset, to) : readsFor(evm, asset, to, request.call),
    signingOf(evm, asset),
    requireCompared(evm),
  ])
  // What a seller has just taken is missing from the balance and still held, until the rail has seen it.
  if (snapshot.free(asset) < amount && rail.held(symbol, snapshot.block) > 0n)
    await within(LOOK_MS, rail.look())
  const reservedUntil = nowOf(evm, snapshot.time) + DAY / 1000
  const faults = [...losses, ...domainFaults(request, signing)]

  const action = actionOf(wallet, request, 'evm-transfer')

  /** What the reserve can give is drawn before the authorization leaves. */
  function lacks(): Violation[] {
    const draw = drawFor(evm, snapshot, [], asset, amount)
    if (draw && !draw.why) return []
    return explained(lackOf(evm, 'insufficient_funds', asset, amount, snapshot.free(asset)), draw?.why)
  }
  const draw = snapshot.free(asset) < amount ? snapshot.source : undefined

  return {
    action,
    likelyFee: draw && likelyFeeOf(evm, [{ gas: `${draw.gas}`, value: '0' }], snapshot.rates),
    objections: () => [...purchaseFaults(wallet, action, request), ...faults, ...lacks()],
    async sign(grant) {
      const domain = request.domain ?? signing?.domain
      if (!domain) throw new Error('An authorization without a domain')
      const nonce = `0x${crypto.randomBytes(32).toString('hex')}`
      const work: AuthorizationWork = {
        rail: RAIL,
        token: addressOf(evm, asset),
        domain,
        ...(signing?.formOf(domain) === 'salted' && { salted: true }),
        chainAhead: aheadOf(evm, snapshot.time),
        authorization: {
          from: evm.address,
          to,
          value: `${toBaseUnits(amount, asset)}`,
          validAfter: '0',
          validBefore: `${reservedUntil}`,
          nonce,
        },
      }
      // An approval reserves the money for a day, and the short validity starts when the fetch is repeated.
      if (!approved) await signWork(evm, grant, work, request, snapshot.time)
      rail.carry(nonce, !approved)
      return work
    },
  }
}

export function parsePurchase(wallet: Wallet, { maxAmount, ...offer }: PurchaseRequest): Intent {
  const account = accountOn(wallet, offer.chain)
  const scheme = attachedSchemes.get(account)
  const asset = findAsset(account.chain, offer.symbol)
  const amount = parsePositiveAmount(offer.amount)
  if (!scheme || !asset.address) addressOf(evmOn(wallet, offer.chain), asset)
  toBaseUnits(amount, asset)
  const request = {
    ...offer,
    chain: account.chain.name,
    symbol: asset.symbol,
    amount: formatAmount(amount),
    to: scheme ? account.parseRecipient(offer.to) : parseEvmAddress(offer.to),
    url: originOf(offer.url) + new URL(offer.url).pathname,
  }
  return {
    request,
    repeatable: true,
    gist: [request.type, request.call, request.chain, request.symbol, request.amount, request.to],
    plan: (approved) =>
      scheme?.plan({ ...request, maxAmount }, approved !== undefined) ??
      planPurchase(evmOn(wallet, offer.chain), asset, { ...request, maxAmount }, approved !== undefined),
  }
}
