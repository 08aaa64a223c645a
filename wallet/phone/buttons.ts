import sodium from 'sodium-native'
import type { Button } from '../../shared/phone/transport.ts'

/** "confirm" is the second tap on a risky card, and "next" asks for more of a flood. */
const LABELS = { approve: 'Approve', confirm: 'Approve', deny: 'Deny', freeze: 'Freeze', next: 'Show next' }
export type Verb = keyof typeof LABELS

export const isApproval = (verb?: Verb): verb is 'approve' | 'confirm' =>
  verb === 'approve' || verb === 'confirm'

export const RECEIPT = 'receipt'

const TAG_BYTES = 16
const DATA = /^([a-z]{1,7})\.([0-9a-f]{16})\.[0-9a-f]{32}$/

const isVerb = (word: string): word is Verb => Object.hasOwn(LABELS, word)

/** A button's data is its verb and its card, with a tag that takes the key to make. The store holds no tag. */
export interface Buttons {
  make(verb: Verb, card: string): Button
  /** What the wallet leaves among the answers once it has read an approval of this card. */
  receiptFor(card: string): string
  /** Undefined for data that those two did not give. */
  read(data: string): { verb: Verb | typeof RECEIPT; card: string } | undefined
}

export function buttonsUnder(key: Buffer): Buttons {
  function dataOf(verb: string, card: string): string {
    const tag = Buffer.alloc(TAG_BYTES)
    sodium.crypto_generichash(tag, Buffer.from(`${verb}.${card}`), key)
    return `${verb}.${card}.${tag.toString('hex')}`
  }

  return {
    make: (verb, card) => ({ label: LABELS[verb], data: dataOf(verb, card) }),
    receiptFor: (card) => dataOf(RECEIPT, card),
    read(data) {
      const [, verb = '', card = ''] = DATA.exec(data) ?? []
      if (verb !== RECEIPT && !isVerb(verb)) return undefined
      return sodium.sodium_memcmp(Buffer.from(data), Buffer.from(dataOf(verb, card)))
        ? { verb, card }
        : undefined
    },
  }
}
