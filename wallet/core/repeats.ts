// One rule for repeats, whatever the action and whoever asks. The same request gets its first result.
// Another request with the same effect is a twin, and the owner is asked.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { Submission } from '../../shared/messages/wallet-api.ts'
import { type Action, ask, OWNER, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Intent } from './plan.ts'
import { effectOf } from './proposals.ts'
import type { ProposalRecord } from './record.ts'
import type { Wallet } from './wallet.ts'

export const TWIN = 'duplicate_window'

/** The ways in which a request can be known again. */
export type Identity = Pick<ProposalRecord, 'key' | 'fingerprint'>

const onceKey = (once: string): string => `once/${once}`
const agentKey = (agent: string, idempotencyKey: string): string =>
  `key/${JSON.stringify([agent, idempotencyKey])}`

export function identify({ agent, reason, reference, idempotencyKey }: Submission, intent: Intent): Identity {
  if (intent.once) return { key: onceKey(intent.once) }
  const exempt = intent.repeatable || agent === OWNER
  return {
    key: idempotencyKey ? agentKey(agent, idempotencyKey) : undefined,
    fingerprint: exempt
      ? undefined
      : digestOf([agent, intent.request, reference ? [reason, reference] : reason]).slice(0, 32),
  }
}

async function findByKey(wallet: Wallet, key: string): Promise<ProposalRecord | undefined> {
  const id = await wallet.store.get(key, v.string())
  return id === undefined ? undefined : wallet.proposals.find(id)
}

/** The latest proposal for an intent's `once`, unless the policy blocked it outright. */
export const proposalFor = async (wallet: Wallet, once: string): Promise<Proposal | undefined> =>
  (await findByKey(wallet, onceKey(once)))?.proposal

export const proposalByKey = async (
  wallet: Wallet,
  agent: string,
  idempotencyKey: string,
): Promise<Proposal | undefined> => (await findByKey(wallet, agentKey(agent, idempotencyKey)))?.proposal

async function firstByKey(wallet: Wallet, key: string, intent: Intent): Promise<ProposalRecord | undefined> {
  const first = await findByKey(wallet, key)
  if (!first || first.proposal.status === 'rejected') return undefined
  // A failure is proof that no money moved, so what is paid once is still unpaid.
  if (intent.once && first.proposal.status === 'failed') return undefined
  if (intent.once || digestOf(first.request) === digestOf(intent.request)) return first
  throw new PurserError(
    'idempotency_conflict',
    `This idempotency key was used for ${first.proposal.id}, with other arguments: ${quote(first.proposal.action.summary, 200)}.`,
    'Use a new key for a new payment.',
  )
}

const windowOf = ({ policies }: Wallet): number => policies.current().compiled.duplicateWindowSeconds * 1000

async function firstOf(
  wallet: Wallet,
  { key, fingerprint }: Identity,
  intent: Intent,
): Promise<ProposalRecord | undefined> {
  if (key) return firstByKey(wallet, key, intent)
  const id = fingerprint && wallet.proposals.recent(fingerprint, windowOf(wallet))
  return id ? wallet.proposals.find(id) : undefined
}

const lines = new WeakMap<Wallet, Map<string, Promise<unknown>>>()

/** Returns the first result of a request that was made before, and runs a new one. Repeats wait in line. */
export async function unlessRepeated(
  wallet: Wallet,
  identity: Identity,
  intent: Intent,
  run: () => Promise<Proposal>,
): Promise<Proposal> {
  const line = identity.key ?? identity.fingerprint
  if (line === undefined) return run()
  const underWay = lines.get(wallet) ?? new Map<string, Promise<unknown>>()
  lines.set(wallet, underWay)
  while (underWay.has(line)) await Promise.allSettled([underWay.get(line)])
  const result = firstOf(wallet, identity, intent).then(async (first) => {
    if (!first) return run()
    const proposal = { ...first.proposal, duplicate: true }
    await wallet.store.commit()
    return proposal
  })
  underWay.set(line, result)
  try {
    return await result
  } finally {
    underWay.delete(line)
  }
}

/** Asks about another proposal with the same effect. `approved` is the waiting proposal that this one is. */
export function twinOf(wallet: Wallet, action: Action, agent: string, approved?: Proposal): Violation[] {
  const { proposals, clock } = wallet
  const effect = effectOf(action)
  if (effect === undefined) return []
  const statusOf = (id: string) => proposals.open.get(id)?.proposal.status

  // The owner knows what is done, and may not know what is open. At an approval, what was signed
  // at any time during the wait counts, and what only waits does not.
  const waited = approved ? Math.max(0, clock.now() - approved.createdAt) : 0
  const id = proposals.recent(effect, agent === OWNER ? 0 : windowOf(wallet) + waited, (other) =>
    approved ? statusOf(other) !== 'pending_approval' : true,
  )
  if (id === undefined) return []
  const same = action.to === undefined ? `${action.type} of the same amount` : 'amount to the same recipient'
  const state = statusOf(id) ? 'is still open. Both could go through' : 'has ended'
  return [ask(TWIN, `The same ${same} was proposed as ${id}, which ${state}.`)]
}
