import { hasCode } from '../../../shared/errors.ts'
import { caller } from '../../../shared/messages/api.ts'
import { type ChatMessage, companionApi, OwnerMessage } from '../../../shared/messages/companion-api.ts'
import { signAction } from '../../../shared/messages/owner-proof.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import { DEFAULT_AGENT } from '../../../shared/money/proposal.ts'
import { parse } from '../../../shared/schema.ts'
import type { DaemonCalls } from '../../daemon/client.ts'
import type { Owner } from '../../owner/actions.ts'

const TRIES = 10

/** Works while the wallet is locked. */
export async function sendMessage(
  { daemon, signing }: Owner,
  text: string,
  agent = DEFAULT_AGENT,
): Promise<ChatMessage> {
  const call = caller(companionApi, daemon.link.request)
  const message = parse(OwnerMessage, { type: 'chat', text, at: Date.now() })
  for (let tried = 1; ; tried++) {
    const { challenge } = await call('companion/challenge', { agent })
    try {
      return await call('companion/send', { agent, signed: signAction(signing, challenge, message) })
    } catch (error) {
      // Another of the owner's messages took the place.
      if (tried === TRIES || !hasCode(error, 'stale_challenge')) throw error
    }
  }
}

/** Newest first; `before` is a message's id. */
export async function readChat(daemon: DaemonCalls, page: Page): Promise<ChatMessage[]> {
  return (await caller(companionApi, daemon.link.request)('companion/history', page)).messages
}
