// The part of the tracker that checks what was settled or received lately, and takes back what a reorg undid.
import mutexify from 'mutexify/promise.js'
import * as v from 'valibot'
import { Entry } from '../../shared/messages/ledger.ts'
import { block } from '../../shared/money/proposal.ts'
import type { Finding, Rail } from './rail.ts'
import { Anchor, type ProposalRecord } from './record.ts'
import { noteReopened, retryOf } from './repeats.ts'
import { giveUp, reject } from './resigning.ts'
import type { Follower, Wallet } from './wallet.ts'

/** One answer may be wrong, and a node that has not reached a block yet is more likely behind than right. */
const LOOKS_TO_BELIEVE = { undone: 2, unreached: 10 }

/** A reorg's transactions are mostly mined again at once, and their receipts then need no reversal. */
const RETURN_MS = 3000

const REORGED = 'A reorg undid its outcome, so it is followed again and counts as spent.'

const Receipt = v.object({ anchor: Anchor, reversal: v.pick(Entry, ['type', 'summary', 'data']) })

export interface ReorgWatch extends Pick<Follower, 'review' | 'watch'> {
  /** Watches a proposal that has just been settled. Its own record keeps the anchor. */
  watchProposal(id: string, anchor: Anchor): void
}

/** A reopened proposal may pay after all, so it takes the place of a retry for which nothing can move. */
function endRetry(wallet: Wallet, { proposal: { id } }: ProposalRecord, retry: ProposalRecord): void {
  const why = [block('already_paid', `${id} had failed, and may now pay the same after all.`)]
  if (retry.proposal.status === 'pending_approval') reject(wallet, retry, why)
  else giveUp(wallet, retry, why)
}

export async function openReorgWatch(wallet: Wallet, chainId: number, rail: Rail): Promise<ReorgWatch> {
  const { store, proposals, clock } = wallet
  const prefix = `watch/${chainId}/${rail.name}/`
  const receipts = new Map(rail.reverse ? await store.scan({ prefix }, Receipt) : [])
  const anchors = new Map([...receipts].map(([id, { anchor }]) => [id, anchor]))
  for (const [id, proof] of proposals.earlierProofs) {
    if (proof.chainId !== chainId || proof.rail !== rail.name) continue
    anchors.set(id, proof.anchor)
    proposals.earlierProofs.delete(id)
  }
  let doubts = new Map<string, { looks: number; since: number }>()
  const lock = mutexify()

  const watch: Follower['watch'] = (id, anchor, reversal) => {
    anchors.set(id, anchor)
    receipts.set(id, { anchor, reversal })
    store.put(prefix + id, { anchor, reversal })
  }

  function forget(id: string): void {
    anchors.delete(id)
    if (receipts.delete(id)) store.put(prefix + id, undefined)
  }

  async function undo({ id, note = REORGED }: Finding): Promise<void> {
    const reversal = receipts.get(id)?.reversal
    if (reversal) {
      const stage = await rail.reverse?.(id, reversal.data ?? {})
      stage?.()
      forget(id)
      return wallet.journal.append(reversal)
    }
    const record = await proposals.find(id)
    const retry = await retryOf(wallet, record)
    await noteReopened(wallet, record)
    record.chainId = chainId
    const stage = await rail.reopen?.(record)
    stage?.()
    record.proposal = {
      ...record.proposal,
      status: 'submitted',
      feePaid: undefined,
      received: undefined,
      note,
    }
    forget(id)
    wallet.tracker.track(record)
    proposals.save(record, { change: 'reopened' })
    if (retry) endRetry(wallet, record, retry)
  }

  async function review(): Promise<boolean> {
    const before = doubts
    const findings = (await rail.check?.(anchors)) ?? []
    doubts = new Map()
    let isSound = true
    for (const finding of findings) {
      const { id, state } = finding
      const reversal = receipts.get(id)?.reversal
      if (state === 'final') forget(id)
      else if (state === 'moved' && reversal) watch(id, finding.anchor, reversal)
      else if (state === 'moved') anchors.set(id, finding.anchor)
      else {
        const { looks, since } = before.get(id) ?? { looks: 1, since: clock.elapsed() }
        const mayReturn = reversal !== undefined && clock.elapsed() - since < RETURN_MS
        if (looks >= LOOKS_TO_BELIEVE[state] && !mayReturn) await wallet.inTurn(() => undo(finding))
        else doubts.set(id, { looks: looks + 1, since })
        isSound &&= state === 'unreached' && doubts.has(id)
      }
    }
    return isSound
  }

  return {
    watch,
    watchProposal: (id, anchor) => void anchors.set(id, anchor),
    review: () => lock().then((release) => review().finally(release)),
  }
}
