// The list of the owner's phones. What talks to them is in wallet/phone, and loads only when there is one.
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import { Phone, type PhoneAction, PhoneSecret } from '../../shared/phone/api.ts'
import { hex, parse } from '../../shared/schema.ts'
import type { Store } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Clock } from '../core/clock.ts'
import type { Keyring } from '../keys/keyring.ts'
import { decrypt } from '../store/box.ts'
import type { Journal } from '../store/journal.ts'
import { SUSPENDED_BECAUSE, type Suspendable } from './suspension.ts'

const KEY = 'phones'
const MAX_PHONES = 4

const Stored = v.object({
  ...v.omit(Phone, ['problem']).entries,
  box: v.string(),
  addedBy: hex(32),
  /** New each time that the phone is trusted, so that no earlier card works. */
  epoch: hex(8),
})
export type StoredPhone = v.InferOutput<typeof Stored>

export interface Phones extends Suspendable {
  list(): Phone[]
  /** Those that may answer. */
  trusted(): StoredPhone[]
  secretOf(phone: Pick<StoredPhone, 'box'>): PhoneSecret
  act(action: PhoneAction): Phone
  remove(id: string): void
  /** Records why a phone's relay fails, or with undefined that it works. */
  report(id: string, problem?: string): void
}

/** How the ledger names a phone. */
export const describePhone = ({ id, name }: Pick<Phone, 'id' | 'name'>): string => `${quote(name)} (${id})`

/** A phone stands on the passphrase that added it, so a new passphrase suspends it even in an old journal. */
async function readStored(store: Store, owner: string | undefined): Promise<StoredPhone[]> {
  const stored = (await store.get(KEY, v.array(Stored))) ?? []
  return stored.map((phone) => (phone.addedBy === owner ? phone : { ...phone, suspended: true }))
}

export const readPhones = async (store: Store, owner: string | undefined): Promise<Phone[]> =>
  (await readStored(store, owner)).map((phone) => v.parse(Phone, phone))

const randomHex = (bytes: number): string => crypto.randomBytes(bytes).toString('hex')

/** A topic or a bot has one reader. */
const addressOf = (secret: PhoneSecret): string =>
  secret.transport === 'ntfy' ? secret.topic : secret.token.replace(/:.*/, '')

export async function openPhones(
  store: Store,
  journal: Journal,
  clock: Clock,
  keys: Keyring,
): Promise<Phones> {
  let stored = await readStored(store, keys.owner)
  const problems = new Map<string, string | undefined>()

  const secretOf: Phones['secretOf'] = ({ box }) =>
    parse(PhoneSecret, decrypt(box, keys.keyFor('phone-secret')), 'invalid_request', 'Add the phone again.')
  const trust = () => ({ addedBy: keys.owner, epoch: randomHex(8), suspended: undefined })
  const mayApprove = ({ upTo }: Phone): string => `may approve up to ${formatDollars(upTo)}`

  function save(change: string, phone: StoredPhone, what: string): Phone {
    const others = stored.filter(({ id }) => id !== phone.id)
    stored = change === 'removed' ? others : [...others, phone].sort((a, b) => a.addedAt - b.addedAt)
    store.put(KEY, stored)
    journal.append({
      type: `phone.${change}`,
      summary: `The phone ${describePhone(phone)} ${what}`,
      data: { phone: phone.id, name: phone.name },
    })
    return v.parse(Phone, phone)
  }

  function find(id: string): StoredPhone {
    const phone = stored.find((each) => each.id === id)
    if (phone) return phone
    throw new PurserError('not_found', `There is no phone ${quote(id)}.`, 'See `purser phone list`.')
  }

  function add({ name, relay, box }: Extract<PhoneAction, { type: 'add-phone' }>, upTo: string): Phone {
    const secret = secretOf({ box })
    const hint = 'Remove one with `purser phone remove ID`.'
    const same = stored.find((each) => addressOf(secretOf(each)) === addressOf(secret))
    if (same) throw new PurserError('already_added', `${describePhone(same)} uses it already.`, hint)
    if (stored.length >= MAX_PHONES)
      throw new PurserError('too_many_phones', `There are ${MAX_PHONES} phones already.`, hint)
    const { transport } = secret
    const phone = {
      id: `ph_${randomHex(4)}`,
      name,
      transport,
      relay,
      upTo,
      addedAt: clock.now(),
      box,
      ...trust(),
    }
    return save('added', phone, `was added by the owner, and ${mayApprove(phone)}.`)
  }

  return {
    secretOf,
    list: () => stored.map((phone) => v.parse(Phone, { ...phone, problem: problems.get(phone.id) })),
    trusted: () => stored.filter(({ suspended }) => !suspended),
    report: (id, problem) => void problems.set(id, problem),
    remove: (id) => void save('removed', find(id), 'was removed.'),
    act(action) {
      const upTo = formatAmount(parseAmount(action.upTo))
      if (action.type === 'add-phone') return add(action, upTo)
      const phone = { ...find(action.id), upTo }
      return save('limited', phone, `${mayApprove(phone)} from now on.`)
    },
    suspendAll() {
      for (const phone of stored)
        if (!phone.suspended) save('suspended', { ...phone, suspended: true }, SUSPENDED_BECAUSE)
    },
    reinstate(id, signer) {
      if (signer !== keys.owner)
        throw new PurserError(
          'not_owner',
          'A device cannot reinstate a phone.',
          'Use the passphrase on the server.',
        )
      const phone = stored.find((each) => each.id === id && each.suspended)
      if (phone) save('reinstated', { ...phone, ...trust() }, 'was reinstated by the owner.')
      return phone !== undefined
    },
  }
}
