import writeFileAtomic from 'write-file-atomic'
import { messageOf } from '../../../shared/errors.ts'
import type { Host } from '../../daemon/feature.ts'
import { readText } from '../../home/home.ts'

/**
 * A device seals its own policy.yaml, and the server's would then look like an edit that undoes it.
 * So the server's follows each seal, unless someone has really edited it.
 */
export function followSeals({ home, sealed, events, log }: Host): void {
  let inForce: string | undefined

  function follow(): void {
    try {
      const before = inForce
      inForce = sealed()?.text
      if (before && inForce && inForce !== before && readText(home.policy) === before)
        writeFileAtomic.sync(home.policy, inForce)
    } catch (error) {
      log(`policy.yaml cannot follow the sealed policy: ${messageOf(error)}`)
    }
  }

  follow()
  events.subscribe(({ type }) => type === 'policy.sealed' && follow())
}
