// The calls of openapi.yaml in RGB-Tools/rgb-lightning-node that the wallet makes.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { ExactJson, exactJsonOf, Refusal, Units } from '../../../shared/families/rgb/json.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Follower, Wallet } from '../../core/wallet.ts'
import { type Authorized, openRgbAccess, type Question, type RgbAccess } from '../../keys/rgb.ts'
import type { Comparison } from '../comparison.ts'
import { exchange } from '../evm/rpc/http.ts'

const ANSWER_MS = 20_000
const HINT = 'Check that the node runs and is unlocked, and see `purser rgb connect`.'

const Word = v.pipe(v.string(), v.regex(/^[!-~]{1,200}$/))
const Assignment = v.object({ type: v.string(), value: v.optional(Units) })

const ANSWERS = {
  assetbalance: v.object({ settled: Units, spendable: Units }),
  assetmetadata: v.object({ precision: Units }),
  btcbalance: v.object({ vanilla: v.object({ settled: Units }) }),
  decodergbinvoice: v.object({
    recipient_id: Word,
    recipient_type: v.picklist(['Blind', 'Witness']),
    asset_id: v.nullish(Word),
    assignment: Assignment,
    network: Word,
    expiration_timestamp: v.nullish(Units),
    transport_endpoints: v.array(Word),
  }),
  estimatefee: v.object({ fee_rate: v.pipe(v.string(), v.toNumber(), v.minValue(0), v.maxValue(1000)) }),
  failtransfers: v.unknown(),
  listassets: v.object({
    nia: v.nullish(
      v.array(v.object({ asset_id: Word, ticker: v.string(), name: v.string(), issued_supply: Units })),
      [],
    ),
  }),
  listtransactions: v.object({ transactions: v.array(v.object({ txid: Word, fee: Units })) }),
  listtransfers: v.object({
    transfers: v.array(
      v.object({
        idx: Units,
        created_at: Units,
        updated_at: v.nullish(Units),
        assignments: v.nullish(v.array(Assignment), []),
        requested_assignment: v.nullish(Assignment),
        kind: v.string(),
        status: v.string(),
        txid: v.nullish(Word),
        recipient_id: v.nullish(v.string()),
        expiration_timestamp: v.nullish(Units),
      }),
    ),
  }),
  networkinfo: v.object({ network: Word, height: Units }),
  refreshtransfers: v.unknown(),
} satisfies Record<Question, v.GenericSchema>

export type Answer<Path extends Question> = v.InferOutput<(typeof ANSWERS)[Path]>

/** The wallet on the owner's node. */
export interface Rgb {
  wallet: Wallet
  chain: Chain
  comparison: Comparison
  follower(): Follower
  /** Why the last request got no answer. */
  problem?: string
}

export const accessOf = ({ wallet, chain }: Rgb): RgbAccess =>
  openRgbAccess(wallet.keys, chain.connection ?? '', chain.rpc[0] ?? '')

/** Fails with "node_refused" where the answer is an error in the node's form. */
export async function request(rgb: Rgb, { url, authorization }: Authorized, body?: object): Promise<string> {
  const asking = exchange(body ? 'POST' : 'GET', url, body ? exactJsonOf(body) : '', ANSWER_MS, authorization)
  const { status, body: text } = await asking.catch((error) => {
    rgb.problem = messageOf(error)
    throw new PurserError('chain_unreachable', `The RGB node cannot be reached: ${rgb.problem}.`, HINT)
  })
  rgb.problem = undefined
  if (status === 200) return text
  const refusal = v.safeParse(Refusal, text)
  if (!refusal.success)
    throw new PurserError('node_wrong', `The RGB node answered with HTTP ${status}.`, HINT)
  throw new PurserError('node_refused', `The RGB node said ${quote(refusal.output.error, 200)}.`, HINT, {
    status,
  })
}

const Declined = v.object({
  code: v.literal('node_refused'),
  cause: v.object({ status: v.pipe(v.number(), v.minValue(400), v.maxValue(499), v.notValue(408)) }),
})

/** Whether a request was turned away. After a timeout or a server's error, it may still be carried out. */
export const isDeclined = (error: unknown): boolean => v.is(Declined, error)

export async function ask<Path extends Question>(rgb: Rgb, path: Path, body?: object): Promise<Answer<Path>> {
  const json = v.safeParse(ExactJson, await request(rgb, accessOf(rgb).ask(path), body))
  const answer = v.safeParse(ANSWERS[path], json.output)
  if (json.success && answer.success) return answer.output
  throw new PurserError('node_wrong', `The RGB node's answer to /${path} is malformed.`, HINT)
}

/** An invoice is paid once, and is known by its recipient. */
export const onceFor = (recipientId: string): string => `rgb/${recipientId}`

export const EVERY_ASSET = { filter_asset_schemas: [] }

export type Transfer = Answer<'listtransfers'>['transfers'][number]

export const transfersOf = async (rgb: Rgb, assetId: string): Promise<Transfer[]> =>
  (await ask(rgb, 'listtransfers', { asset_filter: { type: 'Id', value: assetId } })).transfers
