import type { Result } from '../../../shared/messages/api.ts'
import type { X402IsolateApi } from '../../../shared/x402/isolate-api.ts'
import type { Host } from '../../daemon/feature.ts'

export type Reach = Result<X402IsolateApi, 'x402/reach'>

/** The isolate's word on the sealed settings, kept until the owner seals, locks or unlocks. */
export function watchReach(host: Host): () => Promise<Reach> {
  let reach: Promise<Reach> | undefined
  host.events.subscribe(({ type }) => {
    if (/^(policy|wallet)\./.test(type)) reach = undefined
  })
  return () => {
    reach ??= host.wallet('x402/reach', {}).catch((error) => {
      reach = undefined
      throw error
    })
    return reach
  }
}
