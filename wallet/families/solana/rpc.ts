// Solana's JSON-RPC, as far as Purser reads it: https://solana.com/docs/rpc
import { base58 } from '@scure/base'
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { GENESIS } from '../../../shared/families/solana/chains.ts'
import { TOKEN } from '../../../shared/families/solana/programs.ts'
import type { Asset, Chain } from '../../../shared/money/assets.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { ChainCheck } from '../evm/rpc/endpoint.ts'
import { createNode, type Node } from '../evm/rpc/node.ts'
import { Base58, Count, Lamports, Mined } from './mined.ts'

export interface Nodes {
  /** Whichever answers first. */
  any: Node
  /** Each by itself, for a proof that must rest on one node's view of the chain. */
  each: Node[]
}

export function createNodes(chain: Chain): Nodes {
  const check: ChainCheck = {
    method: 'getGenesisHash',
    whyWrong: (hash) =>
      String(hash).slice(0, 32) === GENESIS.get(chain.chainId)
        ? undefined
        : `it serves another cluster, whose genesis hash is ${quote(String(hash))}`,
  }
  return {
    any: createNode(chain, check),
    each: chain.rpc.map((url) => createNode({ ...chain, rpc: [url] }, check)),
  }
}

type Commitment = 'confirmed' | 'finalized'

const inContext = <S extends v.GenericSchema>(value: S) =>
  v.object({ context: v.object({ slot: Count }), value })

const Bytes = v.pipe(
  v.tuple([v.pipe(v.string(), v.base64())]),
  v.transform(([text]) => Buffer.from(text, 'base64')),
)
const AccountInfo = v.object({ lamports: Lamports, owner: Base58, executable: v.boolean(), data: Bytes })
export type AccountInfo = v.InferOutput<typeof AccountInfo>

export async function readAccounts(
  node: Node,
  addresses: string[],
  commitment: Commitment,
  minContextSlot = 0,
) {
  // A program's code may be megabytes, and nothing here reads past a token account's size.
  const options = { commitment, minContextSlot, encoding: 'base64', dataSlice: { offset: 0, length: 165 } }
  const Accounts = inContext(v.pipe(v.array(v.nullable(AccountInfo)), v.length(addresses.length)))
  const { context, value } = await node.call('getMultipleAccounts', [addresses, options], Accounts)
  return { slot: context.slot, accounts: value }
}

/** Undefined for anything but a token account, such as an address that only holds lamports. */
export function holdingIn(account?: AccountInfo | null) {
  if (account?.owner !== TOKEN || account.data.length !== 165) return undefined
  const { data } = account
  return {
    owner: base58.encode(data.subarray(32, 64)),
    units: data.readBigUInt64LE(64),
    isFrozen: data[108] === 2,
  }
}

export const unitsIn = (account: AccountInfo | null | undefined, { address }: Asset): bigint =>
  (address ? holdingIn(account)?.units : account?.lamports) ?? 0n

const CLOCK = 'SysvarC1ock11111111111111111111111111111111'

/** The last finalized block. */
export interface Tip {
  slot: number
  height: number
  timeMs: number
}

export async function readTip(node: Node): Promise<Tip> {
  const Epoch = v.object({ absoluteSlot: Count, blockHeight: Count })
  const [{ absoluteSlot, blockHeight }, { accounts }] = await Promise.all([
    node.call('getEpochInfo', [{ commitment: 'finalized' }], Epoch),
    readAccounts(node, [CLOCK], 'finalized'),
  ])
  const clock = accounts[0]?.data
  const timeMs = clock?.length === 40 ? Number(clock.readBigInt64LE(32)) * 1000 : 0
  return { slot: absoluteSlot, height: blockHeight, timeMs }
}

/** A transaction that names the blockhash can be in no slot up to `slot`, and no block above `lastValidHeight`. */
export interface Lifetime {
  blockhash: string
  slot: number
  lastValidHeight: number
}

