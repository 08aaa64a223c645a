import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Received } from '../../../shared/money/proposal.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { wordAt } from './contracts.ts'
import type { Evm } from './evm.ts'
import { feeInCoin } from './fees.ts'
import {
  pollReceipts,
  type Receipt,
  readNonce,
  readReceipt,
  readTransactions,
  TRANSFER_TOPIC,
  word,
} from './rpc/reads.ts'
import { signAttempt } from './transactions.ts'
import { type EvmWork, mainOf, type Step, type Transaction, workOf } from './work.ts'

export type Outcome = NonNullable<Transaction['outcome']>

function proofIn({ proof }: Transaction, { logs }: Receipt): Outcome['proof'] {
  const found = logs.findLast(
    ({ address, topics }) =>
      address === proof?.address.toLowerCase() &&
      proof.topics.every((topic, at) => topic === null || topic === topics[at]),
  )
  return found && { topics: found.topics, data: found.data }
}

function failureOf(evm: Evm, transaction: Transaction, receipt: Receipt): string | undefined {
  if (transaction.attempts.some(({ hash, cancels }) => cancels && hash === receipt.transactionHash)) {
    return 'The owner cancelled it.'
  }
  if (receipt.status !== 1n) return 'The transaction reverted.'
  if (transaction.proof && !proofIn(transaction, receipt))
    return 'The contract did not log what it was asked to do.'
  const token = transaction.transfers?.toLowerCase()
  const from = `0x${word(evm.address)}`
  const moved = receipt.logs.some(
    ({ address, topics }) => address === token && topics[0] === TRANSFER_TOPIC && topics[1] === from,
  )
  return token && !moved ? 'The token made no transfer.' : undefined
}

/** A failure frees a budget, so it waits for as long as another node shows a success. */
async function isContradicted(evm: Evm, transaction: Transaction): Promise<boolean> {
  if (evm.chain.rpc.length === 1) return false
  const receipts = await Promise.all(transaction.attempts.map(({ hash }) => pollReceipts(evm.node(), hash)))
  return receipts.flat().some((receipt) => receipt && failureOf(evm, transaction, receipt) === undefined)
}

/** Undefined while the receipt is not at the confirmation depth, or the nodes disagree. */
export async function outcomeOf(
  evm: Evm,
  transaction: Transaction,
  receipt: Receipt,
  safeBlock: number,
): Promise<Outcome | undefined> {
  if (receipt.blockNumber > safeBlock) return undefined
  const failure = failureOf(evm, transaction, receipt)
  if (failure && (await isContradicted(evm, transaction))) return undefined
  const fee = receipt.gasUsed * receipt.effectiveGasPrice + (receipt.l1Fee ?? 0n)
  const proof = proofIn(transaction, receipt)
  return { hash: receipt.transactionHash, block: receipt.blockNumber, fee: `${fee}`, failure, proof }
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
  let [unused, used] = [plannedAt, safeBlock]
  while (used - unused > 1) {
    const middle = Math.floor((unused + used) / 2)
    if (await usedBy(middle)) used = middle
    else unused = middle
  }
  const from = evm.address.toLowerCase()
  const taker = (await readTransactions(evm.node(), used)).find(
    (each) => each.from === from && each.nonce === BigInt(nonce),
  )
  if (!taker || attempts.some(({ hash }) => hash === taker.hash)) return undefined
  evm.wallet.freeze.set(
    `On ${evm.chain.name}, transaction ${taker.hash} was signed with this wallet's key but is not in the journal.`,
  )
  return { block: used, fee: '0', failure: `Transaction ${taker.hash} took its place.` }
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
  return receipt
    ? outcomeOf(evm, transaction, receipt, safeBlock)
    : findReplacement(evm, transaction, safeBlock)
}

export function receivedOn(chain: string, asset: Asset, units: bigint, txHash: string): Received {
  return { chain, symbol: asset.symbol, amount: formatAmount(fromBaseUnits(units, asset)), txHash }
}

/** Ends a proposal whose transactions all have an outcome. */
export function settle(evm: Evm, record: ProposalRecord, blockTimeMs: number, received?: Received): void {
  const work = workOf(record)
  const { hash = record.proposal.txHash, failure } = mainOf(work).outcome ?? {}
  const wei = work.transactions.reduce(
    (total, { outcome, paysFee, value }) =>
      total + BigInt(outcome?.fee ?? 0) + BigInt(paysFee && !outcome?.failure ? value : 0),
    0n,
  )
  const remains = work.transactions.some(({ cleansUp, outcome }) => cleansUp && outcome?.failure)
  const note = remains ? `${failure} Its allowance could not be taken back.` : failure
  const status = failure ? 'failed' : 'confirmed'
  evm.wallet.book.settle(
    record,
    { status, txHash: hash, feePaid: feeInCoin(evm, wei), received, note },
    blockTimeMs,
  )
}

/** The revocation was decided and reserved with the action, so it is signed at the rates that were reserved. */
async function cleanUp(evm: Evm, work: EvmWork, revoke: Step): Promise<void> {
  const { attempts, outcome, plannedAt } = mainOf(work)
  const rates = { maxFeePerGas: BigInt(attempts[0]?.maxFeePerGas ?? 0), tip: BigInt(attempts[0]?.tip ?? 0) }
  const nonce = evm.nonces.next()
  const attempt = await signAttempt(evm, revoke, nonce, rates)
  work.transactions.push({
    ...revoke,
    nonce,
    plannedAt: outcome?.block ?? plannedAt,
    attempts: [attempt],
    cleansUp: true,
  })
}

/**
 * Notes a transaction's outcome, in a turn. Once all of a proposal's have one, it is settled, unless an
 * allowance must be taken back or a bridge must deliver first. Returns whether there is such a step to follow.
 */
export async function conclude(
  evm: Evm,
  record: ProposalRecord,
  transaction: Transaction,
  outcome: Outcome,
  headTimeMs: number,
): Promise<boolean> {
  const work = workOf(record)
  const { transactions, revoke, returns, crossing } = work
  transaction.outcome = outcome
  const main = mainOf(work)
  const { hash: txHash = '', block = 0, failure, proof } = main.outcome ?? {}
  const units = returns && proof && !failure ? wordAt(proof.data, 0) : undefined

  const debit = BigInt(outcome.fee) + (outcome.failure ? 0n : BigInt(transaction.value))
  const credit =
    units && transaction === main && !returns?.address ? { units: `${units}`, txHash, block } : undefined
  evm.nonces.record(transaction.nonce, { id: record.proposal.id, debit: `${debit}`, credit })
  if (transactions.some((each) => !each.outcome)) return false

  const { proposal } = record
  const granted = transactions.at(-1) === main && !transactions.at(-2)?.outcome?.failure
  if (failure && revoke && granted) {
    await cleanUp(evm, work, revoke)
    record.proposal = { ...proposal, note: `${failure} Its allowance is being taken back.` }
    evm.wallet.book.save(record, { change: 'revoking' })
    return true
  }
  if (!failure && crossing) {
    const note = `It has left ${evm.chain.name}, and is confirmed when it arrives on ${proposal.action.receive?.chain}.`
    record.proposal = { ...proposal, txHash, note }
    evm.wallet.book.save(record, { change: 'departed' })
    return true
  }
  settle(
    evm,
    record,
    headTimeMs,
    returns && units ? receivedOn(evm.chain.name, returns, units, txHash) : undefined,
  )
  return false
}
