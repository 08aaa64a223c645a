// Chains of the OP stack, such as Base, charge for posting a transaction to Ethereum, beside its gas.
// A node refuses a transaction that leaves too little of the balance for that.
import { PROTOCOLS } from '../../../shared/families/evm/protocols.ts'
import { decode, method } from './contracts.ts'
import type { Evm } from './evm.ts'
import { isRevert } from './rpc/node.ts'
import { readContract } from './rpc/reads.ts'

const GAS_PRICE_ORACLE = '0x420000000000000000000000000000000000000F'
const BASE = 8453

/** The oracle is asked about this many bytes, and a longer transaction counts as several such. */
const PORTION_BYTES = 256
/** An unsigned transaction's fields beside its calldata. */
const ENVELOPE_BYTES = 100
/** Room for Ethereum's fees to rise before the transaction is in a block. */
const MARGIN = 2n

const UPPER_BOUND = method('getL1FeeUpperBound(uint256)')(PORTION_BYTES)

const withoutOracle = new WeakSet<Evm>()

/** What to reserve for a transaction with this calldata, in wei. */
export type L1Fee = (data: string) => bigint

/** A chain that the owner added is asked once whether it has the oracle. */
export async function readL1Fee(evm: Evm): Promise<L1Fee> {
  const { chainId } = evm.chain
  if (withoutOracle.has(evm) || (chainId !== BASE && PROTOCOLS[chainId])) return () => 0n
  const answer = await readContract(evm.node(), GAS_PRICE_ORACLE, UPPER_BOUND).catch((error) =>
    isRevert(error) ? '0x' : Promise.reject(error),
  )
  if (answer === '0x' && chainId !== BASE) withoutOracle.add(evm)
  const [perPortion] = answer === '0x' ? [0n] : decode(['uint256'], answer)
  return (data) => MARGIN * perPortion * BigInt(Math.ceil((ENVELOPE_BYTES + data.length / 2) / PORTION_BYTES))
}
