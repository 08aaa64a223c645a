import { join } from 'node:path'
import Corestore from 'corestore'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { SignedAction } from '../../../shared/messages/owner-action.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import { integer } from '../../../shared/schema.ts'
import { refuseNewer } from '../../../shared/store/format.ts'
import { openStore, ordered } from '../../../shared/store/store.ts'

const FORMAT = 1
const MAX_COUNTED = 100

// Hypercore wants a key. One kept beside the store would be no secret, so trust rests on each message's signature.
const OPEN_KEYS = crypto.keyPair(crypto.hash(Buffer.from('purser/companion')))

const Letter = v.object({ id: integer(1), agent: v.string(), number: integer(1), signed: SignedAction })
/** A message of the owner's. `number` is its place in the agent's inbox, from 1. */
export type Letter = v.InferOutput<typeof Letter>

const Reply = v.object({
  id: integer(1),
  agent: v.string(),
  at: v.number(),
  text: v.string(),
  name: v.optional(v.string()),
})
export type Reply = v.InferOutput<typeof Reply>

const Message = v.union([Letter, Reply])

const Inbox = v.object({ sent: integer(0), read: integer(0) })
type Inbox = v.InferOutput<typeof Inbox>

/** The stored conversation. The caller makes one change at a time. */
export interface Chat {
  inbox(agent: string): Promise<Inbox>
  /** Oldest first. */
  unread(agent: string, limit: number): Promise<Letter[]>
  markRead(agent: string, upTo: number): Promise<void>
  addLetter(agent: string, signed: SignedAction): Promise<Letter>
  addReply(reply: Omit<Reply, 'id'>): Promise<Reply>
  /** The replies that the owner has not seen, counted up to a hundred. */
  countUnseen(): Promise<number>
  markSeen(upTo: number): Promise<void>
  /** Newest first. */
  history(page: Page): Promise<(Letter | Reply)[]>
  close(): Promise<void>
}

export async function openChat(dir: string, onFailure: (error: unknown) => void): Promise<Chat> {
  const corestore = new Corestore(join(dir, 'log'), { allowBackup: true })
  await corestore.ready()
  const store = await openStore(corestore, {
    keys: OPEN_KEYS,
    sync: () => corestore.storage.db.flush(),
    onFailure,
  })
  const format = await store.get('format', v.number())
  refuseNewer('The chat history', format, FORMAT)
  if (format === undefined) store.put('format', FORMAT)
  let lastId = (await store.get('length', integer(0))) ?? 0
  let seenId = (await store.get('seen', integer(0))) ?? lastId
  // A chat from before this mark existed counts as seen.
  store.put('seen', seenId)

  const inboxKey = (agent: string): string => `inbox/${encodeURIComponent(agent)}`
  const lettersOf = (agent: string): string => `letter/${encodeURIComponent(agent)}/`
  const inbox = async (agent: string): Promise<Inbox> =>
    (await store.get(inboxKey(agent), Inbox)) ?? { sent: 0, read: 0 }

  async function append<T extends Letter | Reply>(message: T): Promise<T> {
    store.put(`message/${ordered(message.id)}`, message)
    store.put('length', message.id)
    await store.commit()
    return message
  }

  return {
    inbox,
    async unread(agent, limit) {
      const above = ordered((await inbox(agent)).read)
      const found = await store.scan({ prefix: lettersOf(agent), above, limit }, Letter)
      // A letter that was copied to another place no longer matches its signature.
      return found.map(([place, letter]) => ({ ...letter, agent, number: Number(place) }))
    },
    async markRead(agent, read) {
      store.put(inboxKey(agent), { ...(await inbox(agent)), read })
      await store.commit()
    },
    async addLetter(agent, signed) {
      const { sent, read } = await inbox(agent)
      const letter = { id: ++lastId, agent, number: sent + 1, signed }
      store.put(lettersOf(agent) + ordered(letter.number), letter)
      store.put(inboxKey(agent), { sent: letter.number, read })
      return append(letter)
    },
    addReply: (reply) => append({ id: ++lastId, ...reply }),
    async countUnseen() {
      const scan = { prefix: 'message/', above: ordered(seenId), reverse: true, limit: MAX_COUNTED }
      return (await store.scan(scan, Message)).filter(([, message]) => !('signed' in message)).length
    },
    async markSeen(upTo) {
      seenId = Math.max(seenId, Math.min(upTo, lastId))
      store.put('seen', seenId)
      await store.commit()
    },
    async history({ limit, before }) {
      const below = before === undefined ? undefined : ordered(before)
      const found = await store.scan({ prefix: 'message/', below, reverse: true, limit }, Message)
      return found.map(([, message]) => message)
    },
    close: () => store.commit().finally(() => corestore.close()),
  }
}
