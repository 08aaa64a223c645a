import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import type { RgbTransferRequest } from '../../../shared/families/rgb/chain.ts'
import {
  formatAmount,
  fromBaseUnits,
  parsePositiveAmount,
  toBaseUnits,
} from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { ask as askOwner, block } from '../../../shared/money/proposal.ts'
import { isVouched } from '../../../shared/policy/compile.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import { requirePublicHost } from '../public-hosts.ts'
import { checkTried } from '../tried.ts'
import { type Answer, accessOf, ask, onceFor, type Rgb, request, transfersOf } from './node.ts'
import { CONSENT_SECONDS, RAIL, type RgbWork, unsent } from './work.ts'

const ALWAYS_ASKED = askOwner('rgb_transfer', 'A listed recipient says nothing of who wrote this invoice.')

/** The node builds the transaction. This is room for four inputs and its usual outputs. */
const VBYTES = 450n
/** What goes along with the asset to a recipient who has no coin of its own. */
const WITNESS_SATOSHIS = 1000n

/** The node calls a proxy over HTTP or HTTPS. Only a plain host is taken, so that it reads the same one. */
const ProxyUrl = v.pipe(
  v.string(),
  v.regex(/^rpcs?:\/\/[\w.:[\]-]+(\/|$)/),
  v.transform((endpoint) => endpoint.replace('rpc', 'http')),
  v.url(),
)

type Invoice = Answer<'decodergbinvoice'>

/** Only the owner's name for an asset, or its id, finds it. Its ticker is the issuer's to choose. */
function findAsset({ chain }: Rgb, wanted: string): Required<Asset> {
  const found = chain.tokens.find(
    ({ symbol, address }) => symbol === wanted.toUpperCase() || address === wanted,
  )
  if (found?.address) return { ...found, address: found.address }
  const hint = 'The owner names one with `purser rgb add NAME ASSET_ID`, and gives it a daily limit.'
  throw new PurserError('unknown_asset', `${quote(wanted)} is no RGB asset that the owner has named.`, hint)
}

function check({ chain }: Rgb, invoice: Invoice, asset: Required<Asset>, units: bigint): void {
  const refuse = (code: string, why: string) =>
    new PurserError(code, `The invoice ${why}.`, 'Ask for another.')
  const { network, asset_id: id, assignment } = invoice
  if (network.toLowerCase() !== chain.network)
    throw refuse('wrong_network', `is for ${network}, and the wallet is on ${chain.network}`)
  if (id && id !== asset.address)
    throw refuse('wrong_asset', `is for ${id}, and ${asset.symbol} is ${asset.address}`)
  if (assignment.type !== 'Fungible' && assignment.type !== 'Any')
    throw refuse('invalid_invoice', 'asks for no amount of a token')
  if (assignment.value && assignment.value !== units)
    throw refuse(
      'invalid_invoice',
      `is for ${formatAmount(fromBaseUnits(assignment.value, asset))} ${asset.symbol}`,
    )
}

function checkProxy({ wallet }: Rgb, endpoint: string): void {
  const { success, output } = v.safeParse(ProxyUrl, endpoint)
  if (!success)
    throw new PurserError('invalid_invoice', 'The invoice names a malformed proxy.', 'Ask for another.')
  requirePublicHost(wallet, new URL(output), "An invoice's proxy")
}

