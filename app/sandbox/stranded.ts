// Anvil 1.7.1 queues a transaction for good if it arrives just as the one before it is mined: it reads the
// account's nonce first, and then waits for a predecessor that has left the pool. No real node does that.
import * as v from 'valibot'

type Rpc = (method: string, ...params: unknown[]) => Promise<unknown>

const LOOK_EVERY_MS = 1000

const Status = v.object({ queued: v.string() })
/** By sender, and then by nonce. */
const Content = v.object({
  queued: v.record(v.string(), v.record(v.string(), v.object({ hash: v.string() }))),
})

async function resendStranded(rpc: Rpc): Promise<void> {
  if (Number(v.parse(Status, await rpc('txpool_status')).queued) === 0) return
  for (const [sender, queue] of Object.entries(v.parse(Content, await rpc('txpool_content')).queued)) {
    if (!queue[Number(await rpc('eth_getTransactionCount', sender, 'pending'))]) continue
    const raws = await Promise.all(
      Object.values(queue).map(({ hash }) => rpc('eth_getRawTransactionByHash', hash)),
    )
    // Anvil ignores a transaction that it holds already, and drops a queued one only with all of its sender's.
    await rpc('anvil_removePoolTransactions', sender)
    for (const raw of raws) await rpc('eth_sendRawTransaction', raw)
  }
}

/** Sends such transactions again, for as long as the chain runs. */
export function watchForStranded(rpc: Rpc, isRunning: () => boolean): void {
  async function look(): Promise<void> {
    if (!isRunning()) return
    // A look fails if the chain stops or moves on meanwhile. A wallet sends again what the pool has lost.
    await resendStranded(rpc).catch(() => {})
    watchForStranded(rpc, isRunning)
  }
  setTimeout(look, LOOK_EVERY_MS).unref()
}
