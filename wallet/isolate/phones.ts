// Keeps a channel open to each trusted phone. With no phone, none of that code is loaded.
import type { Handlers } from '../../shared/messages/api.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import type { phoneIsolateApi } from '../../shared/phone/api.ts'
import type { OwnedWallet } from '../owner/owned-wallet.ts'
import type { Channel } from '../phone/channel.ts'
import type { Exchange } from '../phone/line.ts'

const FAREWELL = 'This phone was removed or suspended. It gets no more cards, and its buttons no longer work.'

/** `watching` is false where the wallet is open for one action of the owner's, and no phone is heard. */
export function servePhones(
  wallet: OwnedWallet,
  watching: boolean,
  lock: Pick<Exchange, 'unlessLocking' | 'isLocking'>,
): Handlers<typeof phoneIsolateApi> {
  /** By the phone's epoch. */
  const channels = new Map<string, Channel>()
  let questions: Approval[] | undefined
  let onListed = (): void => {}
  const listed = new Promise<void>((resolve) => {
    onListed = resolve
  })
  let opening = Promise.resolve()
  const catchUp = () => opening.then(() => Promise.all([...channels.values()].map((each) => each.catchUp())))
  const exchange = { wallet, ...lock, listed, catchUp, questions: () => questions }

  async function openNew(): Promise<void> {
    for (const phone of watching ? wallet.phones.trusted() : []) {
      if (channels.has(phone.epoch)) continue
      const { openChannel } = await import('../phone/channel.ts')
      channels.set(phone.epoch, await openChannel(exchange, phone))
      update()
    }
  }

  /** It runs in the tick of the change, so a phone that has lost its trust gives no further answer. */
  function update(): void {
    for (const [epoch, channel] of channels) {
      const phone = wallet.phones.trusted().find((each) => each.epoch === epoch)
      if (phone) channel.line.phone = phone
      else if (channels.delete(epoch)) channel.close(FAREWELL)
    }
  }

  wallet.journal.listen((entry) => {
    if (entry.type.startsWith('phone.')) {
      update()
      opening = opening.then(openNew)
    }
    for (const channel of channels.values()) channel.note(entry)
  })
  opening = openNew()

  return {
    async 'phone/remove'({ id }) {
      wallet.phones.remove(id)
      await wallet.store.commit()
      return {}
    },
    async 'phone/gate'(given) {
      questions = given.questions
      onListed()
      await opening
      await Promise.all([...channels.values()].map((channel) => channel.look()))
      await wallet.store.commit()
      const answers = [...channels.values()].flatMap((channel) => channel.gateAnswers())
      // The gate takes the first answer to a question, and one phone's Deny outweighs another's Approve.
      return { answers: answers.sort((a, b) => Number(a.approved) - Number(b.approved)) }
    },
  }
}