export async function readLifetime(node: Node): Promise<Lifetime> {
  // Unlike a check, a transform does not run on text that has failed the step before it.
  const Hash = v.pipe(Base58, v.transform(base58.decode), v.length(32), v.transform(base58.encode))
  const Latest = inContext(v.object({ blockhash: Hash, lastValidBlockHeight: Count }))
  const { context, value } = await node.call('getLatestBlockhash', [{ commitment: 'confirmed' }], Latest)
  return { blockhash: value.blockhash, slot: context.slot, lastValidHeight: value.lastValidBlockHeight }
}

/**
 * Whether a new block can still name the blockhash, or one that is not yet finalized could. The answer is as of
 * the finalized `slot`, which is no earlier than the one given: behind one URL there may be many nodes.
 */
export async function readValidity(node: Node, blockhash: string, minContextSlot: number) {
  const ask = (commitment: string) =>
    node.call('isBlockhashValid', [blockhash, { commitment, minContextSlot }], inContext(v.boolean()))
  const [processed, finalized] = await Promise.all([ask('processed'), ask('finalized')])
  return { isLive: processed.value || finalized.value, slot: finalized.context.slot }
}

const UNIT_PRICE = { least: 10_000, most: 2_000_000 }

/** What would have got into three of four recent blocks. Whatever a node says, it stays under 0.0002 SOL a payment. */
export async function readUnitPrice(node: Node, writable: string[]): Promise<number> {
  const Fees = v.array(v.object({ prioritizationFee: Count }))
  const fees = await node.call('getRecentPrioritizationFees', [writable], Fees)
  const prices = fees.map(({ prioritizationFee }) => prioritizationFee).sort((a, b) => a - b)
  const usual = prices[Math.floor(prices.length * 0.75)] ?? 0
  return Math.min(Math.max(usual, UNIT_PRICE.least), UNIT_PRICE.most)
}

/** The fewest lamports that an address may hold, unless it holds none. */
export const readLeastBalance = (node: Node): Promise<bigint> =>
  node.call('getMinimumBalanceForRentExemption', [0], Lamports)

/** The oldest slot of the node's history. */
export const readFirstSlot = (node: Node): Promise<number> => node.call('getFirstAvailableBlock', [], Count)

const Listed = v.object({ signature: Base58, slot: Count, confirmationStatus: v.nullish(v.string()) })
export type Listed = v.InferOutput<typeof Listed>

const PAGE = 1000

/** The transactions that name an address, from `since.slot` on and after `since.signature`, oldest first. */
export async function listSince(
  node: Node,
  address: string,
  since: { slot: number; signature?: string },
  view: { commitment: Commitment; minContextSlot?: number },
): Promise<Listed[]> {
  const listed: Listed[] = []
  for (;;) {
    const options = { ...view, limit: PAGE, until: since.signature, before: listed.at(-1)?.signature }
    const page = await node.call('getSignaturesForAddress', [address, options], v.array(Listed))
    const wanted = page.filter(({ slot }) => slot >= since.slot)
    listed.push(...wanted)
    if (wanted.length < PAGE || page.at(-1)?.signature === options.before) return listed.reverse()
  }
}

export async function readNewest(node: Node, address: string, before?: string): Promise<Listed | undefined> {
  const options = { commitment: 'finalized', limit: 1, before }
  return (await node.call('getSignaturesForAddress', [address, options], v.array(Listed)))[0]
}

export function readMined(node: Node, txid: string): Promise<Mined | null> {
  const options = { commitment: 'confirmed', encoding: 'json', maxSupportedTransactionVersion: 1 }
  return node.call('getTransaction', [txid, options], v.nullable(Mined), true)
}

export async function requireMined(node: Node, txid: string): Promise<Mined> {
  const mined = await readMined(node, txid)
  if (mined) return mined
  const hint = 'Try again, or have the owner choose another RPC URL.'
  throw new PurserError('node_wrong', `The node lists the transaction ${txid} and does not serve it.`, hint)
}
