import { PurserError } from '../../shared/errors.ts'
import { LEFT_OUT } from '../../shared/money/batch.ts'
import { ask, type Proposal } from '../../shared/money/proposal.ts'
import { askExpiry } from '../../shared/policy/compile.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { recordsOf, recordsWith, wholeOf } from '../core/batches.ts'
import { DENIED, DENIED_BEFORE } from '../core/denials.ts'
import type { ProposalRecord } from '../core/record.ts'
import { findByKey } from '../core/repeats.ts'
import { chainsOf, type Wallet } from '../core/wallet.ts'
import { readVersions } from './policy-versions.ts'
import { isRedefined, REDEFINED } from './redefined.ts'

function restore(wallet: Wallet, record: ProposalRecord): void {
  // Nothing has watched for twins since the denial, so the card names none, and its approval looks afresh.
  const asks = record.proposal.violations
    .filter(({ decision, rule }) => decision === 'ask' && rule !== DENIED_BEFORE)
    .map(({ twins: _, ...violation }) => violation)
  const message = 'It was denied, and the owner has undone that. Check that it has not been paid since.'
  record.proposal = {
    ...record.proposal,
    status: 'pending_approval',
    violations: [ask(DENIED_BEFORE, message), ...asks],
    expiresAt: askExpiry(wallet.policies.current().compiled, wallet.clock.now()),
  }
  if (record.key) wallet.store.put(record.key, record.proposal.id)
  wallet.denials.undo(record)
  wallet.proposals.save(record, { change: 'denial_undone' })
}

/** Equal rows of a batch share one denial, which names only the last of them. */
async function deniedWith(wallet: Wallet, id: string): Promise<ProposalRecord[]> {
  const named = await wallet.proposals.find(id)
  return (await recordsWith(wallet, named)).filter(
    ({ proposal: { status, violations }, request }) =>
      status === 'rejected' &&
      [DENIED, LEFT_OUT].includes(violations[0]?.rule ?? '') &&
      digestOf(request) === digestOf(named.request),
  )
}

async function refuseRedefined(wallet: Wallet, { action, policyVersion = 0 }: Proposal): Promise<void> {
  const [sealed] = await readVersions(wallet.store, { limit: 1, before: policyVersion + 1 })
  if (isRedefined(action, sealed?.settings.chains ?? [], chainsOf(wallet)))
    throw new PurserError(REDEFINED.rule, REDEFINED.message, 'Have it proposed again, with a new reason.')
}

/** The key of a denied request can be used again, and it must go on naming what it has paid. */
async function refuseReusedKey(wallet: Wallet, { key, proposal }: ProposalRecord): Promise<void> {
  const holder = key && (await findByKey(wallet, key))?.proposal
  if (!holder || (holder.batch ?? holder.id) === (proposal.batch ?? proposal.id)) return
  if (wholeOf(await recordsOf(wallet, holder.batch ?? holder.id)).status === 'rejected') return
  const message = `${holder.batch ?? holder.id} has since taken the place of ${proposal.id}, under the same key.`
  throw new PurserError('idempotency_conflict', message, 'Have it proposed again under a new key.')
}

/** Puts a denied request back among those that wait. `id` may also be that of a refused repeat of it. */
export function undoDenial(wallet: Wallet, id: string): Promise<Proposal> {
  return wallet.inTurn(async () => {
    const found = await Promise.all((await recordsOf(wallet, id)).map(wallet.denials.find))
    const deniedIds = new Set(found.filter((each) => each !== undefined))
    const records = (await Promise.all([...deniedIds].map((each) => deniedWith(wallet, each)))).flat()
    if (records.length === 0)
      throw new PurserError('not_denied', `No denial stands against ${id}.`, 'See `purser ledger`.')
    for (const { proposal } of records) await refuseRedefined(wallet, proposal)
    for (const record of records) await refuseReusedKey(wallet, record)
    for (const record of records) restore(wallet, record)
    return wholeOf(records)
  })
}
