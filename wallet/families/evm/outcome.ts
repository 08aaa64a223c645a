import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Received } from '../../../shared/money/proposal.ts'
import type { Conclusion, Outcome as Ending, Resigning } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { addressTopic, decode } from './contracts.ts'
import type { Evm } from './evm.ts'
import { feeInCoin } from './fees.ts'
import { KEPT_BLOCKS } from './log-cursor.ts'
import { firstBlockWhere, readTaker } from './rpc/bisect.ts'
import {
  type Log,
  pollNonces,
  pollReceipts,
  type Receipt,
  readCode,
  readNonce,
  readReceipt,
  TRANSFER_TOPIC,
} from './rpc/reads.ts'
import { signAttempt } from './transactions.ts'
import { mainOf, type Step, type Transaction, workOf } from './work.ts'

export type Outcome = NonNullable<Transaction['outcome']>

type Checks = Pick<Step, 'transfers' | 'proof'>

export function proofIn({ proof }: Checks, logs: Log[]): Outcome['proof'] {
  const found = logs.findLast(
    ({ address, topics }) =>
      address === proof?.address.toLowerCase() &&
      proof.topics.every((topic, at) => topic === null || topic === topics[at]),
  )
  return found && { topics: found.topics, data: found.data }
}

/** Why the logs of a step that did not revert fail to show that it was done. */
export function failureIn(evm: Evm, step: Checks, logs: Log[]): string | undefined {
  if (step.proof && !proofIn(step, logs)) return 'The contract did not log what it was asked to do.'
  const token = step.transfers?.toLowerCase()
  const from = addressTopic(evm.address)
  const moved = logs.some(
    ({ address, topics }) => address === token && topics[0] === TRANSFER_TOPIC && topics[1] === from,
  )
  return token && !moved ? 'The token made no transfer.' : undefined
}

function failureOf(evm: Evm, transaction: Transaction, receipt: Receipt): string | undefined {
  if (transaction.attempts.some(({ hash, cancels }) => cancels && hash === receipt.transactionHash)) {
    return 'The owner cancelled it.'
  }
  return receipt.status === 1n ? failureIn(evm, transaction, receipt.logs) : 'The transaction reverted.'
}

/** A failure frees a budget, so it waits for as long as another node shows the nonce unused, or a success. */
async function isContradicted(evm: Evm, transaction: Transaction, failed?: string): Promise<boolean> {
  if (evm.chain.rpc.length === 1) return false
  // The counts come first, so that what is mined between the two questions shows in the receipts.
  if ((await pollNonces(evm.node(), evm.address)).some((count) => count <= transaction.nonce)) return true
  // What failed may be a bump that the journal lacks.
  const hashes = new Set([failed ?? [], transaction.attempts.map(({ hash }) => hash)].flat())
  const receipts = await Promise.all([...hashes].map((hash) => pollReceipts(evm.node(), hash)))
  return receipts.flat().some((receipt) => receipt && failureOf(evm, transaction, receipt) === undefined)
}

const feeOf = ({ gasUsed, effectiveGasPrice, l1Fee }: Receipt): string =>
  `${gasUsed * effectiveGasPrice + (l1Fee ?? 0n)}`

/** Undefined while the receipt is not at the confirmation depth, or the nodes disagree. */
export async function outcomeOf(
  evm: Evm,
  transaction: Transaction,
  receipt: Receipt,
  safeBlock: number,
): Promise<Outcome | undefined> {
  if (receipt.blockNumber > safeBlock) return undefined
  const failure = failureOf(evm, transaction, receipt)
  if (failure && (await isContradicted(evm, transaction, receipt.transactionHash))) return undefined
  const proof = proofIn(transaction, receipt.logs)
  return {
    hash: receipt.transactionHash,
    block: receipt.blockNumber,
    blockHash: receipt.blockHash,
    fee: feeOf(receipt),
    failure,
    proof,
  }
}

