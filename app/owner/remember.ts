import writeFileAtomic from 'write-file-atomic'
import type { Draft, Sealed } from '../../shared/config/sealed.ts'
import { hasCode, PurserError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { addContact } from '../../shared/policy/edit.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { quote } from '../../shared/wording/text.ts'
import { type Home, readText } from '../home/home.ts'

/**
 * The policy in force with an approval's recipient added. It starts from the sealed text and not from
 * policy.yaml, so remembering a recipient never seals what an agent wrote into the draft.
 */
export function withRecipient(sealed: Draft, { id, recipient, action }: Approval, name: string): Draft {
  if (recipient === undefined) {
    throw new PurserError(
      'no_recipient',
      `${id} has no recipient to remember.`,
      'Approve it without remembering.',
    )
  }
  // The approval came over the socket, and of a proposal the owner is shown the action's recipient.
  if (action && action.to !== recipient) {
    throw new PurserError(
      'not_as_shown',
      `${id} would remember ${quote(recipient)}, which is not whom it pays.`,
      'Run `purser unlock` to start a fresh daemon, and look again.',
    )
  }
  const text = addContact(sealed.text, name, recipient)
  const { settings } = sealed
  return { text, policy: parsePolicy(text, settings.chains, { sealed }), settings }
}

/** Adds the recipient to policy.yaml too, so that the next `policy apply` keeps it. A draft that cannot take it is left alone. */
export async function rememberInDraft(
  home: Home,
  base: Sealed,
  approval: Approval,
  name: string,
): Promise<void> {
  try {
    const { text } = withRecipient({ ...base, text: readText(home.policy) ?? base.text }, approval, name)
    await writeFileAtomic(home.policy, text)
  } catch (error) {
    if (!hasCode(error, 'invalid_policy', 'invalid_name')) throw error
  }
}
