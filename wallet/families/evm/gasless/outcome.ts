// What became of an operation whose nonce is used, as the chain's own logs show it.
import { hasCode } from '../../../../shared/errors.ts'
import { ENTRY_POINT } from '../../../../shared/families/evm/gasless.ts'
import { larger } from '../../../../shared/money/amount.ts'
import type { Outcome } from '../../../core/rail.ts'
import type { Anchor } from '../../../core/record.ts'
import { addressTopic, decode, encode, eventTopic } from '../contracts.ts'
import type { Evm } from '../evm.ts'
import { failureIn, proofIn, receivedOn } from '../outcome.ts'
import { readLogsAfter } from '../rpc/logs.ts'
import {
  type Log,
  pollLogs,
  pollNonces,
  pollReceipts,
  type Receipt,
  readInput,
  readReceipt,
  TRANSFER_TOPIC,
} from '../rpc/reads.ts'
import { type Step, workOf } from '../work.ts'
import type { Bundler } from './bundler.ts'
import { fullNonce, type History, pollCounts } from './history.ts'
import { feeIn } from './quote.ts'
import type { OperationWork } from './work.ts'

const EXECUTED = eventTopic('UserOperationEvent(bytes32,address,address,uint256,bool,uint256,uint256)')
const BEFORE_EXECUTION = eventTopic('BeforeExecution()')
const FEE_NOT_COLLECTED = eventTopic('PostOpRevertReason(bytes32,address,uint256,bytes)')

/** A node that lagged or erred at the signing may have given another height. */
const EARLIER_BLOCKS = 16
const BETWEEN_HINTS_MS = 2000

export interface Ending {
  outcome: Outcome
  anchor: Anchor
}

const firstBlockOf = ({ attempts }: OperationWork, head: number): number =>
  Math.max(0, Math.min(head, attempts[0]?.signedAt ?? 0) - EARLIER_BLOCKS)

const isLogOf = (topic: string, { address, topics }: Log): boolean =>
  address === ENTRY_POINT.toLowerCase() && topics[0] === topic

const isExecutionOf = (evm: Evm, { nonce = -1 }: OperationWork, log: Log): boolean =>
  isLogOf(EXECUTED, log) &&
  log.topics[2] === addressTopic(evm.address) &&
  decode(['uint256'], log.data)[0] === fullNonce(nonce)

/** The operation of another journal that used the nonce. */
interface Foreign {
  hash: string
  /** Where its logs fit what this one was to do: the outcome if it made the same call. */
  fits?: Outcome
}

/** The fee is a transfer from the wallet too, so a step with no other proof must show its own `transfer`. */
const showsTransferOf = ({ transfers, proof, data = '' }: Partial<Step>, logs: Log[]): boolean =>
  transfers === undefined ||
  proof !== undefined ||
  logs.some(
    (log) =>
      log.address === transfers.toLowerCase() &&
      log.topics[0] === TRANSFER_TOPIC &&
      data.toLowerCase().startsWith(`${log.topics[2]?.slice(2)}${log.data.slice(2)}`, 10),
  )

