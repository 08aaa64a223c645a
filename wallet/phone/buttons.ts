import sodium from 'sodium-native'
import type { Button } from '../../shared/phone/transport.ts'

/** "confirm" is the second tap on a risky card, and "next" asks for more of a flood. */
const LABELS = { approve: 'Approve', confirm: 'Approve', deny: 'Deny', freeze: 'Freeze', next: 'Show next' }
export type Verb = keyof typeof LABELS

const TAG_BYTES = 16
const DATA = /^([a-z]{1,7})\.([0-9a-f]{16})\.[0-9a-f]{32}$/

const isVerb = (word: string): word is Verb => Object.hasOwn(LABELS, word)

/** A button's data is its verb and its card, with a tag that takes the key to make. The store holds no tag. */
export interface Buttons {
  make(verb: Verb, card: string): Button
  /** Undefined for data that `make` did not give. */
  read(data: string): { verb: Verb; card: string } | undefined
}

export function buttonsUnder(key: Buffer): Buttons {
  function dataOf(verb: Verb, card: string): string {
    const tag = Buffer.alloc(TAG_BYTES)
    sodium.crypto_generichash(tag, Buffer.from(`${verb}.${card}`), key)
    return `${verb}.${card}.${tag.toString('hex')}`
  }

  return {
    make: (verb, card) => ({ label: LABELS[verb], data: dataOf(verb, card) }),
    read(data) {
      const [, verb = '', card = ''] = DATA.exec(data) ?? []
      if (!isVerb(verb)) return undefined
      return sodium.sodium_memcmp(Buffer.from(data), Buffer.from(dataOf(verb, card)))
        ? { verb, card }
        : undefined
    },
  }
}
