import * as v from 'valibot'
import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import type { Rail } from '../../core/plan.ts'
import { createPoller, type Poller } from '../../core/poller.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { followCrossings } from './bridge-arrivals.ts'
import type { Evm } from './evm.ts'
import { readHead, readRates } from './fees.ts'
import { conclude, findOutcome, type Outcome, outcomeOf } from './outcome.ts'
import { bump } from './reprice.ts'
import { audit } from './rollback-check.ts'
import { ALREADY_THERE } from './rpc/endpoint.ts'
import { nullIfRefused } from './rpc/node.ts'
import { type Block, readNonce, readReceipt } from './rpc/reads.ts'
import { type Attempt, mainOf, type Transaction, workOf } from './work.ts'

const FIRST_LOOK_MS = 25
/** Later nonces cannot be mined before these, so one look goes no further. */
const LOOK_AHEAD = 200
/** A transaction is outbid after this many blocks without it, if it is priced under the market. */
const PATIENCE_BLOCKS = 3

interface Tracked {
  record: ProposalRecord
  transaction: Transaction
  /** When it was last handed to a node, and whether the node took it. */
  sent?: { at: number; taken: boolean }
  /** The block since which its latest attempt has waited. */
  waitingSince: number
}

export interface Follower extends Rail, Poller {
  /** Compares what an earlier run left unsettled with the chain. */
  audit(): Promise<unknown>
}

