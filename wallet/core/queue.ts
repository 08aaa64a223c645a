// The part of the tracker for a rail that signs its work one at a time, each when its turn comes.
import { hasCode, PurserError } from '../../shared/errors.ts'
import { block, OWNER } from '../../shared/money/proposal.ts'
import { NOT_YET, type Rail } from './rail.ts'
import type { ProposalRecord } from './record.ts'
import { giveUp, resign } from './resigning.ts'
import { checkRollback, checkShownDoubts } from './rollback-checks.ts'
import { send } from './sending.ts'
import type { Follower, Wallet } from './wallet.ts'

/** After a fault that may pass, the wait starts here and doubles. All the tries take about half a minute. */
const RETRY_MS = 250
const MAX_TRIES = 8
/** A doubt about the journal is waited out for as long as it lasts, and looked at this often. */
const DOUBT_MS = 3000
const IN_DOUBT = 'not_compared'

/** `nextAt` is on the steady clock, and infinite during a try. */
const retries = new WeakMap<ProposalRecord, { tries: number; nextAt: number }>()

/** Why the journal may count too little, unless the approval showed it. No signature that was put off is made meanwhile. */
export function doubtSinceDecision(wallet: Wallet, { proposal }: ProposalRecord): string | undefined {
  const { action, agent, approval } = proposal
  if (agent === OWNER) return undefined
  const doubts = checkShownDoubts(checkRollback(wallet, action, agent), approval?.violations ?? [])
  return doubts.map(({ message }) => message).join(' ') || undefined
}

/** Returns whether it has left the queue, signed or refused. */
async function sign(wallet: Wallet, rail: Rail, record: ProposalRecord): Promise<boolean> {
  const list = await rail.prepare?.(record)
  const isSigned = await wallet.inTurn(async () => {
    const resignings = (record.proposal.status === 'submitted' && list?.()) || []
    if (resignings.length === 0) return false
    const doubt = doubtSinceDecision(wallet, record)
    if (doubt) throw new PurserError(IN_DOUBT, doubt, 'Wait, or cancel it.')
    const violations = await resign(wallet, resignings, { occasion: 'deferred', change: 'signed' })
    if (violations.length > 0) giveUp(wallet, record, violations)
    return violations.length === 0
  })
  if (isSigned) await send(wallet, rail, record, true)
  return isSigned || record.proposal.status !== 'submitted'
}

/** Has the oldest unsigned work judged again and signed, or gives it up. Returns whether the queue has moved. */
export async function signNext(
  wallet: Wallet,
  { rail, open }: Pick<Follower, 'rail' | 'open'>,
): Promise<boolean> {
  const record = rail.prepare && [...open.values()].find((each) => rail.isUnsigned?.(each))
  const { tries = 0, nextAt = 0 } = (record && retries.get(record)) ?? {}
  if (!record || wallet.clock.elapsed() < nextAt) return false
  const retry = { tries, nextAt: Number.POSITIVE_INFINITY }
  retries.set(record, retry)
  let waitMs = 0
  try {
    return await sign(wallet, rail, record)
  } catch (error) {
    if (!(error instanceof PurserError)) throw error
    const mayPass = hasCode(error, NOT_YET)
    const isInDoubt = hasCode(error, IN_DOUBT)
    if (isInDoubt || (mayPass && ++retry.tries < MAX_TRIES)) {
      waitMs = isInDoubt ? DOUBT_MS : RETRY_MS * 2 ** tries
      const note = `Nothing is signed yet, and it is tried again. ${error.message}`
      if (record.proposal.status === 'submitted') record.proposal = { ...record.proposal, note }
      return false
    }
    const { code, message, hint } = mayPass && error.cause instanceof PurserError ? error.cause : error
    return await wallet.inTurn(async () =>
      giveUp(wallet, record, [block(code, `${message} Nothing was signed. ${hint}`)]),
    )
  } finally {
    retry.nextAt = wallet.clock.elapsed() + waitMs
  }
}
