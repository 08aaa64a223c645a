/** What devices, phones, agents and strategies have in common after a restore or a rollback. */
export interface Suspendable {
  suspendAll(): void
  /** Returns whether it was suspended. `signer` signed the action. */
  reinstate(id: string, signer: string): boolean
}

export const SUSPENDED_BECAUSE =
  'is suspended until the owner reinstates it, since the journal may be an older copy.'
