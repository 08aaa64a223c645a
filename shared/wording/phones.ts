import { formatDollars } from '../money/dollars.ts'
import type { Phone } from '../phone/api.ts'

/** What the owner is told before trusting a relay. */
export const relayWarning = (server: string, upTo: string): string =>
  `${new URL(server).host} sees every card, and could tap its buttons: approve waiting requests of up to ${formatDollars(upTo)} each within your limits, deny them, or freeze the wallet.`

export function describePhoneState({ suspended, problem }: Phone, locked: boolean): string {
  if (suspended) return 'Suspended until you reinstate it.'
  return locked ? 'It gets no cards while the wallet is locked.' : (problem ?? 'Active.')
}