/**
 * A used nonce with no receipt proves nothing, since a node may just lack the receipt. The proof is the
 * other transaction itself, in the block where the account's count passed this nonce.
 */
async function findReplacement(
  evm: Evm,
  transaction: Transaction,
  safeBlock: number,
): Promise<Outcome | undefined> {
  const { nonce, attempts, plannedAt } = transaction
  const usedBy = async (block: number): Promise<boolean> =>
    (await readNonce(evm.node(), evm.address, block)) > nonce
  if (safeBlock <= plannedAt || !(await usedBy(safeBlock))) return undefined
  const lentFor = evm.nonces.lentFor(nonce)
  let used = await firstBlockWhere(usedBy, plannedAt, safeBlock)
  // A delegation may have landed just before the planning, where the count did not show it yet.
  if (lentFor !== undefined && (await usedBy(used - 1)))
    used = await firstBlockWhere(usedBy, Math.max(0, plannedAt - KEPT_BLOCKS), plannedAt)
  // The height at the planning was one node's word, and the nonce may have been used by then.
  if (await usedBy(used - 1)) return undefined
  const { taker, blockHash } = await readTaker(evm.node(), evm.address, nonce, used)
  if (!taker && lentFor !== undefined && lentFor === (await readCode(evm.node(), evm.address, used)))
    return {
      block: used,
      blockHash,
      fee: '0',
      failure: "A change of the wallet's delegation took its nonce. Propose it again.",
    }
  if (!taker || used <= plannedAt || attempts.some(({ hash }) => hash === taker.hash)) return undefined
  evm.lost.report(
    `On ${evm.chain.name}, transaction ${taker.hash} was signed with this wallet's key but is not in the journal.`,
    nonce,
    nonce + 1,
  )
  // A restored journal lacks the later bumps of what it has, and one of those may be what was mined.
  const { to, data, value } = transaction
  if (taker.to === to.toLowerCase() && taker.input === data.toLowerCase() && taker.value === BigInt(value)) {
    const receipt = await readReceipt(evm.node(), taker.hash, true)
    return receipt ? outcomeOf(evm, transaction, receipt, safeBlock) : undefined
  }
  const replaced = { block: used, blockHash, fee: '0', failure: `Transaction ${taker.hash} took its place.` }
  if (taker.to !== taker.from || taker.input !== '0x' || taker.value !== 0n) return replaced
  // It is a cancel, whose fee is this proposal's.
  const receipt = await readReceipt(evm.node(), taker.hash, true)
  return receipt ? { ...replaced, fee: feeOf(receipt) } : undefined
}

/** From whichever node has one. */
async function findReceipt(evm: Evm, { attempts }: Transaction): Promise<Receipt | undefined> {
  const receipts = await Promise.all(attempts.map(({ hash }) => readReceipt(evm.node(), hash, true)))
  return receipts.find(Boolean) ?? undefined
}

/** For a transaction whose nonce is used, and of which the first node has no receipt. */
export async function findOutcome(
  evm: Evm,
  transaction: Transaction,
  safeBlock: number,
): Promise<Outcome | undefined> {
  const receipt = await findReceipt(evm, transaction)
  if (receipt) return outcomeOf(evm, transaction, receipt, safeBlock)
  const outcome = await findReplacement(evm, transaction, safeBlock)
  return outcome?.failure && (await isContradicted(evm, transaction)) ? undefined : outcome
}

export function receivedOn(chain: string, asset: Asset, units: bigint, txHash: string): Received {
  return { chain, symbol: asset.symbol, amount: formatAmount(fromBaseUnits(units, asset)), txHash }
}

