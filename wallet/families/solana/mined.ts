// A mined transaction as a node describes it, and what it did to one account.
import * as v from 'valibot'

export const Count = v.pipe(v.number(), v.integer(), v.minValue(0))
export const Lamports = v.pipe(Count, v.toBigint())
export const Base58 = v.pipe(v.string(), v.regex(/^[1-9A-HJ-NP-Za-km-z]{32,88}$/))

const TokenBalances = v.nullish(
  v.array(
    v.object({
      accountIndex: Count,
      mint: Base58,
      owner: v.nullish(Base58),
      uiTokenAmount: v.object({ amount: v.pipe(v.string(), v.regex(/^\d{1,20}$/), v.toBigint()) }),
    }),
  ),
  [],
)

export const Mined = v.object({
  slot: Count,
  blockTime: v.nullish(Count),
  transaction: v.object({ signatures: v.array(Base58), message: v.object({ accountKeys: v.array(Base58) }) }),
  meta: v.object({
    err: v.nullish(v.unknown()),
    preBalances: v.array(Lamports),
    postBalances: v.array(Lamports),
    preTokenBalances: TokenBalances,
    postTokenBalances: TokenBalances,
    loadedAddresses: v.nullish(v.object({ writable: v.array(Base58) }), { writable: [] }),
  }),
})
export type Mined = v.InferOutput<typeof Mined>

export interface Movement {
  /** Below zero for what left. */
  units: bigint
  /** The wallet that paid, where only one did. */
  from?: string
}

const keysOf = ({ transaction, meta }: Mined): string[] => [
  ...transaction.message.accountKeys,
  ...meta.loadedAddresses.writable,
]

/** The signers come first among the accounts, in the order of their signatures. */
export const signatureBy = ({ transaction }: Mined, address: string): string | undefined =>
  transaction.signatures[transaction.message.accountKeys.indexOf(address)]

/** An account's balance on each side of a transaction. */
export interface Step {
  before: bigint
  after: bigint
}

/** Of lamports, or with a mint of that token. An account that does not exist holds none. */
export function stepOf(mined: Mined, account: string, mint?: string): Step {
  const at = keysOf(mined).indexOf(account)
  const { preBalances, postBalances, preTokenBalances, postTokenBalances } = mined.meta
  if (!mint) return { before: preBalances[at] ?? 0n, after: postBalances[at] ?? 0n }
  const held = (balances: typeof preTokenBalances): bigint =>
    balances.find(({ accountIndex }) => accountIndex === at)?.uiTokenAmount.amount ?? 0n
  return { before: held(preTokenBalances), after: held(postTokenBalances) }
}

interface Change {
  at: number
  units: bigint
  holder?: string | null
}

function movementAt(index: number, changes: Change[]): Movement {
  const [payer, other] = changes.filter(({ units }) => units < 0n)
  return {
    units: changes.find(({ at }) => at === index)?.units ?? 0n,
    from: other ? undefined : (payer?.holder ?? undefined),
  }
}

function changesIn(mined: Mined, mint?: string): Change[] {
  const { preBalances, postBalances, preTokenBalances, postTokenBalances } = mined.meta
  if (!mint) {
    const keys = keysOf(mined)
    return postBalances.map((after, at) => ({
      at,
      units: after - (preBalances[at] ?? after),
      holder: keys[at],
    }))
  }
  const changes = new Map<number, Change>()
  for (const [sign, balances] of [[-1n, preTokenBalances] as const, [1n, postTokenBalances] as const]) {
    for (const { accountIndex: at, owner, uiTokenAmount } of balances.filter((each) => each.mint === mint))
      changes.set(at, {
        at,
        holder: owner,
        units: (changes.get(at)?.units ?? 0n) + sign * uiTokenAmount.amount,
      })
  }
  return [...changes.values()]
}

/** Of lamports, or with a mint of that token. */
export const movementOf = (mined: Mined, account: string, mint?: string): Movement =>
  movementAt(keysOf(mined).indexOf(account), changesIn(mined, mint))

/** What each other owner gained in a transaction that took lamports, or with a mint that token, from this one. */
export function paymentsBy(mined: Mined, owner: string, mint?: string): { to: string; units: bigint }[] {
  const changes = changesIn(mined, mint)
  if (!changes.some(({ holder, units }) => holder === owner && units < 0n)) return []
  return changes.flatMap(({ holder, units }) =>
    holder && holder !== owner && units > 0n ? { to: holder, units } : [],
  )
}
