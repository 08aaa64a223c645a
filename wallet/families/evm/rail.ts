// The rail of the account's own transactions.
import * as v from 'valibot'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import type { Finding, Rail, Refusal, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { isNearby, isTestChain } from '../nodes.ts'
import type { Evm } from './evm.ts'
import { readHead } from './fees.ts'
import { conclude, findOutcome, noteOutcome, outcomeOf } from './outcome.ts'
import { checkBlocks } from './reorg-watch.ts'
import { reprice } from './reprice.ts'
import { checkUsedNonce } from './rollback-check.ts'
import { ALREADY_THERE } from './rpc/endpoint.ts'
import { nullIfRefused } from './rpc/node.ts'
import { type Block, type Receipt, readNonce, readReceipt } from './rpc/reads.ts'
import { type Attempt, lastAttemptOf, mainOf, RAIL, type Transaction, workOf } from './work.ts'

/** Later nonces cannot be mined before these, so one look goes no further. */
const LOOK_AHEAD = 200
/** A transaction has stalled after this many blocks without it, and no less than this time. */
const PATIENCE = { blocks: 3, seconds: 30 }
/** A node may count a transaction a moment before it has its receipt. */
const RECEIPT_LAG_MS = 1000

const unsettledOf = (record: ProposalRecord): Transaction[] =>
  workOf(record).transactions.filter(({ outcome }) => !outcome)

export function hasWaitedLong({ wallet, chain }: Evm, attempt: { signedAt?: number }, head: Block): boolean {
  // A height that a wrong node gave at the signing must not put off a bump for good.
  attempt.signedAt = Math.min(attempt.signedAt ?? head.number, head.number)
  const slowest = isTestChain(wallet, chain) ? 0 : PATIENCE.seconds / chain.blockSeconds
  return head.number - attempt.signedAt >= Math.max(PATIENCE.blocks, slowest)
}

/** The wait between two looks at the chain. */
export function pauseOf({ chain }: Evm, isBusy: boolean): number {
  if (isNearby(chain)) return isBusy ? 250 : 1000
  return isBusy ? Math.max(500, chain.blockSeconds * 250) : 15_000
}

/** `onSafeBlock` hears of the latest block at the confirmation depth. */
export function transactionRail(evm: Evm, onSafeBlock: (block: number) => void): Rail {
  const { wallet, nonces, address } = evm
  const { clock } = wallet
  /** When each attempt was last handed to a node in this run, and whether the node took it. */
  const offers = new WeakMap<Attempt, { at: number; isTaken: boolean }>()
  /** What earlier runs left unsettled, until it is compared with the chain. */
  let inherited: Set<Transaction> | undefined = new Set()
  let checking: Promise<void> | undefined
  let isCompared = false
  let seen = { head: 0, mined: 0, settledBelow: 0 }

  function hold(record: ProposalRecord): void {
    const work = workOf(record)
    const main = mainOf(work)
    nonces.hold(main.nonce, work.needs)
    record.proposal.txHash = main.outcome?.hash ?? lastAttemptOf(main).hash
    for (const transaction of work.transactions) {
      const { nonce, outcome, cleansUp, gas } = transaction
      const mostFee = BigInt(gas) * BigInt(lastAttemptOf(transaction).maxFeePerGas)
      if (cleansUp) nonces.hold(nonce, { [evm.chain.coin.symbol]: `${mostFee}` })
      if (transaction.undelegates) nonces.lend(nonce + 1, '0x')
      if (outcome) continue
      if (nonce >= nonces.next()) nonces.record(nonce, { id: record.proposal.id })
      else inherited?.add(transaction)
    }
  }

  async function offer(attempt: Attempt): Promise<Refusal | undefined> {
    const offered = { at: clock.elapsed(), isTaken: true }
    offers.set(attempt, offered)
    try {
      await evm.node().call('eth_sendRawTransaction', [attempt.raw], v.unknown())
      return undefined
    } catch (error) {
      offered.isTaken = ALREADY_THERE.test(messageOf(error))
      return offered.isTaken
        ? undefined
        : { reason: messageOf(error), curable: hasCode(error, 'node_refused') }
    }
  }

  /** The balance may not cover a bump, as after a send of all the gas coin. An earlier attempt then serves. */
  async function sendOne(transaction: Transaction): Promise<Refusal | undefined> {
    const last = lastAttemptOf(transaction)
    const earlier = transaction.attempts.filter((each) => each !== last && !each.cancels === !last.cancels)
    const refusal = await offer(last)
    for (const attempt of refusal ? earlier.reverse() : []) if (!(await offer(attempt))) break
    return refusal
  }

  function hasStalled(transaction: Transaction, head: Block): boolean {
    const last = lastAttemptOf(transaction)
    last.signedAt ??= transaction.plannedAt
    return hasWaitedLong(evm, last, head)
  }

  const receiptOf = async ({ attempts }: Transaction): Promise<Receipt | null | undefined> =>
    (await Promise.all(attempts.map(({ hash }) => readReceipt(evm.node(), hash).catch(nullIfRefused)))).find(
      Boolean,
    )

  /** While a proposal is open, a reorg may mine a finished step of it again, to another end. */
  async function reopenMovedSteps(record: ProposalRecord): Promise<void> {
    const work = workOf(record)
    const finished = work.transactions.filter(({ outcome }) => outcome?.blockHash)
    const receipts = await Promise.all(finished.map(receiptOf))
    for (const [at, transaction] of finished.entries()) {
      const receipt = receipts[at]
      if (!receipt || receipt.blockHash === transaction.outcome?.blockHash) continue
      if (record.proposal.status !== 'submitted') return
      work.hasDeparted = undefined
      transaction.outcome = undefined
      nonces.record(transaction.nonce, { id: record.proposal.id })
    }
  }

  async function observe(open: ProposalRecord[]): Promise<{ sightings: Sighting[]; pauseMs: number }> {
    const due = open
      .flatMap((record) => unsettledOf(record).map((transaction) => ({ record, transaction })))
      .sort((a, b) => a.transaction.nonce - b.transaction.nonce)
      .slice(0, LOOK_AHEAD)
    const settledBelow = due[0]?.transaction.nonce ?? nonces.next()
    const node = evm.node()
    const [mined, pending, head, receipts] = await Promise.all([
      readNonce(node, address, 'latest'),
      readNonce(node, address, 'pending'),
      readHead(evm),
      Promise.all(due.map(({ transaction }) => receiptOf(transaction))),
      Promise.all(open.map(reopenMovedSteps)),
    ])
    await nonces.compare(Math.max(mined, pending))
    void evm.lost.read()
    seen = { head: head.number, mined, settledBelow }
    const safeBlock = head.number - evm.chain.confirmations + 1

    const unmined = new Map<ProposalRecord, Transaction[]>()
    for (const [at, { record, transaction }] of due.entries()) {
      const receipt = receipts[at]
      const offeredAt = offers.get(lastAttemptOf(transaction))?.at ?? Number.NEGATIVE_INFINITY
      if (receipt) {
        noteOutcome(evm, record, transaction, await outcomeOf(evm, transaction, receipt, safeBlock))
      } else if (transaction.nonce >= mined) {
        unmined.set(record, [...(unmined.get(record) ?? []), transaction])
      } else if (clock.elapsed() - offeredAt > RECEIPT_LAG_MS) {
        // It takes old records, which every node may have pruned. The proposal then stays open.
        noteOutcome(
          evm,
          record,
          transaction,
          await findOutcome(evm, transaction, safeBlock).catch(() => undefined),
        )
      }
    }
    onSafeBlock(safeBlock)

    const sightings = open.flatMap((record): Sighting[] => {
      const waiting = unmined.get(record)
      if (waiting) {
        const isMissing = waiting.some(
          (each) => each.nonce >= pending || !offers.get(lastAttemptOf(each))?.isTaken,
        )
        return [
          { record, state: 'unmined', isMissing, hasStalled: waiting.some((each) => hasStalled(each, head)) },
        ]
      }
      if (unsettledOf(record).length > 0) return []
      return [
        { record, state: 'decided', conclude: async () => conclude(evm, record, head.timestamp * 1000) },
      ]
    })
    return { sightings, pauseMs: pauseOf(evm, due.length > 0) }
  }

  /** The account's count shows a reorg of any age, also one that undid a step of something still open. */
  async function findUnmined(): Promise<Finding[]> {
    const { head, mined, settledBelow } = seen
    const findings = new Map<string, Finding>()
    for (let nonce = mined; nonce < Math.min(settledBelow, mined + LOOK_AHEAD); nonce++) {
      const { id } = (await nonces.useOf(nonce)) ?? {}
      if (id === undefined && nonces.lentFor(nonce) !== undefined) continue
      if (id === undefined) break
      const { transactions } = workOf(await wallet.proposals.find(id))
      const block = transactions.find((each) => each.nonce === nonce)?.outcome?.block
      if (block !== undefined) findings.set(id, { id, state: head < block ? 'unreached' : 'undone' })
    }
    return [...findings.values()]
  }

  function checkInherited(): Promise<void> {
    const left = [...(inherited ?? [])].filter((each) => !offers.has(lastAttemptOf(each)))
    inherited = undefined
    checking ??= Promise.all(left.map((transaction) => checkUsedNonce(evm, transaction))).then(() => {
      isCompared = true
    })
    return checking
  }

  return {
    name: RAIL,
    hold,
    observe,
    send: async (record) => (await Promise.all(unsettledOf(record).map(sendOne))).find(Boolean),
    reprice: (record, repricing) => reprice(evm, record, repricing),
    async check(anchors) {
      const [byHash, byCount] = await Promise.all([checkBlocks(evm, anchors, seen.head), findUnmined()])
      return [...new Map([...byHash, ...byCount].map((finding) => [finding.id, finding])).values()]
    },
    reopen: async (record) => () => {
      const work = workOf(record)
      work.hasDeparted = undefined
      for (const transaction of work.transactions) {
        transaction.outcome = undefined
        nonces.record(transaction.nonce, { id: record.proposal.id })
      }
    },
    async compare() {
      await Promise.all([checkInherited(), readNonce(evm.node(), address, 'pending').then(nonces.compare)])
      await evm.lost.read()
    },
    compareForApproval: checkInherited,
    isSeekingLost: () => evm.lost.isUnread(),
    // A chain that the wallet has never spent on holds up no other.
    isUncompared: () => evm.lost.isUnread() || (nonces.next() > 0 && !(nonces.compared() && isCompared)),
    async adoptHistory() {
      if (!nonces.known()) nonces.adopt(await readNonce(evm.node(), address, 'pending'))
    },
  }
}
