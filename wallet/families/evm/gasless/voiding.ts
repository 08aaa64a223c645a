// Proves that an undoing took an operation's nonce. That leaves no log, and the lack of a log proves nothing.
import { hasCode } from '../../../../shared/errors.ts'
import { DELEGATED_CODE, ENTRY_POINT } from '../../../../shared/families/evm/gasless.ts'
import type { Anchor } from '../../../core/record.ts'
import type { Evm } from '../evm.ts'
import { firstBlockWhere } from '../rpc/bisect.ts'
import { pollCode, pollNonces, readFullBlock, readReceipt } from '../rpc/reads.ts'
import { workOf } from '../work.ts'
import { type History, pollCounts, readCount, SKIP_NONCE } from './history.ts'

/** A node that has pruned a block's state may still have the later one that used the nonce. */
export const isUsedBy = (evm: Evm, nonce: number, block: number): Promise<boolean> =>
  readCount(evm, block).then(
    (count = 0) => count > nonce,
    (error) => (hasCode(error, 'node_refused') ? false : Promise.reject(error)),
  )

/** The block in which the count passed the nonce, if undoings explain all that the count rose by in it. */
export async function findVoidingBlock(
  evm: Evm,
  nonce: number,
  since: number,
  safeBlock: number,
): Promise<Anchor | undefined> {
  const isUsed = (block: number): Promise<boolean> => isUsedBy(evm, nonce, block)
  const block = await firstBlockWhere(isUsed, (await isUsed(since)) ? 0 : since, safeBlock)
  const [before, after] = await Promise.all([pollCounts(evm, block - 1), pollCounts(evm, block)])
  const [from, to] = [before, after].map((counts) => (new Set(counts).size === 1 ? counts[0] : undefined))
  if (from === undefined || to === undefined || nonce < from || nonce >= to) return undefined

  const { hash, transactions } = await readFullBlock(evm.node(), block)
  const skips = transactions.filter(
    (each) =>
      each.from === evm.address.toLowerCase() &&
      each.to === ENTRY_POINT.toLowerCase() &&
      each.input === SKIP_NONCE.data,
  )
  const receipts = await Promise.all(skips.map((each) => readReceipt(evm.node(), each.hash, true)))
  const done = receipts.filter((receipt) => receipt?.status === 1n && receipt.blockHash === hash)
  return done.length === to - from ? { block, hashes: [hash] } : undefined
}

/**
 * The block of the journal's last undoing, which takes no old state. No operation runs after an undoing
 * until the account is delegated again, so until then the last nonce that was used is the one that it skipped.
 */
export async function findLastUndoing(
  evm: Evm,
  history: History,
  nonce: number,
): Promise<Anchor | undefined> {
  const { undoing } = history.get()
  const use = undoing && nonce <= (undoing.voids ?? -1) ? await evm.nonces.useOf(undoing.nonce) : undefined
  if (!undoing || !use) return undefined
  const last = workOf(await evm.wallet.proposals.find(use.id)).transactions.at(-1)
  const { block = 0, blockHash, failure } = last?.outcome ?? {}
  if (!last?.undelegates || !blockHash || failure) return undefined

  const allSay = <T>(answers: T[], holds: (answer: T) => boolean): boolean =>
    answers.length > 0 && answers.every(holds)
  // In this order, so that the count is one from after the undoing and before any new delegation.
  const isVoided =
    allSay(await pollNonces(evm.node(), evm.address), (mined) => mined > last.nonce) &&
    allSay(await pollCounts(evm, 'latest'), (count) => count === nonce + 1) &&
    allSay(await pollCode(evm.node(), evm.address), (code) => code !== DELEGATED_CODE)
  return isVoided ? { block, hashes: [blockHash] } : undefined
}