/** Reads a bundle's receipt. Undefined if the operation's nonce was not used in it. */
function endingIn(
  evm: Evm,
  work: OperationWork,
  receipt: Receipt,
): (Ending & { foreign?: Foreign }) | undefined {
  const { logs: all, transactionHash: txHash, blockNumber: block, blockHash } = receipt
  const end = all.findIndex((log) => isExecutionOf(evm, work, log))
  const event = all[end]
  if (!event) return undefined
  const anchor = { block, hashes: [blockHash] }

  // A bundle validates all of its operations, and then runs them one after another.
  const before = all.slice(0, end)
  const validation = before.slice(0, before.findLastIndex((log) => isLogOf(BEFORE_EXECUTION, log)) + 1)
  const logs = before.slice(
    before.findLastIndex((log) => isLogOf(EXECUTED, log) || isLogOf(BEFORE_EXECUTION, log)) + 1,
  )
  const attempt = work.attempts.find(({ hash }) => hash === event.topics[1])
  const [, succeeded] = decode(['uint256', 'bool'], event.data)
  const main = work.steps.at(-1) ?? {}
  const reverted = logs.some((log) => isLogOf(FEE_NOT_COLLECTED, log))
    ? 'The operation was undone: its calls failed, or the paymaster asked for more than its allowance.'
    : 'The operation reverted.'
  const failure = attempt?.cancels ?? (succeeded ? failureIn(evm, main, logs) : reverted)

  const token = work.feeToken.address.toLowerCase()
  const sent = [...validation, ...logs]
    .filter(({ address, topics }) => address === token && topics[0] === TRANSFER_TOPIC)
    .filter(({ topics }) => topics[1] === addressTopic(evm.address))
    .reduce((sum, { data }) => sum + decode(['uint256'], data)[0], 0n)
  const paid = larger(0n, sent - (failure ? 0n : BigInt(work.spentOfFeeToken)))
  // The paymaster can take the rest of its allowance later, where no operation's logs show it.
  const fees = {
    feePaid: feeIn(work.feeToken, paid),
    feeAtStake: feeIn(work.feeToken, larger(paid, BigInt(attempt?.fee ?? 0))),
  }
  if (attempt && failure) return { anchor, outcome: { status: 'failed', txHash, ...fees, note: failure } }
  // The action's own transfer comes before any refund of the paymaster's.
  const proof = proofIn(main, logs.toReversed())
  const received =
    work.returns &&
    proof &&
    receivedOn(evm.chain.name, work.returns, decode(['uint256'], proof.data)[0], txHash)
  const done: Outcome = { status: 'confirmed', txHash, ...fees, received }
  if (attempt) return { anchor, outcome: done }
  const hash = event.topics[1] ?? ''
  const foreign = { hash, fits: !failure && showsTransferOf(main, logs) ? done : undefined }
  return { anchor, foreign, outcome: { status: 'failed', note: `Operation ${hash} took its place.` } }
}

/** A restored journal lacks the later signatures of what it has, and the bundle may carry one of those. */
async function carriesMainCall(evm: Evm, { steps }: OperationWork, bundle: string): Promise<boolean> {
  const { to, data } = steps.at(-1) ?? {}
  return (await readInput(evm.node(), bundle)).includes(
    encode(['address', 'uint256', 'bytes'], [to, 0, data]),
  )
}

/** Where no node keeps that block's state, the latest counts serve, once each node has the undoing. */
async function countsAfter(evm: Evm, block: number, undoingNonce: number): Promise<(number | undefined)[]> {
  const counts = await pollCounts(evm, block)
  if (counts.length > 0) return counts
  const hasUndoing = (await pollNonces(evm.node(), evm.address)).every((mined) => mined > undoingNonce)
  return hasUndoing ? pollCounts(evm, 'latest') : []
}

/** An undoing skips a nonce. If the count then stands just past the operation's, the operation never ran. */
async function findVoiding(evm: Evm, history: History, work: OperationWork): Promise<Ending | undefined> {
  const { undoing } = history.get()
  const use = undoing && undoing.voids === work.nonce ? await evm.nonces.useOf(undoing.nonce) : undefined
  if (!use) return undefined
  const { transactions } = workOf(await evm.wallet.proposals.find(use.id))
  const { block = 0, blockHash, failure } = transactions.at(-1)?.outcome ?? {}
  const counts = blockHash && !failure ? await countsAfter(evm, block, undoing?.nonce ?? 0) : []
  if (!blockHash || counts.length === 0 || counts.some((count) => count !== (work.nonce ?? 0) + 1))
    return undefined
  const note = 'The owner undid the delegation before it was executed.'
  return { outcome: { status: 'failed', note }, anchor: { block, hashes: [blockHash] } }
}

