// What became of an operation whose nonce is used, as the chain's own logs show it.
import { hasCode } from '../../../../shared/errors.ts'
import { ENTRY_POINT } from '../../../../shared/families/evm/gasless.ts'
import { larger } from '../../../../shared/money/amount.ts'
import type { Outcome } from '../../../core/rail.ts'
import type { Anchor } from '../../../core/record.ts'
import { addressTopic, decode, eventTopic } from '../contracts.ts'
import type { Evm } from '../evm.ts'
import { failureIn, proofIn, receivedOn } from '../outcome.ts'
import { readLogsAfter } from '../rpc/logs.ts'
import { type Log, pollLogs, pollReceipts, type Receipt, readReceipt, TRANSFER_TOPIC } from '../rpc/reads.ts'
import { readPurpose } from './bundle.ts'
import type { Bundler } from './bundler.ts'
import { fullNonce, type History, pollCounts } from './history.ts'
import { feeIn } from './quote.ts'
import { findLastUndoing, findVoidingBlock, isUsedBy } from './voiding.ts'
import type { OperationWork } from './work.ts'

const EXECUTED = eventTopic('UserOperationEvent(bytes32,address,address,uint256,bool,uint256,uint256)')
const BEFORE_EXECUTION = eventTopic('BeforeExecution()')
const FEE_NOT_COLLECTED = eventTopic('PostOpRevertReason(bytes32,address,uint256,bytes)')

/** A node that lagged or erred at the signing may have given another height. */
const EARLIER_BLOCKS = 16
const BETWEEN_HINTS_MS = 2000
const BETWEEN_BISECTIONS_MS = 5000

const VOIDED = 'The owner undid the delegation before it was executed.'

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

const executionIn = (evm: Evm, work: OperationWork, { logs }: Receipt): Log | undefined =>
  logs.find((log) => isExecutionOf(evm, work, log))

/** Reads a bundle's receipt. Undefined if the nonce was not used in it, or it does not show for what. */
async function endingIn(evm: Evm, work: OperationWork, receipt: Receipt): Promise<Ending | undefined> {
  const { logs: all, transactionHash: txHash, blockNumber: block, blockHash } = receipt
  const event = executionIn(evm, work, receipt)
  if (!event) return undefined
  const anchor = { block, hashes: [blockHash] }

  // A bundle validates all of its operations, and then runs them one after another.
  const before = all.slice(0, all.indexOf(event))
  const validation = before.slice(0, before.findLastIndex((log) => isLogOf(BEFORE_EXECUTION, log)) + 1)
  const logs = before.slice(
    before.findLastIndex((log) => isLogOf(EXECUTED, log) || isLogOf(BEFORE_EXECUTION, log)) + 1,
  )
  const [, hash = ''] = event.topics
  const attempt = work.attempts.find((each) => each.hash === hash)
  const lost = attempt ? undefined : await readPurpose(evm, work, txHash, hash)
  const [, succeeded] = decode(['uint256', 'bool'], event.data)
  const main = work.steps.at(-1) ?? {}
  const reverted = logs.some((log) => isLogOf(FEE_NOT_COLLECTED, log))
    ? 'The operation was undone: its calls failed, or the paymaster asked for more than its allowance.'
    : 'The operation reverted.'
  const replaced = `Operation ${hash} took its place`
  const cancels = lost?.kind === 'cancel' ? `${replaced}, and did nothing.` : attempt?.cancels
  const failure = cancels ?? (succeeded ? failureIn(evm, main, logs) : reverted)
  if (!attempt && !lost && !failure) return undefined
  if (!attempt && (!lost || lost.kind === 'other'))
    return { anchor, outcome: { status: 'failed', note: `${replaced}.` } }

  const token = work.feeToken.address.toLowerCase()
  const sent = [...validation, ...logs]
    .filter(({ address, topics }) => address === token && topics[0] === TRANSFER_TOPIC)
    .filter(({ topics }) => topics[1] === addressTopic(evm.address))
    .reduce((sum, { data }) => sum + decode(['uint256'], data)[0], 0n)
  const paid = larger(0n, sent - (failure ? 0n : BigInt(work.spentOfFeeToken)))
  // The paymaster can take the rest of its allowance later, where no operation's logs show it.
  const fees = {
    feePaid: feeIn(work.feeToken, paid),
    feeAtStake: feeIn(work.feeToken, larger(paid, BigInt(attempt?.fee ?? lost?.fee ?? 0))),
  }
  if (failure) return { anchor, outcome: { status: 'failed', txHash, ...fees, note: failure } }
  // The action's own transfer comes before any refund of the paymaster's.
  const proof = proofIn(main, logs.toReversed())
  const received =
    work.returns &&
    proof &&
    receivedOn(evm.chain.name, work.returns, decode(['uint256'], proof.data)[0], txHash)
  const note = lost && `${replaced}, and did the same.`
  return { anchor, outcome: { status: 'confirmed', txHash, ...fees, received, note } }
}

