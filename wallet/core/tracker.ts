// The one tracker. For each rail it looks at the chain, and alone moves a proposal from signed to settled.

import { messageOf, PurserError } from '../../shared/errors.ts'
import { hasAddress } from '../../shared/money/assets.ts'
import { createPoller, type Poller } from './poller.ts'
import { refreshPricesIfDue } from './prices.ts'
import { signNext } from './queue.ts'
import type { Conclusion, Rail, Sighting } from './rail.ts'
import type { ProposalRecord } from './record.ts'
import { openReorgWatch } from './reorg-watch.ts'
import { resign, revisionOf } from './resigning.ts'
import { endBackoff, push, send } from './sending.ts'
import { chainIdOf, chainsOf, type Follower, type Tracker, type Wallet } from './wallet.ts'

/** After a broadcast the looks start this far apart, and slow down to the rail's own pace. */
const FIRST_LOOK_MS = 25
/** The wait before the second look that confirms a reorg. */
const SECOND_OPINION_MS = 500

interface Following extends Follower, Pick<Poller, 'stop'> {
  /** Something was sent or signed, so news is near. */
  hurry(): void
}

/** Lightning and RGB have no blocks. The last one that was read elsewhere may be from a chain that is behind. */
function isDatedByOthers(wallet: Wallet, chainId: number): boolean {
  const withBlocks = chainsOf(wallet).filter(hasAddress)
  return withBlocks.length > 0 && withBlocks.every((chain) => chain.chainId !== chainId)
}

async function openFollowing(wallet: Wallet, chainId: number, rail: Rail): Promise<Following> {
  const { proposals, tracker, clock } = wallet
  const open = new Map<string, ProposalRecord>()
  const { watchProposal, review, watch } = await openReorgWatch(wallet, chainId, rail)
  const poller = createPoller(look, clock, (error) =>
    wallet.log(`${wallet.accounts.get(chainId)?.chain.name}, ${rail.name}: ${messageOf(error)}`),
  )
  let quickPauseMs = Number.POSITIVE_INFINITY

  async function apply(record: ProposalRecord, conclusion: Conclusion): Promise<void> {
    const { id } = record.proposal
    if ('cleanUp' in conclusion) {
      // Its fee was reserved with the action's.
      const order = { change: 'revoking', ceiling: record.proposal.action.fee?.amount, note: conclusion.note }
      const [violation] = await resign(wallet, [conclusion.cleanUp], { occasion: 'undo', ...order })
      if (violation) throw new PurserError(violation.rule, violation.message, 'The owner can cancel it.')
      quickPauseMs = FIRST_LOOK_MS
    } else if ('change' in conclusion) {
      record.proposal = { ...record.proposal, stage: undefined, ...conclusion.progress }
      proposals.save(record, { change: conclusion.change })
      for (const other of tracker.followersOn(chainId)) other.wake(0)
    } else {
      const { outcome, blockTimeMs, anchor, stage } = conclusion
      tracker.followerOf(record).open.delete(id)
      const ownBlockMs = isDatedByOthers(wallet, chainId) ? undefined : blockTimeMs
      proposals.settle(record, outcome, ownBlockMs, anchor && { chainId, rail: rail.name, anchor })
      if (anchor) watchProposal(id, anchor)
      if (outcome.status === 'failed') wallet.recipients.remove(record.proposal)
      stage?.()
    }
  }

  async function look(): Promise<number> {
    const revisions = new Map([...open.values()].map((record) => [record, revisionOf(record)]))
    const isCurrent = ({ record }: Sighting): boolean =>
      record.proposal.status === 'submitted' &&
      revisionOf(record) === (revisions.get(record) ?? revisionOf(record))
    const { sightings, pauseMs } = await rail.observe([...open.values()])
    refreshPricesIfDue(wallet, chainId)
    // Nothing is settled on a chain that may have left what was settled before.
    if (!(await review())) return Math.min(pauseMs, SECOND_OPINION_MS)

    const decided = sightings.filter((sighting) => sighting.state === 'decided')
    if (decided.length > 0) {
      await wallet.inTurn(async () => {
        for (const sighting of decided) {
          const conclusion = isCurrent(sighting) && (await sighting.conclude())
          if (conclusion) await apply(sighting.record, conclusion)
        }
      })
    }

    const unmined = sightings.filter((sighting) => sighting.state === 'unmined').filter(isCurrent)
    const bumped = await Promise.all(unmined.map((sighting) => push(wallet, rail, sighting)))
    // What waited behind a settled or repriced one may be taken now.
    if (open.size < revisions.size || bumped.includes(true))
      for (const { record } of unmined) endBackoff(record)
    if ((await signNext(wallet, { rail, open })) || bumped.includes(true)) quickPauseMs = FIRST_LOOK_MS
    quickPauseMs *= 2
    return open.size > 0 ? Math.min(quickPauseMs, pauseMs) : pauseMs
  }

  function hurry(): void {
    quickPauseMs = rail.firstLookMs ?? FIRST_LOOK_MS
    poller.wake(quickPauseMs)
  }

  return { rail, open, review, watch, hurry, ...poller }
}

export function createTracker(walletOf: () => Wallet): Tracker {
  const byChain = new Map<number | undefined, Following[]>()
  const followersOn = (chainId?: number): Following[] => byChain.get(chainId) ?? []

  function followerOf(record: ProposalRecord): Following {
    const found = followersOn(chainIdOf(walletOf(), record)).find(
      ({ rail }) => rail.name === record.work?.rail,
    )
    if (found) return found
    throw new PurserError(
      'not_signed',
      `Nothing was signed for ${record.proposal.id}.`,
      'See `purser ledger`.',
    )
  }

  function track(record: ProposalRecord): void {
    const { open, rail } = followerOf(record)
    open.set(record.proposal.id, record)
    rail.hold?.(record)
  }

  return {
    followersOn,
    followerOf,
    track,
    async follow(chainId, rail) {
      const wallet = walletOf()
      const following = await openFollowing(wallet, chainId, rail)
      byChain.set(chainId, [...followersOn(chainId), following])
      for (const record of wallet.proposals.open.values())
        if (record.work?.rail === rail.name && chainIdOf(wallet, record) === chainId) track(record)
      return following
    },
    leave(chainId) {
      for (const { stop } of followersOn(chainId)) stop()
      byChain.delete(chainId)
    },
    async broadcast(record) {
      const following = followerOf(record)
      if (following.rail.isUnsigned?.(record)) await signNext(walletOf(), following)
      else await send(walletOf(), following.rail, record, true)
      following.hurry()
    },
  }
}
