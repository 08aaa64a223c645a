import type { Near } from '../../../shared/messages/origin.ts'
import { isPoisoning } from '../../../shared/policy/lookalike.ts'
import { recipientOf } from '../../../shared/policy/recipient.ts'
import { valuesIn } from './disguise.ts'
import type { Sighting, Store } from './store.ts'
import { plainValues, type Value } from './value.ts'

const REACH = 150

const spellingOf = (address: Value): string => address.spelling ?? address.key

/**
 * Lookalikes share one of these keys, and most share the first. The index keeps only the first address under each,
 * so they are as narrow as `isPoisoning` allows three keys to be.
 */
export function twinKeys(address: Value): string[] {
  const { format, body } = recipientOf(spellingOf(address))
  if (!format) return []
  const { withTail, anywhere } = format.sharedEnds
  return [
    `twin ${body.slice(0, withTail - 4)} ${body.slice(-4)}`,
    `head ${body.slice(0, anywhere - 3)}`,
    `tail ${body.slice(-5)}`,
  ]
}

/** An address that resembles this one and was read before it, or was typed by the owner. */
export function twinOf(store: Store, address: Value, own: Sighting | undefined): Near | undefined {
  if (own?.label === 'user') return undefined
  for (const key of twinKeys(address)) {
    const place = store.find(key)?.place
    if (!place || (place.position === own?.place.position && place.offset === own.place.offset)) continue
    const text = store.passageAt(place)?.text ?? ''
    const isFirst = (other: Value) => other.kind === 'address' && twinKeys(other).includes(key)
    // Only an address that stood plainly is sure to be at its offset.
    const first =
      plainValues(text.slice(place.offset, place.offset + REACH)).find(isFirst) ??
      valuesIn(text).find(isFirst)
    if (first && isPoisoning(spellingOf(address), spellingOf(first))) {
      return { kind: 'address-poisoning', value: spellingOf(first) }
    }
  }
  return undefined
}