/** How a proposal ends whose transactions all have an outcome. */
export function endingOf(evm: Evm, record: ProposalRecord, received?: Received): Ending {
  const work = workOf(record)
  const { hash = record.proposal.txHash, failure } = mainOf(work).outcome ?? {}
  const wei = work.transactions.reduce(
    (total, { outcome, paysFee, value }) =>
      total + BigInt(outcome?.fee ?? 0) + BigInt(paysFee && !outcome?.failure ? value : 0),
    0n,
  )
  const remains = work.transactions.some(({ cleansUp, outcome }) => cleansUp && outcome?.failure)
  const isUndrawn = work.transactions.some(({ draws, outcome }) => draws && outcome?.failure)
  const cause = failure && isUndrawn ? `Nothing was drawn from the reserve. ${failure}` : failure
  const note = remains ? `${failure} Its allowance could not be taken back.` : cause
  return {
    status: failure ? 'failed' : 'confirmed',
    txHash: hash,
    feePaid: feeInCoin(evm, wei),
    received,
    note,
  }
}

/** The revocation was reserved with the action, so it is signed at the rates that were reserved. */
function cleanUp(evm: Evm, record: ProposalRecord, revoke: Step): Resigning {
  const work = workOf(record)
  const { attempts, outcome, plannedAt } = mainOf(work)
  const rates = { maxFeePerGas: BigInt(attempts[0]?.maxFeePerGas ?? 0), tip: BigInt(attempts[0]?.tip ?? 0) }
  return {
    record,
    fee: feeInCoin(evm, BigInt(revoke.gas) * rates.maxFeePerGas),
    async sign(grant) {
      const nonce = evm.nonces.next()
      const attempts = [await signAttempt(evm, grant, revoke, nonce, rates)]
      work.transactions.push({
        ...revoke,
        nonce,
        plannedAt: outcome?.block ?? plannedAt,
        attempts,
        cleansUp: true,
      })
    },
  }
}

/** The base units that came back in the action's own transaction, if any were to. */
function unitsReturned(record: ProposalRecord): bigint | undefined {
  const work = workOf(record)
  const { failure, proof } = mainOf(work).outcome ?? {}
  return work.returns && proof && !failure ? decode(['uint256'], proof.data)[0] : undefined
}

/** Notes one transaction's outcome, and what it did to the balance of the gas coin. */
export function noteOutcome(
  evm: Evm,
  record: ProposalRecord,
  transaction: Transaction,
  outcome?: Outcome,
): void {
  if (!outcome) return
  const work = workOf(record)
  transaction.outcome = outcome
  const { hash: txHash = '', block, fee, failure } = outcome
  const debit = BigInt(fee) + (failure ? 0n : BigInt(transaction.value))
  const units = transaction === mainOf(work) && !work.returns?.address ? unitsReturned(record) : undefined
  const credit = units ? { units: `${units}`, txHash, block } : undefined
  evm.nonces.record(transaction.nonce, { id: record.proposal.id, debit: `${debit}`, credit })
}

/** Once all its transactions have an outcome it ends, unless an allowance must be taken back or a bridge must deliver. */
export function conclude(evm: Evm, record: ProposalRecord, blockTimeMs: number): Conclusion | undefined {
  const work = workOf(record)
  const { transactions, revoke, returns, crossing } = work
  if (transactions.some(({ outcome }) => !outcome) || work.hasDeparted) return undefined
  const main = mainOf(work)
  const { hash: txHash = '', failure } = main.outcome ?? {}

  const granted = transactions.at(-1) === main && !transactions.at(-2)?.outcome?.failure
  if (failure && revoke && granted)
    return { cleanUp: cleanUp(evm, record, revoke), note: `${failure} Its allowance is being taken back.` }
  if (!failure && crossing) {
    work.hasDeparted = true
    const note = `It has left ${evm.chain.name}, and is confirmed when it arrives on ${record.proposal.action.receive?.chain}.`
    return { change: 'departed', progress: { txHash, note } }
  }
  const units = unitsReturned(record)
  const received = returns && units ? receivedOn(evm.chain.name, returns, units, txHash) : undefined
  const { block = 0, blockHash } = transactions.at(-1)?.outcome ?? {}
  const anchor = blockHash === undefined ? undefined : { block, hashes: [blockHash] }
  return { outcome: endingOf(evm, record, received), blockTimeMs, anchor }
}
