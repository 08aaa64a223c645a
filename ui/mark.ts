import { type Mark, markOf } from '../shared/config/network.ts'
import { capital } from './format.ts'
import { html } from './html.ts'
import { live } from './live.ts'

/** Set where the money is not real. Once there is a wallet, only its own word counts. */
export const mark = (): Mark | undefined => (live.status?.initialized ? markOf(live.status) : live.mark)

export function markBanner(): unknown {
  const name = mark()
  return (
    name &&
    html`<p class="mark"><strong>${capital(name)}</strong> These coins have no value. Send no real funds here.</p>`
  )
}
