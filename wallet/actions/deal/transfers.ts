import * as v from 'valibot'
import { ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import { decode } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { Bytes, Quantity, readReceipt, TRANSFER_TOPIC } from '../../families/evm/rpc/reads.ts'

const Sent = v.nullable(v.object({ from: Bytes, to: v.nullish(Bytes), value: Quantity, input: Bytes }))

/** Addresses are in lower case, and the chain's own coin has the zero address. */
export interface Transfer {
  token: string
  from: string
  to: string
  units: bigint
}

export interface Mined {
  block: number
  sender: string
  target: string
  input: string
  /** Of assets that the wallet knows. Zero-value transfers, which anyone can cause, are left out. */
  transfers: Transfer[]
}

const addressIn = (topic = ''): string => decode(['address'], topic)[0].toLowerCase()

/** What a transaction moved, or undefined while it is in no block. */
export async function readMined(evm: Evm, hash: string): Promise<Mined | undefined> {
  const [receipt, sent] = await Promise.all([
    readReceipt(evm.node(), hash, true),
    evm.node().call('eth_getTransactionByHash', [hash], Sent, true),
  ])
  if (!receipt || !sent) return undefined
  const known = evm.chain.tokens.map(({ address }) => address?.toLowerCase())
  const ofTokens = receipt.logs
    .filter(({ address, topics }) => known.includes(address) && topics[0] === TRANSFER_TOPIC)
    .map(({ address, topics, data }) => ({
      token: address,
      from: addressIn(topics[1]),
      to: addressIn(topics[2]),
      units: decode(['uint256'], data)[0],
    }))
  const ofCoin = { token: ZERO_ADDRESS, from: sent.from, to: sent.to ?? '', units: sent.value }
  const transfers = receipt.status === 1n ? [ofCoin, ...ofTokens].filter(({ units }) => units > 0n) : []
  return { block: receipt.blockNumber, sender: sent.from, target: ofCoin.to, input: sent.input, transfers }
}
