import type { Draft, Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import type { Result } from '../../shared/messages/api.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import type { OwnerAction, OwnerWord } from '../../shared/messages/owner-action.ts'
import { type KeyPair, signAction } from '../../shared/messages/owner-proof.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { DaemonCalls } from '../daemon/client.ts'

/** A way to the daemon, and a key that the isolate knows as the owner's. */
export interface Owner {
  daemon: DaemonCalls
  signing: KeyPair
}

export async function act(
  { daemon, signing }: Owner,
  action: OwnerAction,
): Promise<Result<WalletApi, 'owner'>> {
  const { challenge } = await daemon.wallet('challenge', {})
  return daemon.wallet('owner', signAction(signing, challenge, action))
}

export async function proposalOf(result: Promise<{ proposal?: Proposal }>): Promise<Proposal> {
  const { proposal } = await result
  if (proposal) return proposal
  throw new PurserError('invalid_answer', 'The daemon did not say what became of it.', 'See `purser ledger`.')
}

/** Signs for exactly the approval that was shown. The gate's approvals work while the wallet is locked. */
export async function approve(
  { daemon, signing }: Owner,
  shown: Approval,
  leaveOut?: string[],
  session?: boolean,
): Promise<{ proposal?: Proposal }> {
  const { id } = shown
  const { challenge } = await daemon.call('purser/challenge', { id })
  const action: OwnerAction = { type: 'approve', id, shown: digestOf(shown), leaveOut, session }
  return daemon.call('purser/approve', { id, signed: signAction(signing, challenge, action) })
}

/** `base` is the version that the owner saw the draft compared with. Returns the new version's number. */
export async function seal(
  owner: Owner,
  draft: Draft,
  base: Sealed | undefined,
  acceptsLookalikes = false,
): Promise<number | undefined> {
  return (await act(owner, { type: 'seal', draft, base: base ? digestOf(base) : null, acceptsLookalikes }))
    .version
}

export const spend = (owner: Owner, request: Request, word?: OwnerWord): Promise<Proposal> =>
  proposalOf(act(owner, { type: 'spend', request, ...word }))

export const replace = (
  owner: Owner,
  id: string,
  how: 'speed-up' | 'cancel',
  word?: OwnerWord,
): Promise<Proposal> => proposalOf(act(owner, { type: how, id, ...word }))

/** `shownReason` is the `frozenReason` that the owner read. */
export async function unfreeze(owner: Owner, shownReason = ''): Promise<void> {
  await act(owner, { type: 'unfreeze', shown: digestOf(shownReason) })
}
