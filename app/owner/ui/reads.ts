import * as v from 'valibot'
import { parse } from '../../../shared/schema.ts'
import type { DaemonCalls } from '../../daemon/client.ts'

/** The daemon's methods that a page may call with a token alone, on the dashboard too. */
const READS = new Set([
  'purser/ledger',
  'purser/verify',
  'gate/activity',
  'gate/incident',
  'gate/search',
  'gate/status',
  'strategy/list',
  'strategy/plan',
  'wallet/addresses',
  'wallet/balances',
  'wallet/delegations',
  'wallet/invoices/find',
  'wallet/invoices/list',
  'wallet/invoices/receipts',
  'wallet/journal',
  'wallet/openProposals',
  'wallet/policyHistory',
  'wallet/policyStatus',
  'wallet/proposal',
  'wallet/reserves',
  'wallet/sealed',
])

const Tools = v.object({
  tools: v.array(
    v.object({
      name: v.string(),
      annotations: v.optional(v.object({ readOnlyHint: v.optional(v.boolean()) })),
    }),
  ),
})

/** Whether a call changes nothing. A tool says so itself. */
export async function isRead(daemon: DaemonCalls, method: string, params: unknown): Promise<boolean> {
  if (method !== 'tools/call') return READS.has(method)
  const wanted = parse(v.object({ name: v.string() }), params).name
  const { tools } = parse(Tools, await daemon.link.request('tools/list'))
  return tools.some(({ name, annotations }) => name === wanted && annotations?.readOnlyHint)
}
