import * as v from 'valibot'
import type { Node } from './node.ts'

export const Bytes = v.pipe(v.string(), v.regex(/^0x[0-9a-f]*$/i), v.toLowerCase())
export const Quantity = v.pipe(
  v.string(),
  v.regex(/^0x[0-9a-f]{1,64}$/i),
  v.transform<string, bigint>(BigInt),
)
const Count = v.pipe(Quantity, v.transform<bigint, number>(Number), v.safeInteger())

export const quantity = (value: number | bigint): string => `0x${value.toString(16)}`

export type BlockTag = number | 'latest' | 'pending'
const tag = (block: BlockTag): string => (typeof block === 'number' ? quantity(block) : block)

export const TRANSFER_TOPIC = '0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef'

const Block = v.object({ number: Count, hash: Bytes, timestamp: Count, baseFeePerGas: v.nullish(Quantity) })
export type Block = v.InferOutput<typeof Block>

export const Log = v.object({
  address: Bytes,
  topics: v.array(Bytes),
  data: Bytes,
  blockNumber: Count,
  blockHash: Bytes,
  transactionHash: Bytes,
  logIndex: Count,
})
export type Log = v.InferOutput<typeof Log>

const Receipt = v.object({
  transactionHash: Bytes,
  blockNumber: Count,
  blockHash: Bytes,
  status: Quantity,
  gasUsed: Quantity,
  effectiveGasPrice: Quantity,
  /** Chains of the OP stack charge this beside gas. */
  l1Fee: v.nullish(Quantity),
  logs: v.array(Log),
})
export type Receipt = v.InferOutput<typeof Receipt>

const FullBlock = v.object({
  hash: Bytes,
  transactions: v.array(
    v.object({
      hash: Bytes,
      from: Bytes,
      nonce: v.optional(Quantity),
      to: v.nullish(Bytes),
      input: v.optional(Bytes),
      value: v.optional(Quantity),
    }),
  ),
})

export interface Call {
  to: string
  data: string
  value: bigint
}

export const readBlock = (node: Node, block: BlockTag): Promise<Block> =>
  node.call('eth_getBlockByNumber', [tag(block), false], Block, true)

/** One entry for each node that has the block. */
export const pollBlocks = (node: Node, block: BlockTag): Promise<Block[]> =>
  node.poll('eth_getBlockByNumber', [tag(block), false], Block)

export const readFullBlock = (node: Node, block: number): Promise<v.InferOutput<typeof FullBlock>> =>
  node.call('eth_getBlockByNumber', [tag(block), true], FullBlock)

export const readNonce = (node: Node, address: string, block: BlockTag): Promise<number> =>
  node.call('eth_getTransactionCount', [address, tag(block)], Count)

/** The latest count by each node that answers. */
export const pollNonces = (node: Node, address: string): Promise<number[]> =>
  node.poll('eth_getTransactionCount', [address, 'latest'], Count)

export const readReceipt = (node: Node, hash: string, expected = false): Promise<Receipt | null> =>
  node.call('eth_getTransactionReceipt', [hash], v.nullable(Receipt), expected)

/** One entry for each node that answers, with nothing in it if that node has no receipt. */
export const pollReceipts = (node: Node, hash: string): Promise<(Receipt | null | undefined)[]> =>
  node.poll('eth_getTransactionReceipt', [hash], v.nullish(Receipt))

const Sent = v.object({ input: Bytes })

export const readInput = async (node: Node, hash: string): Promise<string> =>
  (await node.call('eth_getTransactionByHash', [hash], Sent, true)).input

/** As `pollReceipts`, for a transaction that may still be in the pool. */
export const pollTransaction = (node: Node, hash: string): Promise<unknown[]> =>
  node.poll('eth_getTransactionByHash', [hash], v.nullish(Sent))

export const readCode = (node: Node, address: string, block: BlockTag = 'latest'): Promise<string> =>
  node.call('eth_getCode', [address, tag(block)], Bytes)

/** The latest code by each node that answers. */
export const pollCode = (node: Node, address: string): Promise<string[]> =>
  node.poll('eth_getCode', [address, 'latest'], Bytes)

/** As `pollReceipts`, for a call. */
export const pollContract = (node: Node, to: string, data: string, block: BlockTag): Promise<string[]> =>
  node.poll('eth_call', [{ to, data }, tag(block)], Bytes)

/** EIP-7702 leaves a marker as the code of an ordinary account that has delegated. */
export const isContractCode = (code: string): boolean => code !== '0x' && !code.startsWith('0xef0100')

export const readContract = (
  node: Node,
  to: string,
  data: string,
  block: BlockTag = 'latest',
): Promise<string> => node.call('eth_call', [{ to, data }, tag(block)], Bytes)

export const readCoinBalance = (node: Node, address: string, block: BlockTag = 'latest'): Promise<bigint> =>
  node.call('eth_getBalance', [address, tag(block)], Quantity)

export const readLogs = (
  node: Node,
  filter: { address: string[]; topics: (string | string[] | null)[] },
  from: number,
  to: BlockTag,
): Promise<Log[]> =>
  node.call('eth_getLogs', [{ ...filter, fromBlock: tag(from), toBlock: tag(to) }], v.array(Log))

/** What all nodes that answer have, together. */
export const pollLogs = async (...[node, filter, from, to]: Parameters<typeof readLogs>): Promise<Log[]> =>
  (
    await node.poll('eth_getLogs', [{ ...filter, fromBlock: tag(from), toBlock: tag(to) }], v.array(Log))
  ).flat()

export const estimateGas = (node: Node, from: string, { to, data, value }: Call): Promise<bigint> =>
  node.call('eth_estimateGas', [{ from, to, data, value: quantity(value) }], Quantity)
