// Waiting for the chain to show a buyer's payment.
import { messageOf } from '../../../shared/errors.ts'
import { MINUTE, sleep } from '../../../shared/time.ts'
import type { Sending } from '../../../shared/x402/isolate-api.ts'
import type { Sale } from '../../../shared/x402/request.ts'
import { addressTopic, decode } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { isRounding } from '../../families/evm/reserve.ts'
import { readLogsAfter } from '../../families/evm/rpc/logs.ts'
import { type Log, readReceipt, TRANSFER_TOPIC } from '../../families/evm/rpc/reads.ts'
import { doubtAbout } from './expiry.ts'
import { invalidPayment, type Payment } from './settlement.ts'
import { AUTHORIZATION_CANCELED, AUTHORIZATION_USED, isUsed } from './token.ts'

/** Past the life of an authorization on the listed terms, and under the five minutes that Node's fetch waits. */
export const COLLECT_MS = 4 * MINUTE

/** How the sending stands. `txHash` is that of the wallet's own settlement, once it is confirmed. */
export interface Progress {
  sending: Sending
  txHash?: string
}

/** The log that the token's state shows to be there. It fails while the node lacks it. */
async function readLog(
  evm: Evm,
  filter: Parameters<typeof readLogsAfter>[1],
  after: number,
  last: number,
): Promise<Log> {
  const { logs, reached } = await readLogsAfter(evm.node(), filter, after, last)
  if (logs[0]) return logs[0]
  if (reached === after) throw new Error(`The node of ${evm.chain.name} has no log of its use yet.`)
  return readLog(evm, filter, reached, last)
}

/** Whoever sent it. A used nonce is not enough, since the buyer may have signed another transfer with it. */
async function findPayment(
  { evm, token }: Payment,
  { transfer }: Sale,
  since: number,
): Promise<{ txHash?: string; expired: boolean }> {
  const { from, to, value, nonce, validBefore } = transfer.authorization
  const head = await readHead(evm)
  const expired = head.timestamp >= Number(validBefore)
  if (!(await isUsed(evm, token, transfer.authorization, head.number)))
    return { expired: expired && !(await doubtAbout(evm, { token, ...transfer }, head)) }
  const topics = [[AUTHORIZATION_USED, AUTHORIZATION_CANCELED], addressTopic(from), nonce]
  const used = await readLog(evm, { address: [token], topics }, since - 1, head.number)
  if (used.topics[0] !== AUTHORIZATION_USED) return { expired }
  const receipt = await readReceipt(evm.node(), used.transactionHash, true)
  if (!receipt)
    throw new Error(`No node of ${evm.chain.name} has the receipt of ${used.transactionHash} yet.`)
  const next = receipt.logs.find((log) => log.logIndex > used.logIndex && !isRounding(evm, log))
  const pays =
    next?.address === token.toLowerCase() &&
    next.topics.join() === [TRANSFER_TOPIC, addressTopic(from), addressTopic(to)].join() &&
    decode(['uint256'], next.data)[0] === BigInt(value)
  return { txHash: pays ? next.transactionHash : undefined, expired }
}

/** The hash of the transaction that paid, from block `since` on. Gives nothing for a payment that may yet land. */
export async function awaitPayment(
  payment: Payment,
  sale: Sale,
  since: number,
  progress: () => Promise<Progress>,
): Promise<string | undefined> {
  const { clock, log } = payment.evm.wallet
  const giveUpAt = clock.elapsed() + COLLECT_MS
  let lapsed = false
  let failure: unknown
  for (let pause = 5; clock.elapsed() < giveUpAt; pause = Math.min(pause * 2, 500)) {
    const { sending, txHash } = await progress()
    if (txHash) return txHash
    const look = await findPayment(payment, sale, since).catch((error) => {
      failure = error
    })
    if (look) {
      if (look.txHash) return look.txHash
      // Only a look that began after the end shows that nothing was paid.
      if (lapsed || sending === 'failed') throw invalidPayment('The chain does not show the payment.')
      lapsed = look.expired
    }
    if (!lapsed && sending === 'unsure') break
    await sleep(pause)
  }
  if (failure) log(`A payment for ${payment.service.name} is undecided: ${messageOf(failure)}`)
  return undefined
}
