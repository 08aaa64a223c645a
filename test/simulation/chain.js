// A chain in memory with one account. It keeps every transaction that it was ever handed, and may mine any of them.

export const CONFIRMATIONS = 2
export const ORDINARY_FEE = 10n ** 14n

export function createChain(timeline, dice) {
  let serial = 0
  let final = 0
  const blocks = [{ hash: 'genesis', at: timeline.now(), count: 0, transactions: [], deposits: [] }]
  const pool = new Map()
  const deposits = []

  const chain = {
    blocks,
    /** All that ever left the wallet, mined or not. */
    handed: new Map(),
    /** The least fee that gets into a block, and the least that the node takes. */
    marketFee: ORDINARY_FEE,
    floorFee: 0n,
    head: () => blocks.length - 1,
    count: () => blocks.at(-1).count,
    isPooled: (transaction) => pool.get(transaction.nonce)?.hash === transaction.hash,
    minedAs(hash) {
      const number = blocks.findLastIndex(({ transactions }) =>
        transactions.some((each) => each.hash === hash),
      )
      return number < 0 ? undefined : number
    },
    /** Returns why not, if it does not take it. */
    take(transaction) {
      chain.handed.set(transaction.hash, transaction)
      const rival = pool.get(transaction.nonce)
      if (transaction.nonce < chain.count() || rival?.hash === transaction.hash) return undefined
      if (BigInt(transaction.fee) < chain.floorFee) return `underpriced ${chain.floorFee}`
      if (rival && BigInt(transaction.fee) <= BigInt(rival.fee)) return 'underpriced replacement'
      pool.set(transaction.nonce, transaction)
      return undefined
    },
    deposit: (amount) => deposits.push({ hash: `deposit ${serial++}`, amount }),
    mine(mayMineReplaced = false) {
      const transactions = []
      let count = chain.count()
      for (
        let next = pool.get(count);
        next && BigInt(next.fee) >= chain.marketFee;
        next = pool.get(++count)
      ) {
        pool.delete(count)
        const rivals = mayMineReplaced
          ? [...chain.handed.values()].filter(({ nonce }) => nonce === count)
          : [next]
        transactions.push(dice.pick(rivals))
      }
      blocks.push({
        hash: `block ${serial++}`,
        at: timeline.now(),
        count,
        transactions,
        deposits: deposits.splice(0),
      })
    },
    /** Replaces the last blocks with empty ones. Half of what they held is lost, and the rest waits again. */
    reorg(depth) {
      const undone = blocks.splice(Math.max(final + 1, blocks.length - depth))
      for (const _ of undone)
        blocks.push({
          hash: `block ${serial++}`,
          at: timeline.now(),
          count: chain.count(),
          transactions: [],
          deposits: [],
        })
      for (const block of undone) {
        for (const transaction of block.transactions)
          if (dice.chance(0.5)) pool.set(transaction.nonce, transaction)
        deposits.push(...block.deposits.filter(() => dice.chance(0.5)))
      }
    },
    /** Hours pass, after which no reorg reaches what is mined. */
    finalize() {
      final = chain.head()
    },
    dropPool: () => pool.clear(),
  }
  return chain
}
