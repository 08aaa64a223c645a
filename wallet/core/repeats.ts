import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { Submission } from '../../shared/messages/wallet-api.ts'
import { OWNER, type Proposal } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Intent } from './plan.ts'
import type { ProposalRecord } from './record.ts'
import type { Wallet } from './wallet.ts'

/** The ways in which a request can be known again. */
export interface Identity {
  /** Where its idempotency key is kept, for good. */
  key?: string
  fingerprint?: string
}

export function identify({ agent, reason, idempotencyKey }: Submission, intent: Intent): Identity {
  if (intent.once) return { key: `once/${intent.once}` }
  const exempt = intent.repeatable || agent === OWNER
  return {
    key: idempotencyKey ? `key/${JSON.stringify([agent, idempotencyKey])}` : undefined,
    fingerprint: exempt ? undefined : digestOf([agent, intent.request, reason]).slice(0, 32),
  }
}

async function firstByKey(wallet: Wallet, key: string, intent: Intent): Promise<ProposalRecord | undefined> {
  const id = await wallet.store.get(key, v.string())
  const first = id === undefined ? undefined : await wallet.book.find(id)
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

async function firstOf(
  wallet: Wallet,
  { key, fingerprint }: Identity,
  intent: Intent,
): Promise<ProposalRecord | undefined> {
  if (key) return firstByKey(wallet, key, intent)
  const window = wallet.policies.current().compiled.duplicateWindowSeconds
  const id = fingerprint && wallet.book.recent(fingerprint, window)
  return id ? wallet.book.find(id) : undefined
}

const underWay = new Map<string, Promise<unknown>>()

/** Returns the first result of a request that was made before, and runs a new one. Repeats wait in line. */
export async function unlessRepeated(
  wallet: Wallet,
  identity: Identity,
  intent: Intent,
  run: () => Promise<Proposal>,
): Promise<Proposal> {
  const line = identity.key ?? identity.fingerprint
  if (line === undefined) return run()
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
