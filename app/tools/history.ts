// The tools with which an agent looks back, and follows up what it has proposed.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { Entry } from '../../shared/messages/ledger.ts'
import { Day, integer, text } from '../../shared/schema.ts'
import { DAY } from '../../shared/time.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Host } from '../daemon/feature.ts'
import type { Ledger } from '../daemon/ledger/ledger.ts'
import { limit, waitMs, waitSeconds } from './arguments.ts'
import { awaitOutcome, BatchResult, forAgent, ProposalResult } from './proposing.ts'
import { defineTool, described, type Tool } from './tool.ts'

export const AuditLog = v.object({
  entries: v.array(v.object({ ...Entry.entries, proposal: v.optional(ProposalResult) })),
  /** Set where a search may find more: give it as `before`. */
  next: v.optional(v.number()),
})

/** Absent while the wallet is locked. */
export const OwnWaiting = v.optional(
  v.array(v.object({ id: v.string(), summary: v.string(), expiresAt: v.optional(v.number()) })),
)

export async function ownWaiting({ wallet }: Host, agent: string): Promise<v.InferOutput<typeof OwnWaiting>> {
  const { approvals } = await wallet('approvals', {})
  return approvals
    .filter((each) => each.agent === agent)
    .map(({ id, summary, expiresAt }) => ({ id, summary, expiresAt }))
}

const id = text(100)

export function historyTools(host: Host, ledger: Ledger): Tool[] {
  const { wallet } = host

  async function idByKey(agent: string, idempotencyKey: string | undefined): Promise<string> {
    if (!idempotencyKey)
      throw new PurserError('invalid_arguments', '"id" or "idempotencyKey" is missing.', 'Give one of them.')
    const { proposal } = await wallet('proposalByKey', { agent, idempotencyKey })
    if (proposal) return proposal.id
    throw new PurserError(
      'not_found',
      `This agent has no proposal with the key ${quote(idempotencyKey)}.`,
      'One that was refused at once keeps no key. Nothing was paid under it.',
    )
  }

  return [
    defineTool({
      name: 'proposal_status',
      title: 'Follow a proposal',
      description: 'A proposal as it stands. It has ended when it is `confirmed`, `failed` or `rejected`.',
      effect: 'read',
      input: v.object({
        id: v.optional(id),
        idempotencyKey: v.optional(described(text(200), 'In place of `id`: the key that you gave it.')),
        waitSeconds: waitSeconds('for it to end'),
      }),
      output: BatchResult,
      run: async ({ id, idempotencyKey, waitSeconds }, { agent, signal }) =>
        awaitOutcome(host, id || (await idByKey(agent, idempotencyKey)), waitMs(waitSeconds), signal),
    }),
    defineTool({
      name: 'cancel_proposal',
      title: 'Take back a proposal',
      description:
        'Takes back a proposal of yours that waits for the owner. One that was sent cannot be stopped.',
      effect: 'write',
      input: v.object({ id }),
      output: ProposalResult,
      run: async ({ id }, { agent }) => forAgent(await wallet('withdraw', { id, agent })),
    }),
    defineTool({
      name: 'audit_log',
      title: 'History',
      description: "The journal, newest first: proposals, outcomes, receipts and the owner's changes.",
      effect: 'read',
      input: v.object({
        search: v.optional(described(text(500), 'Such as a name, address or reference.')),
        type: v.optional(
          described(text(100), 'Such as "proposal", "proposal.confirmed" or "transfer.received".'),
        ),
        agent: v.optional(described(text(64), "Only this agent's.")),
        since: v.optional(described(Day, 'YYYY-MM-DD, in UTC.')),
        until: v.optional(described(Day, 'YYYY-MM-DD.')),
        limit: limit(20),
        before: v.optional(described(integer(1), 'Only those before this `seq`.')),
      }),
      output: AuditLog,
      async run({ limit, before, search, type, agent, since, until }) {
        const filter = {
          text: search,
          type: type?.trim().toLowerCase(),
          agent,
          since: since ? Date.parse(since) : undefined,
          until: until ? Date.parse(until) + DAY : undefined,
        }
        const found = Object.values(filter).some((value) => value !== undefined)
          ? await ledger.searchJournal(filter, { limit, before })
          : await wallet('journal', { limit, before })
        const entries = found.entries.map((entry) => ({
          ...entry,
          proposal: entry.proposal && forAgent(entry.proposal),
        }))
        return { ...found, entries }
      },
    }),
  ]
}
