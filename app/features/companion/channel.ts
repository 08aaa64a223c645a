import mutexify from 'mutexify/promise.js'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { type ChatMessage, OwnerMessage } from '../../../shared/messages/companion-api.ts'
import { type Owners, speaksForOwner } from '../../../shared/messages/devices.ts'
import { parseJson } from '../../../shared/messages/link.ts'
import type { SignedAction } from '../../../shared/messages/owner-action.ts'
import { isSigned } from '../../../shared/messages/owner-proof.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import { parse } from '../../../shared/schema.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import type { Host } from '../../daemon/feature.ts'
import { readVaultFile } from '../../home/drafts.ts'
import { type Chat, type Letter, openChat } from './chat.ts'

const MAX_MESSAGES_PER_READ = 100
const SignedText = v.pipe(v.string(), v.parseJson(), OwnerMessage)

export interface Channel extends Pick<Chat, 'countUnseen' | 'markSeen'> {
  /** What the owner signs over to send this agent the next message. */
  challenge(agent: string): Promise<string>
  send(agent: string, signed: SignedAction): Promise<ChatMessage>
  /** The owner's unread messages. Nothing is cleared for a caller who has given up. */
  read(agent: string, clear: boolean, signal: AbortSignal): Promise<ChatMessage[]>
  reply(agent: string, text: string, name?: string): Promise<ChatMessage>
  history(page: Page): Promise<ChatMessage[]>
  close(): Promise<void>
}

/** The store is open to the agent, so a message of the owner's is checked each time that it is read. */
export async function openChannel(host: Host, dir: string): Promise<Channel> {
  const { journal } = readVaultFile(host.home)
  const chat = await openChat(dir, (error) => host.log(`The chat cannot be written: ${messageOf(error)}`))
  const lock = mutexify()

  async function inTurn<T>(job: () => Promise<T>): Promise<T> {
    const release = await lock()
    return job().finally(release)
  }

  // A signature is good for one place in one inbox of one home, so it can be neither replayed nor moved.
  const placeOf = (agent: string, number: number): string => digestOf(['chat', journal, agent, number])
  const nextPlace = async (agent: string): Promise<string> =>
    placeOf(agent, (await chat.inbox(agent)).sent + 1)
  const byOwner = (owners: Owners, signed: SignedAction): boolean =>
    speaksForOwner(owners, signed.key) && isSigned(signed)

  function opened(owners: Owners, { id, agent, number, signed }: Letter): ChatMessage {
    const content = v.safeParse(SignedText, signed.action)
    const verified = content.success && signed.challenge === placeOf(agent, number) && byOwner(owners, signed)
    const { text, at } = content.success ? content.output : { text: '', at: 0 }
    return { id, agent, from: verified ? 'owner' : 'unverified', text, at }
  }

  return {
    challenge: nextPlace,
    countUnseen: chat.countUnseen,
    markSeen: chat.markSeen,
    async send(agent, signed) {
      const owners = await host.wallet('devices', {})
      if (!byOwner(owners, signed)) {
        throw new PurserError('not_owner', 'This was not signed by the owner.', 'Check the passphrase.')
      }
      parse(OwnerMessage, parseJson(signed.action))
      return inTurn(async () => {
        if (signed.challenge !== (await nextPlace(agent))) {
          throw new PurserError('stale_challenge', 'Another message took this place first.', 'Send it again.')
        }
        return { ...opened(owners, await chat.addLetter(agent, signed)), read: false }
      })
    },
    read: (agent, clear, signal) =>
      inTurn(async () => {
        const letters = await chat.unread(agent, MAX_MESSAGES_PER_READ)
        const [first, last] = [letters[0], letters.at(-1)]
        if (!first || !last) return []
        const owners = await host.wallet('devices', {})
        const messages = letters
          .map((letter) => opened(owners, letter))
          .filter(({ from }) => from === 'owner')
        if (clear || messages.length === 0) await chat.markRead(agent, last.number)
        if (!signal.aborted) return messages
        await chat.markRead(agent, first.number - 1)
        return []
      }),
    reply: (agent, text, name) =>
      inTurn(async () => ({
        ...(await chat.addReply({ agent, text, name, at: Date.now() })),
        from: 'agent',
      })),
    async history(page) {
      const [stored, owners] = await Promise.all([chat.history(page), host.wallet('devices', {})])
      return Promise.all(
        stored.map(async (message): Promise<ChatMessage> => {
          if (!('signed' in message)) return { ...message, from: 'agent' }
          return {
            ...opened(owners, message),
            read: message.number <= (await chat.inbox(message.agent)).read,
          }
        }),
      )
    },
    close: () => inTurn(chat.close),
  }
}
