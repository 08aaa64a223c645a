import * as v from 'valibot'
import { hasCode } from '../../../shared/errors.ts'
import { DAY, MINUTE } from '../../../shared/time.ts'
import type { Rail } from '../../core/rail.ts'
import { addressTopic } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { KEPT_BLOCKS } from '../../families/evm/log-cursor.ts'
import { readLogsAfter } from '../../families/evm/rpc/logs.ts'
import type { Log } from '../../families/evm/rpc/reads.ts'
import { AUTHORIZATION_USED } from './token.ts'

/** Often enough that a restart leaves no gap, even on nodes that keep few blocks. */
const SAVE_EVERY_MS = MINUTE

const Gap = v.object({ from: v.number(), to: v.number() })

/**
 * The chain's record of the authorizations that were used in this wallet's name. They leave no mark on
 * the account's nonce, so this is how a journal that lacks some is found out.
 */
export interface Usage {
  /** Notes in the journal that a nonce is the wallet's own. */
  own(nonce: string): void
  /** The uses above `final()`, as far as one request reaches. It reports a rollback on one that is not its own. */
  read(tokens: string[], head: number, safeBlock: number): Promise<Log[]>
  /** The block up to which all uses have been read at the confirmation depth, but for the gap. */
  final(): number
  /** Blocks that were passed over since no node served them. They are tried again at each reading. */
  gap: NonNullable<Rail['gap']>
  /** Has the uses from this block on read again. */
  rewind(block: number): void
  /** Lets the next start begin from `final()`. */
  save(): void
  /** Takes what was used up to this block as it stands, unless the journal knows this chain already. */
  adopt(head: number): Promise<void>
}

export async function openUsage(evm: Evm): Promise<Usage> {
  const { store, clock, policies, journal } = evm.wallet
  const cursorKey = `x402/cursor/${evm.chain.chainId}`
  const gapKey = `x402/gap/${evm.chain.chainId}`
  const keyOf = (nonce: string): string => `x402/nonce/${nonce}`
  const own = (nonce: string): void => store.put(keyOf(nonce), true)
  let gap = await store.get(gapKey, Gap)
  let cursor: number | undefined
  let saved = { at: Number.NEGATIVE_INFINITY, cursor }

  async function requireOwn({ topics: [, , nonce = ''] }: Log): Promise<void> {
    if (await store.get(keyOf(nonce), v.boolean())) return
    evm.lost.report(
      `On ${evm.chain.name} this wallet has paid by authorizations that the journal lacks: its store is an older copy, or its key is in use elsewhere.`,
    )
    // The owner is stopped once for each.
    own(nonce)
  }

  async function compare(
    tokens: string[],
    after: number,
    last: number,
  ): Promise<{ logs: Log[]; reached: number }> {
    if (tokens.length === 0) return { logs: [], reached: last }
    const filter = { address: tokens, topics: [AUTHORIZATION_USED, addressTopic(evm.address)] }
    const found = await readLogsAfter(evm.node(), filter, after, last)
    await Promise.all(found.logs.map(requireOwn))
    return found
  }

  function setGap(next: typeof gap): void {
    gap = next && next.from <= next.to ? next : undefined
    store.put(gapKey, gap)
  }

  async function narrowGap(tokens: string[]): Promise<void> {
    for (let open = gap; open; open = gap) {
      const found = await compare(tokens, open.from - 1, open.to).catch(() => undefined)
      if (!found || found.reached < open.from || gap !== open) return
      setGap({ ...open, from: found.reached + 1 })
    }
  }

  /** A journal with no cursor has never read this chain, so nothing that it lacks is older than its last seal. */
  function firstCursor(head: number): number {
    const ageMs = Math.min(
      DAY,
      Math.max(0, Math.max(clock.now(), clock.latestBlock()) - policies.current().sealed.sealedAt),
    )
    return Math.max(0, head - KEPT_BLOCKS - Math.ceil(ageMs / 1000 / evm.chain.blockSeconds))
  }

  return {
    own,
    final: () => cursor ?? 0,
    async read(tokens, head, safeBlock) {
      const known = cursor ?? (await store.get(cursorKey, v.number()))
      let after = known ?? firstCursor(head)
      const { logs, reached } = await compare(tokens, after, head).catch(async (error) => {
        const kept = safeBlock - KEPT_BLOCKS
        if (!hasCode(error, 'node_refused') || after >= kept) throw error
        const recent = await compare(tokens, kept, head)
        // A new wallet starts at the head.
        if (known !== undefined) setGap({ from: Math.min(after + 1, gap?.from ?? head), to: kept })
        after = kept
        store.put(cursorKey, after)
        return recent
      })
      cursor = Math.max(after, Math.min(reached, safeBlock))
      await narrowGap(tokens)
      return logs
    },
    gap: () =>
      gap && {
        ...gap,
        accept() {
          const summary = `The owner accepted that blocks ${gap?.from} to ${gap?.to} of ${evm.chain.name} are not compared with the journal.`
          journal.append({ type: 'wallet.gap_accepted', summary, data: { chain: evm.chain.name, ...gap } })
          setGap(undefined)
        },
      },
    rewind(block) {
      cursor = Math.min(cursor ?? block, block - 1)
      store.put(cursorKey, cursor)
    },
    save() {
      if (clock.elapsed() - saved.at < SAVE_EVERY_MS || cursor === saved.cursor) return
      saved = { at: clock.elapsed(), cursor }
      store.put(cursorKey, cursor)
    },
    async adopt(head) {
      if ((await store.get(cursorKey, v.number())) === undefined) store.put(cursorKey, head)
    },
  }
}
