// https://modelcontextprotocol.io/specification/2025-11-25/client/elicitation
import * as v from 'valibot'
import { ClientAnswer, type Verdict } from '../../../shared/messages/gate-api.ts'
import type { Id } from '../../../shared/messages/link.ts'
import type { Receiver } from './peer.ts'

const Accepted = v.object({ action: v.literal('accept'), content: v.object({ answer: ClientAnswer }) })

/**
 * Puts a paused call to the user in the client's own window, if the call allows that and the client can. Clients
 * that run unattended decline or accept every question by themselves, so only a chosen answer counts, and after
 * anything else the approval still waits for the owner.
 */
export function askInClient(
  client: Receiver,
  call: Id,
  { id, question }: Verdict,
): Promise<ClientAnswer | 'dismissed'> | undefined {
  if (!question) return undefined
  const choices = {
    once: 'Allow once',
    ...(question.session && { session: `Allow for this session: ${question.session}` }),
    deny: 'Deny',
  }
  const answer = {
    type: 'string',
    title: 'Answer',
    enum: Object.keys(choices),
    enumNames: Object.values(choices),
  }
  const params = {
    message: `${question.text}\nYou can also answer with \`purser approve ${id}\`.`,
    requestedSchema: { type: 'object', properties: { answer }, required: ['answer'] },
  }
  return client.elicit?.(call, params)?.then(
    (result) => (v.is(Accepted, result) ? result.content.answer : 'dismissed'),
    () => 'dismissed',
  )
}
