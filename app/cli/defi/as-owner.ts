import type { Command } from 'commander'
import { Request } from '../../../shared/money/request.ts'
import { parse } from '../../../shared/schema.ts'
import { usage } from '../command.ts'
import { withConsent } from '../consent.ts'
import { reportProposal } from '../proposal.ts'
import { proposesWith } from '../proposing.ts'

const FOR_AGENTS = { agent: '--agent', url: '--url', idempotencyKey: '--idempotency-key', wait: '--wait' }
const FOR_OWNER = { maxFee: '--max-fee', acceptRisk: '--accept-risk' }

/** As `proposesWith`, and with --as-owner the owner signs for the same action, outside agents' limits. */
export function movesFunds(
  command: Command,
  type: 'swap' | 'bridge' | 'yield',
  argumentsOf: Parameters<typeof proposesWith>[2],
): void {
  const given = (flags: Record<string, string>): string | undefined =>
    Object.entries(flags).find(([key]) => command.opts()[key] !== undefined)?.[1]

  async function ownersOwn(args: Record<string, unknown>): Promise<boolean> {
    const { asOwner } = command.opts()
    const stray = given(asOwner ? FOR_AGENTS : FOR_OWNER)
    if (stray)
      throw usage(`${stray} ${asOwner ? 'does not go' : 'goes only'} with --as-owner.`, 'Nothing was sent.')
    if (!asOwner) return false
    const { spendAsOwner } = await import('../send.ts')
    const request = parse(Request, { type, chain: args.fromChain, ...args }, 'usage')
    reportProposal(command, await spendAsOwner(command, request))
    return true
  }

  command.option('--as-owner', "do it yourself, with the passphrase and outside agents' limits")
  withConsent(proposesWith(command, `propose_${type}`, argumentsOf, ownersOwn))
}