interface Search {
  /** How far the logs are read. */
  after?: number
  /** On the steady clock: when the bundler may next be asked, and the blocks next be bisected. */
  hintAt: number
  bisectionAt: number
  /** The hash of the operation outside the journal that was last reported. */
  reported?: string
}

/** Returns what looks for an operation's ending, which may take several looks. */
export function createSearch(evm: Evm, history: History, bundler: () => Bundler) {
  const { clock } = evm.wallet
  const searches = new WeakMap<OperationWork, Search>()

  function searchOf(work: OperationWork): Search {
    const search = searches.get(work) ?? { hintAt: 0, bisectionAt: 0 }
    searches.set(work, search)
    return search
  }

  /** The bundle that carried it. For nodes that have pruned their logs, the bundler may say where to look. */
  async function findBundle(work: OperationWork, head: number): Promise<string | undefined> {
    const search = searchOf(work)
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
    const endings = await Promise.all(receipts.flat().map((each) => each && endingIn(evm, work, each)))
    return endings.some((ending) => ending?.outcome.status === 'confirmed')
  }

  async function findVoiding(work: OperationWork, safeBlock: number): Promise<Anchor | undefined> {
    const { nonce = 0 } = work
    const search = searchOf(work)
    const known = await findLastUndoing(evm, history, nonce)
    if (known || clock.elapsed() < search.bisectionAt || !(await isUsedBy(evm, nonce, safeBlock)))
      return known
    search.bisectionAt = clock.elapsed() + BETWEEN_BISECTIONS_MS
    return findVoidingBlock(evm, nonce, firstBlockOf(work, safeBlock), safeBlock)
  }

  /** "shallow" is one that is found, and not yet at the confirmation depth or still in doubt. */
  return async (work: OperationWork, head: number): Promise<Ending | 'shallow' | undefined> => {
    const safeBlock = Math.max(0, head - evm.chain.confirmations + 1)
    const bundle = await findBundle(work, head)
    const receipt = bundle === undefined ? null : await readReceipt(evm.node(), bundle, true)
    const hash = receipt && executionIn(evm, work, receipt)?.topics[1]
    if (!hash) {
      const anchor = await findVoiding(work, safeBlock)
      if (!anchor || (await isContradicted(work, head))) return undefined
      return { anchor, outcome: { status: 'failed', note: VOIDED } }
    }
    if (searchOf(work).reported !== hash && !work.attempts.some((each) => each.hash === hash)) {
      searchOf(work).reported = hash
      evm.lost.report(
        `On ${evm.chain.name}, operation ${hash} was signed with this wallet's key but is not in the journal.`,
      )
    }
    const ending = receipt.blockNumber > safeBlock ? undefined : await endingIn(evm, work, receipt)
    const isDoubtful = ending?.outcome.status === 'failed' && (await isContradicted(work, head, bundle))
    return ending && !isDoubtful ? ending : 'shallow'
  }
}
