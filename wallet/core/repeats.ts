// One rule for repeats, whatever the action and whoever asks. The same request gets its first result.
// Another request with the same effect is a twin, and the owner is asked.

import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { Asker, Submission } from '../../shared/messages/wallet-api.ts'
import { type Action, ask, OWNER, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import { DEFAULT_DUPLICATE_WINDOW_SECONDS } from '../../shared/policy/compile.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { HOUR } from '../../shared/time.ts'
import { quote } from '../../shared/wording/text.ts'
import { recordsWith, wholeOf } from './batches.ts'
import type { Intent } from './plan.ts'
import { effectOf, MAX_TWINS_KEPT } from './proposals.ts'
import type { ProposalRecord } from './record.ts'
import type { Wallet } from './wallet.ts'

export const TWIN = 'duplicate_window'
/** How many a message names beside the first. */
const NAMED_TWINS = 3

/** The ways in which a request can be known again. */
export type Identity = Pick<ProposalRecord, 'key' | 'fingerprint' | 'gist'>

const onceKey = (once: string): string => `once/${once}`
const agentKey = (agent: string, idempotencyKey: string): string =>
  `key/${JSON.stringify([agent, idempotencyKey])}`

export function identify({ agent, reason, reference, idempotencyKey }: Submission, intent: Intent): Identity {
  const gist = intent.gist === undefined ? undefined : digestOf(intent.gist)
  if (intent.once) return { key: onceKey(intent.once), gist }
  const exempt = intent.repeatable || agent === OWNER
  return {
    gist,
    key: idempotencyKey ? agentKey(agent, idempotencyKey) : undefined,
    fingerprint: exempt
      ? undefined
      : digestOf([agent, intent.request, reference ? [reason, reference] : reason]).slice(0, 32),
  }
}

/** Each payment of a batch carries the identity of the whole. */
export function identifyBatch(
  jobs: readonly { intent: Intent; asker: Asker }[],
  idempotencyKey?: string,
): Identity {
  const agent = jobs[0]?.asker.agent ?? ''
  const rows = jobs.map(({ intent, asker }) => [intent.request, asker.reason, asker.reference])
  return {
    key: idempotencyKey ? agentKey(agent, idempotencyKey) : undefined,
    fingerprint: agent === OWNER ? undefined : digestOf([agent, rows]).slice(0, 32),
  }
}

const isOnceKey = (key?: string): key is string => key?.startsWith(onceKey('')) === true
const paysNothing = ({ proposal: { status } }: ProposalRecord): boolean =>
  status === 'rejected' || status === 'failed'

const reopenedKey = (key: string): string => `reopened/${key}`
const readReopened = async ({ store }: Wallet, key: string): Promise<string[]> =>
  (await store.get(reopenedKey(key), v.array(v.string()))) ?? []

/** The latest proposal under a key. If that pays nothing, an earlier one that was reopened may stand for it. */
export async function findByKey(wallet: Wallet, key: string): Promise<ProposalRecord | undefined> {
  const id = await wallet.store.get(key, v.string())
  const latest = id === undefined ? undefined : await wallet.proposals.find(id)
  if (!latest || !isOnceKey(key) || !paysNothing(latest)) return latest
  const reopened = await Promise.all((await readReopened(wallet, key)).map(wallet.proposals.find))
  return reopened.find((record) => !paysNothing(record)) ?? latest
}

/** Has the key of what is paid at most once lead to this proposal too, which is about to be reopened. */
export async function noteReopened(wallet: Wallet, { key, proposal }: ProposalRecord): Promise<void> {
  if (!isOnceKey(key)) return
  wallet.store.put(reopenedKey(key), [...new Set([...(await readReopened(wallet, key)), proposal.id])])
}

/** The latest proposal for an intent's `once`, unless the policy blocked it outright. */
export const proposalFor = async (wallet: Wallet, once: string): Promise<Proposal | undefined> =>
  (await findByKey(wallet, onceKey(once)))?.proposal

/** What is paid at most once may be asked for again after it has failed. This finds the latest such proposal. */
export async function retryOf(
  wallet: Wallet,
  { key, proposal }: ProposalRecord,
): Promise<ProposalRecord | undefined> {
  const latest = isOnceKey(key) ? await findByKey(wallet, key) : undefined
  return latest?.proposal.id === proposal.id ? undefined : latest
}

export async function proposalByKey(
  wallet: Wallet,
  agent: string,
  idempotencyKey: string,
): Promise<Proposal | undefined> {
  const record = await findByKey(wallet, agentKey(agent, idempotencyKey))
  return record && wholeOf(await recordsWith(wallet, record))
}

const windowOf = ({ policies }: Wallet): number => policies.current().compiled.duplicateWindowSeconds * 1000

async function findFirst(
  wallet: Wallet,
  { key, fingerprint }: Identity,
): Promise<ProposalRecord | undefined> {
  if (key) return findByKey(wallet, key)
  const [id] = fingerprint ? wallet.proposals.recent(fingerprint, windowOf(wallet)) : []
  return id ? wallet.proposals.find(id) : undefined
}

/** The earlier result that stands for this request, if there is one. */
export async function firstOf(
  wallet: Wallet,
  identity: Identity,
  intents: Intent[],
): Promise<Proposal | undefined> {
  const found = await findFirst(wallet, identity)
  if (!found) return undefined
  const records = await recordsWith(wallet, found)
  const first = wholeOf(records)
  const once = intents[0]?.once
  // A failure is proof that no money moved, so what is paid once is still unpaid.
  if (first.status === 'rejected' || (once && first.status === 'failed')) return undefined
  const [then, now] = [records, intents].map((all) => all.map(({ request }) => request))
  if (!identity.key || once || digestOf(then) === digestOf(now)) return first
  throw new PurserError(
    'idempotency_conflict',
    `This idempotency key was used for ${first.id}, with other arguments: ${quote(first.action.summary, 200)}.`,
    'Use a new key for a new payment.',
  )
}

const lines = new WeakMap<Wallet, Map<string, Promise<unknown>>>()

/** Returns the first result of a request that was made before, and runs a new one. Repeats wait in line. */
export async function unlessRepeated(
  wallet: Wallet,
  identity: Identity,
  intents: Intent[],
  run: () => Promise<Proposal>,
): Promise<Proposal> {
  const line = identity.key ?? identity.fingerprint
  if (line === undefined) return run()
  const underWay = lines.get(wallet) ?? new Map<string, Promise<unknown>>()
  lines.set(wallet, underWay)
  while (underWay.has(line)) await Promise.allSettled([underWay.get(line)])
  const result = firstOf(wallet, identity, intents).then(async (first) => {
    if (!first) return run()
    const proposal = { ...first, duplicate: true }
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

/** A list is easily sent twice in a day. An owner who has shortened the window is taken at their word. */
const batchWindowOf = (wallet: Wallet): number =>
  Math.max(windowOf(wallet), windowOf(wallet) < DEFAULT_DUPLICATE_WINDOW_SECONDS * 1000 ? 0 : 12 * HOUR)

function stateOf({ proposals }: Wallet, id: string): string {
  if (proposals.open.has(id)) return 'is still open'
  const wasPaid = proposals.wasPaid(id)
  return wasPaid === undefined ? 'has ended' : wasPaid ? 'went through' : 'has failed'
}

/** Asks about another proposal with the same effect. `waiting` is the approved proposal that this one is. */
export function twinOf(
  wallet: Wallet,
  action: Action,
  agent: string,
  waiting?: ProposalRecord,
  inBatch = false,
): Violation[] {
  const { proposals, clock } = wallet
  const { proposal: approved, signedSince = [] } = waiting ?? {}
  const effects = wallet.names.aliasesOf(action).flatMap((each) => effectOf(each) ?? [])
  if (effects.length === 0) return []
  const isWaiting = (id: string): boolean => proposals.open.get(id)?.proposal.status === 'pending_approval'

  // The owner knows what is done, and may not know what is open on this chain. At an approval, what was
  // signed at any time during the wait counts, unless the card said so. What only waits does not.
  const waited = approved ? Math.max(0, clock.now() - approved.createdAt) : 0
  const windowMs = inBatch ? batchWindowOf(wallet) : agent === OWNER ? 0 : windowOf(wallet)
  const shown = approved?.violations.flatMap(({ twins = [] }) => twins) ?? []
  const recent = effects.flatMap((effect) => proposals.recent(effect, windowMs + waited))
  const found = [...new Set([...recent, ...signedSince])].filter((other) => {
    const open = proposals.open.get(other)?.proposal
    if (agent === OWNER) return !open || open.action.chain === action.chain
    return !approved || (!isWaiting(other) && !shown.includes(other))
  })
  // The card answers only for twins that are signed already. One that waits may yet be denied, or paid.
  const signed = found.filter((other) => !isWaiting(other))
  const id = signed[0] ?? found[0]
  if (id === undefined) return []
  const same = action.to === undefined ? `${action.type} of the same amount` : 'amount to the same recipient'
  const others = signed.slice(1).map((other) => `${other} ${stateOf(wallet, other)}`)
  const unnamed = others.length > NAMED_TWINS ? `, and there are ${others.length - NAMED_TWINS} more` : ''
  const more =
    others.length > 0 ? ` Of the same kind, ${others.slice(0, NAMED_TWINS).join(', ')}${unnamed}.` : ''
  const state = stateOf(wallet, id) + (proposals.open.has(id) ? '. Both could go through' : '')
  const twins = [...shown, ...signed].slice(-MAX_TWINS_KEPT)
  return [{ ...ask(TWIN, `The same ${same} was proposed as ${id}, which ${state}.${more}`), twins }]
}
