// What is still to be sent follows from the cards, so a lost connection or a restart loses none of it.
import type { Approval } from '../../shared/messages/approval.ts'
import type { Message } from '../../shared/phone/transport.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { riskOf } from '../../shared/wording/risk.ts'
import type { Verb } from './buttons.ts'
import type { Card } from './cards.ts'
import { type Line, objectionTo } from './line.ts'
import { floodOf, pagesOf, TITLES } from './wording.ts'

export interface Delivery {
  messages: Message[]
  /** Called once the relay has taken them all. */
  sent(): void
}

/** Money that is not real is named in every title. */
export function titled({ wallet: { keys } }: Line, title?: string): string {
  const name = `Purser${keys.sandbox ? ' (sandbox)' : keys.testnet ? ' (testnet)' : ''}`
  return title ? `${name}: ${title}` : name
}

/** The second card has Deny where the first had Approve, so that a double tap approves nothing. */
function choicesOn(line: Line, card: Card, approval: Approval): { verbs: Verb[]; advice?: string } {
  const objection = objectionTo(line, approval)
  if (objection) return { verbs: ['deny', 'freeze'], advice: `${objection} To approve it, open Purser.` }
  const risk = riskOf(approval)
  if (card.state === 'confirming')
    return { verbs: ['deny', 'confirm', 'freeze'], advice: `By tapping Approve now, you say: ${risk}.` }
  const isFrozen = line.wallet.freeze.reason() !== undefined
  const advice = isFrozen
    ? 'The wallet is frozen, so Approve works only once you have lifted that in Purser.'
    : risk && 'This one is risky, so Approve will ask you once more.'
  return { verbs: ['approve', 'deny', 'freeze'], advice }
}

function messagesOf(line: Line, card: Card): Message[] | undefined {
  const buttonsFor = (verbs: Verb[]) => verbs.map((verb) => line.buttons.make(verb, card.key))
  if (!card.id) {
    const held = line.cards.all().filter(({ source, state }) => source === card.source && state === 'held')
    const notice = { title: titled(line, 'Many requests'), text: floodOf(card.source, held.length) }
    // It stays unsent while nothing is held, since it stands in for the notice of the next flood too.
    return held.length === 0 ? undefined : [{ ...notice, buttons: buttonsFor(['next', 'freeze']) }]
  }
  const approval = line.waiting.get(card.id)
  if (!approval || digestOf(approval) !== card.shown) return undefined
  const { pages } = pagesOf(approval)
  const { verbs, advice } = choicesOn(line, card, approval)
  const title = titled(line, `${card.state === 'confirming' ? 'Are you sure? ' : ''}${TITLES[approval.kind]}`)
  return pages.map((page, at) => {
    const numbered = pages.length > 1 ? `${title} (${at + 1} of ${pages.length})` : title
    if (at < pages.length - 1) return { title: numbered, text: page, quiet: true }
    return { title: numbered, text: advice ? `${advice}\n\n${page}` : page, buttons: buttonsFor(verbs) }
  })
}

/** News goes first, so that what is said of an old card never comes after the card that replaces it. */
export function nextDelivery(line: Line): Delivery | undefined {
  const { cards } = line
  for (const card of cards.all()) {
    const [news] = card.news
    if (!news) continue
    const messages = [{ title: titled(line), text: news, quiet: !card.tapped && !card.froze }]
    return { messages, sent: () => cards.update(card, { news: card.news.slice(1) }) }
  }
  for (const card of cards.all()) {
    const { state } = card
    const messages = card.unsent && messagesOf(line, card)
    if (messages)
      return { messages, sent: () => card.state === state && cards.update(card, { unsent: undefined }) }
  }
  return undefined
}
