// Totals, duplicates and denials are kept under the names that a chain and an asset had at the time. The owner
// may rename either, so each lookup is also made under their former names.
import * as v from 'valibot'
import { assetsOf, type Chain } from '../../shared/money/assets.ts'
import type { Action } from '../../shared/money/proposal.ts'
import { USD } from '../../shared/policy/document.ts'
import type { TotalQuery } from '../../shared/policy/facts.ts'
import type { Store } from '../../shared/store/store.ts'

const KEY = 'former-names'

/** What an asset and its chain were called. Without an address it is the chain's coin. */
const Name = v.object({
  chainId: v.number(),
  address: v.optional(v.string()),
  chain: v.string(),
  symbol: v.string(),
})
type Name = v.InferOutput<typeof Name>

export interface FormerNames {
  /** Keeps the names that the later settings no longer have. */
  note(before: readonly Chain[], after: readonly Chain[]): void
  /** The query, and the same for each former name of what it asks about. No two of them overlap. */
  queriesFor(query: TotalQuery): TotalQuery[]
  /** The action, and the same under each former name of what it moves. */
  aliasesOf(action: Action): Action[]
  /** The id of the chain that has this name, or else had it last. */
  chainIdOf(name: string): number | undefined
}

const namesIn = (chains: readonly Chain[]): Name[] =>
  chains.flatMap((chain) =>
    assetsOf(chain).map(({ address, symbol }) => ({
      chainId: chain.chainId,
      address,
      chain: chain.name,
      symbol,
    })),
  )

const isSameAsset = (a: Name, b: Name): boolean => a.chainId === b.chainId && a.address === b.address
const isSame = (a: Name, b: Name): boolean =>
  isSameAsset(a, b) && a.chain === b.chain && a.symbol === b.symbol

export async function openFormerNames(store: Store, chains: () => Chain[]): Promise<FormerNames> {
  let former = (await store.get(KEY, v.array(Name))) ?? []

  /** The former names of the assets that go by this name, or did when they were removed. */
  function formerOf(asked: { chain?: string; symbol?: string }): Pick<Name, 'chain' | 'symbol'>[] {
    if (former.length === 0) return []
    const latestFirst = [...namesIn(chains()), ...former.toReversed()]
    return former.flatMap((name) => {
      const { chain, symbol } = latestFirst.find((each) => isSameAsset(each, name)) ?? name
      const isAsked = (asked.chain ?? chain) === chain && (asked.symbol ?? symbol) === symbol
      return isAsked ? { chain: name.chain, symbol: name.symbol } : []
    })
  }

  return {
    note(before, after) {
      const present = namesIn(after)
      former = [...former, ...namesIn(before)].filter((name) => !present.some((each) => isSame(each, name)))
      store.put(KEY, former)
    },
    queriesFor(query) {
      const isInDollars = query.symbol === USD
      const others = new Map<string, TotalQuery>()
      for (const name of formerOf(isInDollars ? { chain: query.chain } : query)) {
        const [chain, symbol] = [name.chain, isInDollars ? USD : name.symbol]
        const isCounted = symbol === query.symbol && (query.chain ?? chain) === chain
        if (!isCounted) others.set(`${chain} ${symbol}`, { ...query, chain, symbol })
      }
      return [query, ...others.values()]
    },
    aliasesOf(action) {
      const { to, symbol, receive } = action
      // A payment is the same on whichever chain it is made.
      const sent = [action, ...formerOf(to ? { symbol } : action).map((name) => ({ ...action, ...name }))]
      if (!receive) return sent
      const received = [receive, ...formerOf(receive).map((name) => ({ ...receive, ...name }))]
      return sent.flatMap((each) => received.map((other) => ({ ...each, receive: other })))
    },
    chainIdOf: (name) =>
      (chains().find((chain) => chain.name === name) ?? former.findLast(({ chain }) => chain === name))
        ?.chainId,
  }
}