/** Returns what looks for an operation's ending, which may take several looks. */
export function createSearch(evm: Evm, history: History, bundler: () => Bundler) {
  const { clock } = evm.wallet
  const searches = new WeakMap<OperationWork, { after?: number; hintAt: number }>()

  /** The bundle that carried it. For nodes that have pruned their logs, the bundler may say where to look. */
  async function findBundle(work: OperationWork, head: number): Promise<string | undefined> {
    const search = searches.get(work) ?? { hintAt: 0 }
    searches.set(work, search)
    const after = search.after ?? firstBlockOf(work, head)
    const filter = { address: [ENTRY_POINT], topics: [EXECUTED, null, addressTopic(evm.address)] }
    const { logs, reached } = await readLogsAfter(evm.node(), filter, after, head).catch((error) =>
      hasCode(error, 'node_refused') ? { logs: [], reached: head } : Promise.reject(error),
    )
    const log = logs.find((each) => isExecutionOf(evm, work, each))
    if (log) return log.transactionHash
    search.after = reached < head ? reached : undefined
    if (clock.elapsed() < search.hintAt) return undefined
    search.hintAt = clock.elapsed() + BETWEEN_HINTS_MS
    const hints = await Promise.allSettled(
      work.attempts.map(async ({ hash }) => bundler().transactionOf(hash)),
    )
    return hints.flatMap((hint) => (hint.status === 'fulfilled' && hint.value) || []).at(0)
  }

  /** A failure frees a budget, so it waits for as long as another node shows the nonce unused, or a success. */
  async function isContradicted(work: OperationWork, head: number, hash?: string): Promise<boolean> {
    if (evm.chain.rpc.length === 1) return false
    if ((await pollCounts(evm, 'latest')).some((count = 0) => count <= (work.nonce ?? 0))) return true
    const filter = { address: [ENTRY_POINT], topics: [EXECUTED, work.attempts.map((each) => each.hash)] }
    const logs = await pollLogs(evm.node(), filter, firstBlockOf(work, head), 'latest')
    const bundles = new Set([hash ?? [], logs.map(({ transactionHash }) => transactionHash)].flat())
    const receipts = await Promise.all([...bundles].map((bundle) => pollReceipts(evm.node(), bundle)))
    // A node that has the number as used, and lacks the bundle, is on a fork where another has used it.
    if (hash !== undefined && receipts[0]?.some((receipt) => !receipt)) return true
    for (const receipt of receipts.flat()) {
      const ending = receipt && endingIn(evm, work, receipt)
      if (ending?.outcome.status === 'confirmed') return true
      if (receipt && ending?.foreign?.fits && (await carriesMainCall(evm, work, receipt.transactionHash)))
        return true
    }
    return false
  }

  /** "shallow" is one that is found, and not yet at the confirmation depth. */
  return async (work: OperationWork, head: number): Promise<Ending | 'shallow' | undefined> => {
    const hash = await findBundle(work, head)
    const receipt = hash === undefined ? null : await readReceipt(evm.node(), hash, true)
    const ending = receipt && endingIn(evm, work, receipt)
    if (!ending) {
      const voiding = await findVoiding(evm, history, work)
      return voiding && (await isContradicted(work, head)) ? undefined : voiding
    }
    const { foreign, anchor } = ending
    if (foreign) {
      evm.lost.report(
        `On ${evm.chain.name}, operation ${foreign.hash} was signed with this wallet's key but is not in the journal.`,
      )
    }
    if (receipt.blockNumber > head - evm.chain.confirmations + 1) return 'shallow'
    if (foreign?.fits && (await carriesMainCall(evm, work, receipt.transactionHash))) {
      const note = `Operation ${foreign.hash} took its place, and did the same.`
      return { anchor, outcome: { ...foreign.fits, note } }
    }
    const isDoubtful =
      ending.outcome.status === 'failed' && (await isContradicted(work, head, receipt.transactionHash))
    return isDoubtful ? 'shallow' : ending
  }
}
