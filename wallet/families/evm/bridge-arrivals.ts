import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { messageOf } from '../../../shared/errors.ts'
import { MINUTE } from '../../../shared/time.ts'
import { createPoller, type Poller } from '../../core/poller.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { addressTopic, wordAt } from './contracts.ts'
import { type Evm, evmsOf } from './evm.ts'
import { readHead } from './fees.ts'
import { lagBlocks, type Readings, readOn } from './log-cursor.ts'
import { receivedOn, settle } from './outcome.ts'
import { readLogsAfter } from './rpc/logs.ts'
import type { Log } from './rpc/reads.ts'
import { mainOf, workOf } from './work.ts'

export interface Crossings extends Poller {
  /** Takes note of a record, if it is of a bridge. */
  track(record: ProposalRecord): void
}

/**
 * Follows what has left this chain over a bridge, until the other chain logs its arrival at its own
 * confirmation depth. A message can be delivered at any later time, so nothing here gives one up.
 */
export function followCrossings(source: Evm): Crossings {
  const { wallet } = source
  const underWay = new Map<string, { record: ProposalRecord; message?: string; readings: Readings }>()
  const poller = createPoller(look, wallet.clock.elapsed, (error) =>
    wallet.log(`${source.chain.name}, bridges: ${messageOf(error)}`),
  )

  /** Returns how long to wait before looking again. */
  async function seek(id: string): Promise<number> {
    const entry = underWay.get(id)
    if (entry?.record.proposal.status !== 'submitted') {
      underWay.delete(id)
      return MINUTE
    }
    const { record } = entry
    const work = workOf(record)
    const { crossing } = work
    const message = mainOf(work).outcome?.proof?.topics[1]
    const target = evmsOf(wallet).find(({ chain }) => chain.chainId === crossing?.chainId)
    if (!crossing || !message || !target) return MINUTE
    // After a reorg the same transaction may send another message.
    if (entry.message !== message)
      Object.assign(entry, { message, readings: { first: crossing.after, second: crossing.after } })

    const head = await readHead(target)
    const safeBlock = head.number - target.chain.confirmations + 1
    const filter = {
      address: [crossing.contract],
      topics: [crossing.topic, message, addressTopic(target.address)],
    }
    const arrivals: Log[] = []
    const hasMore = await readOn(target, entry.readings, safeBlock, async (after, last) => {
      const overlap = Math.min(lagBlocks(target), after - crossing.after)
      const { logs, reached } = await readLogsAfter(target.node(), filter, after, last, overlap)
      arrivals.push(...logs)
      return reached
    })
    const [arrival] = arrivals
    if (arrival) {
      const received = receivedOn(
        target.chain.name,
        crossing.asset,
        wordAt(arrival.data, 1),
        arrival.transactionHash,
      )
      await wallet.inTurn(async () => {
        if (mainOf(work).outcome) settle(source, record, head.timestamp * 1000, received)
      })
      return 0
    }
    return hasMore || target.chain.rpc.every(isLoopbackUrl) ? 100 : 5000
  }

  async function look(): Promise<number> {
    const looks = await Promise.allSettled([...underWay.keys()].map(seek))
    const pauses = looks.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []))
    const failure = looks.find((each) => each.status === 'rejected')
    if (failure && pauses.length === 0) throw failure.reason
    return Math.min(failure ? 5000 : MINUTE, ...pauses)
  }

  return {
    ...poller,
    track(record) {
      if (record.work?.crossing)
        underWay.set(record.proposal.id, { record, readings: { first: 0, second: 0 } })
    },
  }
}