async function planTransfer(
  rgb: Rgb,
  invoice: Invoice,
  asset: Required<Asset>,
  amount: bigint,
): Promise<Plan> {
  const { chain, wallet } = rgb
  const { symbol, address: assetId } = asset
  const now = Math.floor(wallet.clock.now() / 1000)
  const expiry = Number(invoice.expiration_timestamp ?? now + CONSENT_SECONDS)
  if (expiry <= now) throw new PurserError('expired', 'The invoice has expired.', 'Ask for another.')
  for (const endpoint of invoice.transport_endpoints) checkProxy(rgb, endpoint)
  const [{ network }, { precision }, { spendable }, estimate, earlier] = await Promise.all([
    ask(rgb, 'networkinfo'),
    ask(rgb, 'assetmetadata', { asset_id: assetId }),
    ask(rgb, 'assetbalance', { asset_id: assetId }),
    ask(rgb, 'estimatefee', { blocks: 6 }),
    transfersOf(rgb, assetId),
    rgb.comparison.beforeSpending(),
  ])
  if (network.toLowerCase() !== chain.network || Number(precision) !== asset.decimals) {
    const message = `The node is on ${network} and gives ${symbol} ${precision} decimals, which is not what was sealed.`
    throw new PurserError('node_wrong', message, 'Correct "chains.rgb" in config.json.')
  }

  const to = invoice.recipient_id
  const units = toBaseUnits(amount, asset)
  const rate = BigInt(Math.max(1, Math.ceil(estimate.fee_rate)))
  const along = invoice.recipient_type === 'Witness' ? WITNESS_SATOSHIS : 0n
  const fee = fromBaseUnits(rate * VBYTES + along, chain.coin)
  const mine = earlier.filter(({ kind, recipient_id }) => kind === 'Send' && recipient_id === to)
  const holds = `${formatAmount(fromBaseUnits(spendable, asset))} ${symbol}`
  const plan: Plan = {
    action: {
      type: 'rgb-transfer',
      sink: 'btc-transfer',
      summary: `Pay ${formatAmount(amount)} ${symbol} to ${to} on RGB`,
      chain: chain.name,
      symbol,
      amount: formatAmount(amount),
      spends: true,
      to,
      fee: { symbol: 'BTC', amount: formatAmount(fee) },
      // The token reaches its recipient only through these, and whoever wrote the invoice chose them.
      details: {
        assetId,
        proxies: invoice.transport_endpoints.join(' ') || 'none',
        feeRate: `${rate} sat/vB`,
      },
    },
    objections: () => [
      ...(units > spendable ? [block('insufficient_funds', `The RGB node can spend ${holds}.`)] : []),
      ...(mine.some(({ status }) => status !== 'Failed')
        ? [block('already_paid', 'The RGB node has paid this invoice before.')]
        : tried),
      ...(isVouched(rgb.wallet.policies.current().compiled, to) ? [ALWAYS_ASKED] : []),
    ],
    async sign(grant) {
      const authorized = accessOf(rgb).spend(
        grant,
        { chainId: chain.chainId, fee, token: { to, amount } },
        'sendrgb',
      )
      const recipient = {
        recipient_id: to,
        witness_data: along > 0n ? { amount_sat: along } : null,
        assignment: { type: 'Fungible', value: units },
        transport_endpoints: invoice.transport_endpoints,
      }
      const body = {
        donation: false,
        fee_rate: rate,
        min_confirmations: 1,
        expiration_timestamp: Math.min(expiry, now + CONSENT_SECONDS),
        recipient_map: { [assetId]: [recipient] },
      }
      const facts: RgbWork = {
        node: chain.rpc[0] ?? '',
        known: mine.map(({ idx }) => `${idx}`),
        assetId,
        recipientId: to,
        units: `${units}`,
        along: `${along}`,
        expiry: body.expiration_timestamp,
      }
      const work = { rail: RAIL, ...facts }
      unsent.set(work, () => request(rgb, authorized, body))
      return work
    },
  }
  const tried = await checkTried(wallet, plan.action, to)
  return plan
}

export async function parseTransfer(rgb: Rgb, given: RgbTransferRequest): Promise<Intent> {
  const asset = findAsset(rgb, given.symbol.trim())
  const amount = parsePositiveAmount(given.amount)
  const text = given.invoice.trim()
  const invoice = await ask(rgb, 'decodergbinvoice', { invoice: text })
  check(rgb, invoice, asset, toBaseUnits(amount, asset))
  return {
    request: { ...given, invoice: text, symbol: asset.symbol, amount: formatAmount(amount) },
    once: onceFor(invoice.recipient_id),
    async plan(approved) {
      if (!approved || approved.details?.assetId === asset.address)
        return planTransfer(rgb, invoice, asset, amount)
      const message = `${asset.symbol} now names ${asset.address}, which is not the asset that was shown.`
      throw new PurserError('not_as_shown', message, 'Nothing was sent. Deny it, and have it proposed again.')
    },
  }
}
