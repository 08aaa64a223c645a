import { Transaction } from 'ethers'
import { sleep } from '../../shared/time.ts'
import { eventually } from './purser.js'
import { isBroadcast, refusal } from './rpc-proxy.js'

/** Has a proxy keep each broadcast, so that the test chooses what is mined. `reads` may intercept the other calls. */
export function mineByHand(node) {
  const kept = new Set()
  let paused
  const miner = {
    reads: (calls, forward) => forward(calls),
    /** What was signed for a nonce, oldest first. */
    signedFor: (nonce) => [...kept].filter((raw) => Transaction.from(raw).nonce === nonce),
    async mine(raw) {
      const hash = await node.rpc('eth_sendRawTransaction', raw)
      await eventually(() => node.rpc('eth_getTransactionReceipt', hash))
    },
    /** The wallet sees all of the change or none of it, as with a real reorg. */
    async atOnce(change) {
      paused = sleep(300).then(change)
      return await paused
    },
  }
  node.intercept = async (calls, forward) => {
    await paused
    const reads = calls.filter((call) => !isBroadcast(call))
    const answers = reads.length > 0 ? await miner.reads(reads, forward) : []
    for (const { params } of calls.filter(isBroadcast)) kept.add(params[0])
    return calls.map((call) => answers[reads.indexOf(call)] ?? refusal(call, 'already known'))
  }
  return miner
}
