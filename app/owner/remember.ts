import writeFileAtomic from 'write-file-atomic'
import type { Draft, Sealed } from '../../shared/config/sealed.ts'
import { hasCode, PurserError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { allowanceFor } from '../../shared/policy/allowance.ts'
import { addContact, addRule } from '../../shared/policy/edit.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { quote } from '../../shared/wording/text.ts'
import { type Home, readText } from '../home/home.ts'

/** A change to a policy's text. */
export type Amendment = (text: string) => string

export function addingRecipient({ id, recipient, action }: Approval, name: string): Amendment {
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
  return (text) => addContact(text, name, recipient, { chains: action && [action.chain], widens: true })
}

/** The rule is made here from what the owner was shown, and is never taken from the daemon. */
export function addingAllowance({ id, call }: Approval): Amendment {
  if (call?.lasting?.includes('always')) return (text) => addRule(text, allowanceFor(call))
  const hint = 'Approve it once. For a recipient, use --remember.'
  throw new PurserError('invalid_request', `No rule can allow calls like ${id} for good.`, hint)
}

/**
 * The policy in force, amended. It starts from the sealed text and not from policy.yaml, so an amendment
 * never seals what an agent wrote into the draft.
 */
export function amended(sealed: Draft, amend: Amendment): Draft {
  const text = amend(sealed.text)
  const { settings } = sealed
  return { text, policy: parsePolicy(text, settings.chains, { sealed }), settings }
}

/** Amends policy.yaml too, so that the next `policy apply` keeps the change. A draft that cannot take it is left alone. */
export async function amendDraft(home: Home, base: Sealed, amend: Amendment): Promise<void> {
  try {
    const { text } = amended({ ...base, text: readText(home.policy) ?? base.text }, amend)
    await writeFileAtomic(home.policy, text)
  } catch (error) {
    if (!hasCode(error, 'invalid_policy', 'invalid_name')) throw error
  }
}