/** Follows the account's transactions to the confirmation depth. `onSafeBlock` hears of the latest block at that depth. */
export function createFollower(evm: Evm, onSafeBlock: (block: number) => void): Follower {
  const { wallet, nonces } = evm
  const { clock } = wallet
  const tracked = new Map<number, Tracked>()
  const poller = createPoller(look, clock.elapsed, (error) =>
    wallet.log(`${evm.chain.name}: ${messageOf(error)}`),
  )
  const crossings = followCrossings(evm)
  let pause = FIRST_LOOK_MS
  let looksBehind = 0

  const inOrder = (): Tracked[] =>
    [...tracked.values()].sort((a, b) => a.transaction.nonce - b.transaction.nonce)
  const trackedOf = (record: ProposalRecord): Tracked[] =>
    workOf(record).transactions.flatMap(({ nonce }) => tracked.get(nonce) ?? [])
  const isLocal = (): boolean => evm.chain.rpc.every(isLoopbackUrl)

  function track(record: ProposalRecord): void {
    const work = workOf(record)
    const main = mainOf(work)
    nonces.hold(main.nonce, work.needs)
    record.proposal.txHash = main.outcome?.hash ?? main.attempts.at(-1)?.hash
    crossings.track(record)
    for (const transaction of work.transactions) {
      const { nonce, outcome, plannedAt, cleansUp, gas, attempts } = transaction
      if (cleansUp)
        nonces.hold(nonce, {
          [evm.chain.coin.symbol]: `${BigInt(gas) * BigInt(attempts[0]?.maxFeePerGas ?? 0)}`,
        })
      if (outcome) continue
      if (nonce >= nonces.next()) nonces.record(nonce, { id: record.proposal.id })
      tracked.set(nonce, { record, transaction, waitingSince: plannedAt })
    }
  }

  const offer = ({ raw }: Attempt): Promise<boolean> =>
    evm
      .node()
      .call('eth_sendRawTransaction', [raw], v.unknown())
      .then(
        () => true,
        (error) => ALREADY_THERE.test(messageOf(error)),
      )

  /** The bytes are never signed anew here, so sending them once more can pay nothing twice. */
  async function send(entry: Tracked): Promise<void> {
    const { attempts } = entry.transaction
    // The balance may not cover a bump, as after a send of all the gas coin. An earlier attempt then serves.
    const wanted = attempts.filter(({ cancels }) => !cancels === !attempts.at(-1)?.cancels).reverse()
    const sent = { at: clock.elapsed(), taken: true }
    entry.sent = sent
    await wallet.store.commit()
    for (const attempt of wanted) {
      if (await offer(attempt)) return
      sent.taken = false
    }
    const { proposal } = entry.record
    if (proposal.status === 'submitted')
      proposal.note = 'No node has taken it yet. It is sent again until one does.'
  }

  async function settle(entry: Tracked, outcome: Outcome, head: Block): Promise<void> {
    await wallet.inTurn(async () => {
      if (!tracked.delete(entry.transaction.nonce)) return
      if (!(await conclude(evm, entry.record, entry.transaction, outcome, head.timestamp * 1000))) return
      track(entry.record)
      crossings.wake(0)
      pause = FIRST_LOOK_MS
    })
  }

  /** Sends again what the node lacks, and outbids what the market has left behind. */
  async function push(unmined: Tracked[], head: Block, pending: number): Promise<void> {
    const stuck = unmined.filter(({ waitingSince }) => head.number - waitingSince >= patience())
    const market = stuck.length > 0 ? await readRates(evm) : undefined
    await Promise.all(
      unmined.map(async (entry) => {
        const { record, transaction, sent } = entry
        const last = transaction.attempts.at(-1)
        if (market && last && stuck.includes(entry)) {
          const underpriced =
            BigInt(last.tip) < market.tip ||
            BigInt(last.maxFeePerGas) < (head.baseFeePerGas ?? 0n) + market.tip
          if (underpriced && (await bump(evm, record, transaction, market, 'automatic'))) {
            entry.waitingSince = head.number
            return send(entry)
          }
        }
        const lacking = !sent?.taken || transaction.nonce >= pending
        const quiet = !sent || clock.elapsed() - sent.at > (sent.taken ? 2000 : 200)
        if (lacking && quiet) await send(entry)
      }),
    )
  }

  const patience = (): number => Math.max(PATIENCE_BLOCKS, isLocal() ? 0 : 30 / evm.chain.blockSeconds)

  /** A reorg deeper than the confirmation depth undid settled transactions. They are followed again. */
  async function reopen(from: number, to: number, head: Block): Promise<void> {
    for (let nonce = from; nonce < Math.min(to, from + LOOK_AHEAD); nonce++) {
      const use = await nonces.useOf(nonce)
      if (!use) return
      const record = await wallet.book.find(use.id)
      const undone = workOf(record).transactions.filter((each) => each.nonce >= from && each.outcome)
      // A node that has not reached the block yet is more likely behind than right.
      if (looksBehind < 10 && undone.some(({ outcome }) => head.number < (outcome?.block ?? 0))) return
      if (undone.length === 0) continue
      for (const transaction of undone) transaction.outcome = undefined
      record.proposal = {
        ...record.proposal,
        status: 'submitted',
        feePaid: undefined,
        received: undefined,
        note: 'A reorg undid it, so it is sent again.',
      }
      track(record)
      wallet.book.save(record, { change: 'reopened' })
    }
  }

  async function look(): Promise<number> {
    const entries = inOrder().slice(0, LOOK_AHEAD)
    const settledBelow = entries[0]?.transaction.nonce ?? nonces.next()
    const node = evm.node()
    const [mined, pending, head, receipts] = await Promise.all([
      readNonce(node, evm.address, 'latest'),
      readNonce(node, evm.address, 'pending'),
      readHead(evm),
      Promise.all(
        entries.map(({ transaction }) =>
          Promise.all(transaction.attempts.map(({ hash }) => readReceipt(node, hash).catch(nullIfRefused))),
        ),
      ),
    ])
    nonces.compare(Math.max(mined, pending))
    const safeBlock = head.number - evm.chain.confirmations + 1

    const unmined: Tracked[] = []
    for (const [at, entry] of entries.entries()) {
      const { transaction } = entry
      const receipt = receipts[at]?.find(Boolean)
      if (receipt) {
        const outcome = await outcomeOf(evm, transaction, receipt, safeBlock)
        if (outcome) await settle(entry, outcome, head)
      } else if (transaction.nonce >= mined) {
        unmined.push(entry)
      } else if (!entry.sent || clock.elapsed() - entry.sent.at > 1000) {
        // It takes old records, which every node may have pruned. The proposal then stays open.
        const outcome = await findOutcome(evm, transaction, safeBlock).catch(() => undefined)
        if (outcome) await settle(entry, outcome, head)
      }
    }
    await push(unmined, head, pending)

    looksBehind = mined < settledBelow ? looksBehind + 1 : 0
    if (looksBehind > 1) await reopen(mined, settledBelow, head)
    onSafeBlock(safeBlock)

    if (tracked.size === 0) return isLocal() ? 1000 : 15_000
    pause = Math.min(pause * 2, isLocal() ? 250 : Math.max(500, evm.chain.blockSeconds * 250))
    return pause
  }

  async function broadcast(record: ProposalRecord): Promise<void> {
    await Promise.all(trackedOf(record).map(send))
    pause = FIRST_LOOK_MS
    poller.wake(FIRST_LOOK_MS)
  }

  async function replace(record: ProposalRecord, how: 'speed-up' | 'cancel'): Promise<void> {
    const [market, mined] = await Promise.all([readRates(evm), readNonce(evm.node(), evm.address, 'latest')])
    const unmined = trackedOf(record).filter(({ transaction }) => transaction.nonce >= mined)
    if (unmined.length === 0) {
      throw new PurserError(
        'already_mined',
        `${record.proposal.id} is in a block already.`,
        'Wait for its confirmation.',
      )
    }
    for (const entry of unmined) {
      await bump(evm, record, entry.transaction, market, how)
      entry.waitingSince = market.head.number
    }
    await broadcast(record)
  }

  return {
    track,
    broadcast,
    replace,
    audit: () =>
      Promise.all(inOrder().flatMap(({ transaction, sent }) => (sent ? [] : audit(evm, transaction)))),
    wake(withinMs) {
      poller.wake(withinMs)
      crossings.wake(withinMs)
    },
    stop() {
      poller.stop()
      crossings.stop()
    },
  }
}
