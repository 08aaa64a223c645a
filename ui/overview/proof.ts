import { type ProvedAddresses, receivingApi } from '../../shared/messages/receiving-api.ts'
import { CONTRADICTED, PROVED } from '../../shared/wording/address.ts'
import { callerOf } from '../calls.ts'
import { html } from '../html.ts'
import { access } from '../http.ts'
import { button, forOwner, notice, problem, skeleton } from '../parts.ts'
import { task, view } from '../view.ts'

interface Showing {
  chain: string
  /** What the daemon says, if it says anything. */
  claimed?: string
  /** Draws what may be scanned or copied. It is only ever given a proved address. */
  draw(address: string): unknown
}

/** The wallet's address on a chain, proved from the owner's keys. Until the page has those, it is labelled. */
export const provedAddress = view<[Showing]>(() => {
  const proving = task()
  let proof: ProvedAddresses | undefined
  const prove = () =>
    proving.run(async () => {
      proof = await callerOf(receivingApi)('ui/addresses', {})
    })
  if (access.session) prove()

  return ({ chain, claimed, draw }) => {
    const address = proof?.addresses.find((each) => each.chain === chain)?.address
    if (address) {
      const isContradicted = proof?.contradicted || (claimed ?? address) !== address
      return html`${draw(address)}${isContradicted ? notice('bad', CONTRADICTED) : notice('good', PROVED)}`
    }
    if (proving.busy) return skeleton
    const verify = forOwner(button({ label: 'Verify', icon: 'shield', look: 'primary', run: prove }))
    const doubt = claimed
      ? html`<strong>Not proved.</strong> An agent on this machine could have put a false address here. Verify it to get the QR code.`
      : 'Verify shows the address, proved from your own keys.'
    return html`${problem(proving.error)}
      ${claimed && html`<div class="receive"><p class="mono muted">${claimed}</p></div>`}
      ${notice('warn', doubt, verify)}`
  }
})
