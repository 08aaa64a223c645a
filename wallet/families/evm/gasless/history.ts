// What the journal knows of the account's operations on one chain, and what the chain says of them.
import * as v from 'valibot'
import { PurserError } from '../../../../shared/errors.ts'
import { DELEGATED_CODE, ENTRY_POINT } from '../../../../shared/families/evm/gasless.ts'
import { decode, method } from '../contracts.ts'
import type { Evm } from '../evm.ts'
import { type BlockTag, type Call, pollContract, readCode, readContract, readNonce } from '../rpc/reads.ts'
import { historyKey } from './work.ts'

/** The EntryPoint counts an account's operations under keys. This one is "purser" in ASCII. */
export const NONCE_KEY = 0x707572736572n

export const fullNonce = (nonce: number, key = NONCE_KEY): bigint => (key << 64n) | BigInt(nonce)

/** It voids an operation that is signed and not executed, which a later delegation would bring back to life. */
export const SKIP_NONCE: Call = {
  to: ENTRY_POINT,
  data: method('incrementNonce(uint192)')(NONCE_KEY),
  value: 0n,
}

/** A provider that changes its paymaster often must not grow the list without end. */
const ALLOWANCES_KEPT = 8

const getNonce = method('getNonce(address,uint192)')

const Stored = v.object({
  /** One past the last nonce that was signed. */
  next: v.number(),
  /** The highest count that the journal explains. */
  explained: v.number(),
  /** Set while the last undoing may yet explain one more. */
  maySkip: v.optional(v.boolean()),
  /** The paymasters that may have something left of an allowance. */
  allowances: v.array(v.object({ token: v.string(), paymaster: v.string() })),
  /** The last undoing: its transaction's nonce, and the highest nonce of an operation that was signed by then. */
  undoing: v.optional(v.object({ nonce: v.number(), voids: v.optional(v.number()) })),
})
type Stored = v.InferOutput<typeof Stored>

export interface History {
  get(): Readonly<Stored>
  /** Notes that the chain has work on this rail, so that the next start loads the rail. */
  keep(): void
  noteOperation(nonce: number, token: string, paymaster: string): void
  /** An undoing skips one nonce, if it is not cancelled. */
  noteUndoing(undoing: NonNullable<Stored['undoing']>): void
  /** Reports a rollback if the chain has seen operations that the journal has not. */
  compare(count: number): Promise<void>
  /** Takes the chain's count as it stands, unless the journal knows this chain already. */
  adopt(): Promise<void>
}

const countIn = (answer: string): number | undefined =>
  answer === '0x' ? undefined : Number(BigInt.asUintN(64, decode(['uint256'], answer)[0]))

/** The count in a block, by each node that still has that block's state. */
export const pollCounts = async (evm: Evm, block: BlockTag): Promise<(number | undefined)[]> =>
  (await pollContract(evm.node(), ENTRY_POINT, getNonce(evm.address, NONCE_KEY), block)).map(countIn)

/** How many operations the account has had. Undefined on a chain without the EntryPoint. */
export async function readCount(evm: Evm, block?: BlockTag): Promise<number | undefined> {
  return countIn(await readContract(evm.node(), ENTRY_POINT, getNonce(evm.address, NONCE_KEY), block))
}

export interface Standing {
  count: number
  /** How many of the account's own nonces are used. A delegation takes the next. */
  mined: number
  isDelegated: boolean
}

export async function readStanding(evm: Evm): Promise<Standing> {
  const [count, mined, code] = await Promise.all([
    readCount(evm),
    readNonce(evm.node(), evm.address, 'latest'),
    readCode(evm.node(), evm.address),
  ])
  if (count !== undefined) return { count, mined, isDelegated: code === DELEGATED_CODE }
  const message = `${evm.chain.name} has no EntryPoint at ${ENTRY_POINT}, so fees cannot be paid in a token there.`
  throw new PurserError('no_contract', message, "Check the chain's RPC URL in config.json.")
}

export async function openHistory(evm: Evm): Promise<History> {
  const { store } = evm.wallet
  const key = historyKey(evm.chain)
  let stored = await store.get(key, Stored)
  const get = (): Stored => stored ?? { next: 0, explained: 0, allowances: [] }

  function update(change: Partial<Stored>): void {
    stored = { ...get(), ...change }
    store.put(key, stored)
  }

  return {
    get,
    keep: () => void (stored ?? update({})),
    noteOperation(nonce, token, paymaster) {
      const { next, explained, allowances, maySkip } = get()
      const others = allowances.filter((each) => each.token !== token || each.paymaster !== paymaster)
      update({
        next: Math.max(next, nonce + 1),
        explained: Math.max(explained, nonce + 1),
        // A new nonce is signed only after the undoing is in a block, and the count is compared.
        maySkip: maySkip && nonce < next,
        allowances: [...others, { token, paymaster }].slice(-ALLOWANCES_KEPT),
      })
    },
    noteUndoing: (undoing) => update({ undoing, maySkip: true }),
    async compare(said) {
      if (said <= get().explained) return
      // One answer may be wrong, so it is asked for again.
      const [again = 0, code] = await Promise.all([readCount(evm), readCode(evm.node(), evm.address)])
      const count = Math.min(said, again)
      // Only a delegated account has operations, and an undoing that skipped a nonce has ended the delegation.
      if (count > get().explained && get().maySkip && code !== DELEGATED_CODE)
        update({ explained: get().explained + 1, maySkip: false })
      const unknown = count - get().explained
      if (unknown <= 0) return
      update({ explained: count })
      evm.lost.report(
        `On ${evm.chain.name} this wallet has sent ${count} operations through a bundler, and the journal lacks ${unknown} of them: its store is an older copy, or its key is in use elsewhere.`,
      )
    },
    async adopt() {
      const explained = await readCount(evm)
      if (!stored && explained !== undefined) update({ explained })
    },
  }
}
