// POST /listassets, as openapi.yaml in RGB-Tools/rgb-lightning-node describes it.

import * as v from 'valibot'
import type { Config } from '../../../shared/config/config.ts'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { ExactJson, Refusal, Units } from '../../../shared/families/rgb/json.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { describeIssue } from '../../../shared/schema.ts'
import { quote, visible } from '../../../shared/wording/text.ts'

const TIMEOUT_MS = 10_000
const MAX_REPLY_BYTES = 16 * 1024 * 1024
const HINT = 'Check that the node runs and is unlocked, and "rgb" in config.json.'

const SCHEMAS = ['nia', 'uda', 'cfa', 'ifa'] as const

/** Amounts are in whole units. */
export const RgbAsset = v.object({
  assetId: v.string(),
  schema: v.picklist(SCHEMAS),
  ticker: v.optional(v.string()),
  name: v.string(),
  precision: v.number(),
  /** What is settled on the chain. */
  balance: v.string(),
  /** What the balance will be once all transfers have settled. */
  future: v.string(),
  spendable: v.string(),
  /** What the node's Lightning channels can send and receive. */
  offchainOutbound: v.string(),
  offchainInbound: v.string(),
})
export type RgbAsset = v.InferOutput<typeof RgbAsset>

const Listed = v.nullish(
  v.array(
    v.object({
      asset_id: v.string(),
      ticker: v.optional(v.string()),
      name: v.string(),
      precision: v.pipe(Units, v.maxValue(18n), v.toNumber()),
      balance: v.object({
        settled: Units,
        future: Units,
        spendable: Units,
        offchain_outbound: Units,
        offchain_inbound: Units,
      }),
    }),
  ),
)

// Older nodes know no inflatable assets.
const Reply = v.pipe(
  ExactJson,
  v.object({
    nia: v.nonOptional(Listed),
    uda: v.nonOptional(Listed),
    cfa: v.nonOptional(Listed),
    ifa: Listed,
  }),
)

type Node = NonNullable<Config['rgb']>

async function post({ url, token }: Node, signal: AbortSignal): Promise<{ status: number; text: string }> {
  const response = await fetch(`${url.replace(/\/+$/, '')}/listassets`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    // An empty filter lists every schema.
    body: JSON.stringify({ filter_asset_schemas: [] }),
    redirect: 'error',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  })
  let size = 0
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length
      if (size > MAX_REPLY_BYTES) throw new Error('its answer is too large')
      next.enqueue(chunk)
    },
  })
  return { status: response.status, text: await new Response(response.body?.pipeThrough(limit)).text() }
}

export async function listAssets(node: Node, signal: AbortSignal): Promise<RgbAsset[]> {
  const { status, text } = await post(node, signal).catch((error) => {
    const why = messageOf(error?.cause ?? error)
    throw new PurserError('chain_unreachable', `The RGB node cannot be reached: ${why}.`, HINT)
  })
  if (status !== 200) {
    const refusal = v.safeParse(Refusal, text)
    const why = refusal.success ? `: ${quote(refusal.output.error, 200)}` : ''
    throw new PurserError('node_refused', `The RGB node answered with HTTP ${status}${why}.`, HINT)
  }
  return assetsIn(text)
}

/** Reads the node's answer. */
export function assetsIn(text: string): RgbAsset[] {
  const reply = v.safeParse(Reply, text)
  if (!reply.success) {
    const why = describeIssue(reply.issues[0])
    throw new PurserError('node_wrong', `The RGB node's answer is no list of assets: ${why}.`, HINT)
  }

  return SCHEMAS.flatMap((schema) =>
    (reply.output[schema] ?? []).map(({ asset_id, ticker, name, precision, balance }) => {
      const whole = (units: bigint): string =>
        formatAmount(fromBaseUnits(units, { symbol: name, decimals: precision }))
      return {
        assetId: visible(asset_id),
        schema,
        ticker: ticker && visible(ticker),
        name: visible(name),
        precision,
        balance: whole(balance.settled),
        future: whole(balance.future),
        spendable: whole(balance.spendable),
        offchainOutbound: whole(balance.offchain_outbound),
        offchainInbound: whole(balance.offchain_inbound),
      }
    }),
  )
}
