import type HyperDHT from 'hyperdht'
import type { SecretStream } from 'hyperdht'
import type { KeyPair } from '../../../shared/messages/owner-proof.ts'
import { sleep, within } from '../../../shared/time.ts'

/** A server that has just started takes a moment to announce itself. */
const RETRY_FOR_MS = 5000
const RETRY_EVERY_MS = 250
/** One attempt can outlast that time. */
const LEAST_ATTEMPTS = 3
const CONNECT_PATIENCE_MS = 30_000
const ROUND_TRIP_PATIENCE_MS = 3000

/**
 * A connection that has carried packets both ways, or the reason why there is none. HyperDHT opens one
 * as soon as its own end has chosen a route, and now and then the other end has chosen another.
 */
export async function dial(dht: HyperDHT, publicKey: string, keyPair: KeyPair): Promise<SecretStream> {
  let cause = new Error('No packet came back.')
  const giveUpAt = performance.now() + RETRY_FOR_MS
  for (let attempts = 0; attempts < LEAST_ATTEMPTS || performance.now() < giveUpAt; attempts++) {
    const stream = dht.connect(Buffer.from(publicKey, 'hex'), { keyPair })
    stream.on('error', (error) => {
      cause = error
    })
    const opened = await within(CONNECT_PATIENCE_MS, stream.opened)
    if (opened && (await within(ROUND_TRIP_PATIENCE_MS, stream.flush())) && !stream.destroyed) return stream
    stream.destroy()
    await sleep(RETRY_EVERY_MS)
  }
  throw cause
}
