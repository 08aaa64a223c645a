import * as v from 'valibot'
import { DAY, MINUTE } from '../../../shared/time.ts'
import { addressTopic } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readLogsAfter } from '../../families/evm/rpc/logs.ts'
import type { Log } from '../../families/evm/rpc/reads.ts'
import { AUTHORIZATION_USED } from './token.ts'

const SAVE_EVERY_MS = 10 * MINUTE

/**
 * The chain's record of the authorizations that were used in this wallet's name. They leave no mark on
 * the account's nonce, so this is how a journal that lacks some is found out.
 */
export interface Usage {
  /** Notes in the journal that a nonce is the wallet's own. */
  own(nonce: string): void
  /** The uses above `final()`, as far as one request reaches. It freezes the wallet on one that is not its own. */
  read(tokens: string[], head: number, safeBlock: number): Promise<Log[]>
  /** The block up to which all uses have been read at the confirmation depth. */
  final(): number
  /** Has the uses from this block on read again. */
  rewind(block: number): void
  /** Lets the next start begin from `final()`. */
  save(): void
  /** Takes what was used up to this block as it stands, unless the journal knows this chain already. */
  adopt(head: number): Promise<void>
}

export function openUsage(evm: Evm): Usage {
  const { store, clock, freeze } = evm.wallet
  const cursorKey = `x402/cursor/${evm.chain.chainId}`
  const keyOf = (nonce: string): string => `x402/nonce/${nonce}`
  const own = (nonce: string): void => store.put(keyOf(nonce), true)
  let cursor: number | undefined
  let savedAt = Number.NEGATIVE_INFINITY

  async function requireOwn({ topics: [, , nonce = ''] }: Log): Promise<void> {
    if (await store.get(keyOf(nonce), v.boolean())) return
    freeze.set(
      `On ${evm.chain.name} this wallet has paid by authorizations that the journal lacks: its store is an older copy, or its key is in use elsewhere.`,
    )
    // The owner is stopped once for each.
    own(nonce)
  }

  return {
    own,
    final: () => cursor ?? 0,
    async read(tokens, head, safeBlock) {
      // A store from before the first unlock has no cursor either, and a day is what budgets remember.
      const dayAgo = Math.max(0, head - Math.ceil(DAY / 1000 / evm.chain.blockSeconds))
      const after = cursor ?? (await store.get(cursorKey, v.number())) ?? dayAgo
      const filter = { address: tokens, topics: [AUTHORIZATION_USED, addressTopic(evm.address)] }
      const { logs, reached } =
        tokens.length === 0
          ? { logs: [], reached: head }
          : await readLogsAfter(evm.node(), filter, after, head)
      await Promise.all(logs.map(requireOwn))
      cursor = Math.max(after, Math.min(reached, safeBlock))
      return logs
    },
    rewind(block) {
      cursor = Math.min(cursor ?? block, block - 1)
      store.put(cursorKey, cursor)
    },
    save() {
      if (clock.elapsed() - savedAt < SAVE_EVERY_MS) return
      savedAt = clock.elapsed()
      store.put(cursorKey, cursor)
    },
    async adopt(head) {
      if ((await store.get(cursorKey, v.number())) === undefined) store.put(cursorKey, head)
    },
  }
}
