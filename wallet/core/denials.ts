import * as v from 'valibot'
import { type Action, ask, block, type Violation } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Store } from '../../shared/store/store.ts'
import type { FormerNames } from './former-names.ts'
import { effectOf, paymentEffect } from './proposals.ts'
import type { ProposalRecord } from './record.ts'

export const DENIED = 'denied'
export const DENIED_BEFORE = 'denied_before'

/** The id of the denied proposal. Version 0.1.0 kept a policy's version here, and only for like requests. */
const Denial = v.union([v.string(), v.number(), v.object({ lapsed: v.string() })])

type Asked = Pick<ProposalRecord, 'request' | 'key' | 'fingerprint' | 'gist'>

/** A payment that a chain shows and the journal lacks. */
export interface LostSpend {
  amount: string
  symbol: string
  to: string
  txHash: string
}

/** A denial binds one request for good. Another with the same arguments or effect is asked about. */
export interface Denials {
  add(record: ProposalRecord): void
  /** A request that lapsed after a restore may have been paid since, so a like one is asked about. */
  markLapsed(record: ProposalRecord): void
  /** Its idempotency key was lost with the journal, so a payment with the same effect is asked about. */
  markLost(spend: LostSpend): void
  /** The question about such a payment. It is put to the owner too, and at an approval. */
  objectionsAsLost(action: Action): Promise<Violation[]>
  /** The owner has signed for a payment with this effect, so later ones are no longer taken for a lost one. */
  forgiveLost(action: Action): void
  /** The id under which this very request was denied. */
  find(asked: Asked): Promise<string | undefined>
  /** Forgets the denial of this very request. */
  undo(record: ProposalRecord): void
  /** The owner has approved a request with these arguments, so later ones are no longer marked. */
  forgive(record: ProposalRecord): void
  objectionsTo(asked: Asked, action: Action): Promise<Violation[]>
  /** How many were added or undone since the unlock. */
  count(): number
}

/** A deal pays like any payment, so this holds for trades too. */
const lostKey = (spend: Omit<LostSpend, 'txHash'>): string => `denied/lost/${digestOf(paymentEffect(spend))}`

/** A request is known by its idempotency key if it has one, and else by who asked for what and why. */
const exactKey = ({ request, key, fingerprint, gist }: Asked): string =>
  `denied/exactly/${digestOf([key ?? fingerprint ?? '', gist ?? request])}`

/** One that had a key must not come back without it either. */
const exactKeys = (asked: Asked): string[] => [exactKey(asked), exactKey({ ...asked, key: undefined })]

export async function openDenials(store: Store, { aliasesOf }: FormerNames): Promise<Denials> {
  // Most wallets have none, and their payments need not wait for the disk.
  let hasAny = (await store.scan({ prefix: 'denied/', limit: 1 }, Denial)).length > 0
  let changes = 0

  /** By its effect too, or a new invoice or another chain would make it a new request. */
  const likeKeys = ({ request }: Asked, action: Action): string[] =>
    [request, ...aliasesOf(action).map(effectOf)].flatMap((like) => (like ? `denied/${digestOf(like)}` : []))
  const likeKeysOf = (record: ProposalRecord): string[] => likeKeys(record, record.proposal.action)
  const lostKeys = (action: Action): string[] =>
    hasAny
      ? aliasesOf(action).flatMap(({ amount, symbol, to }) => (to ? lostKey({ amount, symbol, to }) : []))
      : []

  return {
    count: () => changes,
    add(record) {
      changes++
      hasAny = true
      for (const key of [...exactKeys(record), ...likeKeysOf(record)]) store.put(key, record.proposal.id)
    },
    markLapsed(record) {
      hasAny = true
      for (const key of likeKeysOf(record)) store.put(key, { lapsed: record.proposal.id })
    },
    markLost(spend) {
      changes++
      hasAny = true
      store.put(lostKey(spend), spend.txHash)
    },
    async objectionsAsLost(action) {
      const txHash = (await Promise.all(lostKeys(action).map((key) => store.get(key, v.string())))).find(
        Boolean,
      )
      if (!txHash) return []
      const message = `Transaction ${txHash} paid the same amount to the same recipient, and the journal lacks it. This may pay it twice.`
      return [ask('lost_spend', message)]
    },
    forgiveLost(action) {
      for (const key of lostKeys(action)) store.put(key, undefined)
    },
    find: (asked) => store.get(exactKey(asked), v.string()),
    undo(record) {
      changes++
      for (const key of [...exactKeys(record), ...likeKeysOf(record)]) store.put(key, undefined)
    },
    forgive(record) {
      for (const key of hasAny ? likeKeysOf(record) : []) store.put(key, undefined)
    },
    async objectionsTo(asked, action) {
      if (!hasAny) return []
      const [same, ...likes] = await Promise.all(
        [exactKey(asked), ...likeKeys(asked, action)].map((key) => store.get(key, Denial)),
      )
      const like = likes.find((each) => each !== undefined)
      if (same !== undefined)
        return [block(DENIED, `This same request was denied as ${same}. Only the owner can undo that.`)]
      if (like === undefined) return []
      if (typeof like === 'object')
        return [
          ask(
            'lapsed',
            `${like.lapsed} asked for the same before a restore, and may have been paid. Check the chain.`,
          ),
        ]
      const which = typeof like === 'string' ? `, as ${like}` : ''
      return [ask(DENIED_BEFORE, `A request with the same amount and recipient was denied before${which}.`)]
    },
  }
}
