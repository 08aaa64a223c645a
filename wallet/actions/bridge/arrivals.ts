import { hasCode } from '../../../shared/errors.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Finding, Sighting } from '../../core/rail.ts'
import type { Anchor, ProposalRecord } from '../../core/record.ts'
import { chainIdOf } from '../../core/wallet.ts'
import { addressTopic, decode } from '../../families/evm/contracts.ts'
import { type Evm, evmsOf } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { type LogCursor, lagBlocks, readOn } from '../../families/evm/log-cursor.ts'
import { endingOf, receivedOn } from '../../families/evm/outcome.ts'
import { pauseOf } from '../../families/evm/rail.ts'
import { checkBlocks } from '../../families/evm/reorg-watch.ts'
import { lastBlockBefore } from '../../families/evm/rpc/bisect.ts'
import { readLogsAfter } from '../../families/evm/rpc/logs.ts'
import type { Log } from '../../families/evm/rpc/reads.ts'
import { mainOf, workOf } from '../../families/evm/work.ts'
import { isNearby } from '../../families/nodes.ts'

const PAUSE_MS = 5000
const CLOCK_SKEW_MS = MINUTE

/** A block of the destination from before the signing. The planned one was a node's word, and may be too high. */
function startOf(target: Evm, { proposal }: ProposalRecord, planned: number): Promise<number> {
  const before = (proposal.approval?.at ?? proposal.createdAt) - CLOCK_SKEW_MS
  return lastBlockBefore(target.node(), before, planned).catch((error) =>
    hasCode(error, 'node_refused') ? planned : Promise.reject(error),
  )
}

/** An arrival's anchor has the id of its chain after its block's hash. */
async function checkArrivals(target: Evm, anchors: ReadonlyMap<string, Anchor>): Promise<Finding[]> {
  const own = new Map([...anchors].filter(([, { hashes }]) => hashes[1] === `${target.chain.chainId}`))
  return own.size > 0 ? checkBlocks(target, own, (await readHead(target)).number) : []
}

/**
 * Follows what has left this chain over a bridge, until the other chain logs its arrival at its own
 * confirmation depth. A message can be delivered at any later time, so nothing here gives one up.
 * It is a rail of its own, so that a destination that is down does not hold up this chain's payments.
 */
export async function followBridges(source: Evm): Promise<void> {
  const { wallet } = source
  const searches = new WeakMap<ProposalRecord, { message: string; start: number; cursor: LogCursor }>()

  async function seek(record: ProposalRecord): Promise<{ sightings: Sighting[]; pauseMs: number }> {
    const work = workOf(record)
    const { crossing } = work
    const message = mainOf(work).outcome?.proof?.topics[1]
    const target = evmsOf(wallet).find(({ chain }) => chain.chainId === crossing?.chainId)
    if (!crossing || !message || !target) return { sightings: [], pauseMs: MINUTE }
    const head = await readHead(target)
    // After a reorg the same transaction may send another message.
    let search = searches.get(record)
    if (search?.message !== message) {
      const start = await startOf(target, record, Math.min(crossing.after, head.number))
      search = { message, start, cursor: { first: start, second: start } }
      searches.set(record, search)
    }
    const { start, cursor } = search
    const safeBlock = head.number - target.chain.confirmations + 1
    const filter = {
      address: [crossing.contract],
      topics: [crossing.topic, message, addressTopic(target.address)],
    }
    const arrivals: Log[] = []
    const hasMore = await readOn(target, cursor, safeBlock, async (after, last) => {
      const overlap = Math.min(lagBlocks(target), after - start)
      const { logs, reached } = await readLogsAfter(target.node(), filter, after, last, overlap)
      arrivals.push(...logs)
      return reached
    })
    const [arrival] = arrivals
    if (!arrival) return { sightings: [], pauseMs: hasMore || isNearby(target.chain) ? 100 : PAUSE_MS }

    // Should it not be settled on this sighting, the search starts again.
    searches.delete(record)
    const [, units] = decode(['uint32', 'uint256'], arrival.data)
    const received = receivedOn(target.chain.name, crossing.asset, units, arrival.transactionHash)
    const anchor = { block: arrival.blockNumber, hashes: [arrival.blockHash, `${crossing.chainId}`] }
    const conclude = async () =>
      work.transactions.every(({ outcome }) => outcome)
        ? { outcome: endingOf(source, record, received), blockTimeMs: head.timestamp * 1000, anchor }
        : undefined
    return { sightings: [{ record, state: 'decided', conclude }], pauseMs: 100 }
  }

  await wallet.tracker.follow(source.chain.chainId, {
    name: 'bridges',
    async observe() {
      const departed = [...wallet.proposals.open.values()].filter(
        (record) => record.work?.hasDeparted && chainIdOf(wallet, record) === source.chain.chainId,
      )
      const looks = await Promise.allSettled(departed.map(seek))
      const found = looks.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []))
      const failure = looks.find((each) => each.status === 'rejected')
      if (failure && found.length === 0) throw failure.reason
      const pauseMs = Math.min(
        failure ? PAUSE_MS : pauseOf(source, false),
        ...found.map((each) => each.pauseMs),
      )
      return { sightings: found.flatMap((each) => each.sightings), pauseMs }
    },
    async check(anchors) {
      // A destination that is down holds up no other.
      const checks = await Promise.allSettled(evmsOf(wallet).map((target) => checkArrivals(target, anchors)))
      return checks.flatMap((each) => (each.status === 'fulfilled' ? each.value : []))
    },
  })
}
