import { messageOf, PurserError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import { seal } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'

/**
 * Checks that the recipient can be remembered under this name, or without a name that such calls can always be
 * allowed, and returns what does it once approved.
 * That does nothing, and returns false, if the approval ended in a refusal.
 */
export async function remembering(
  home: Home,
  daemon: DaemonCalls,
  approval: Approval,
  name?: string,
): Promise<(keys: OwnerKeys, approved?: Proposal) => Promise<boolean>> {
  const { addingAllowance, addingRecipient, amendDraft, amended } = await import('./remember.ts')
  const { sealed } = await daemon.wallet('sealed', {})
  if (!sealed) throw notInitialized()
  const amend = name === undefined ? addingAllowance(approval) : addingRecipient(approval, name)
  const draft = amended(sealed, amend)
  return async (keys, approved) => {
    if (approved?.status === 'rejected') return false
    await asOwner(home, keys, (owner) => seal(owner, draft, sealed)).catch((cause) => {
      const message = `${approval.id} was approved, but ${name === undefined ? 'only once' : 'its recipient was not remembered'}: ${messageOf(cause)}`
      throw new PurserError('not_remembered', message, 'Add it to the policy, and seal that.', cause)
    })
    if (!isPaired(home)) await amendDraft(home, sealed, amend)
    return true
  }
}
