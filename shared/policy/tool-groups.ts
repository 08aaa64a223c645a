// The groups of an agent's tools. The daemon offers tools by them, and the isolate signs actions by them.

import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { unknownWord } from './suggest.ts'

interface Group {
  title: string
  /** A name that ends in "*" stands for all that begin so. */
  tools: string[]
  /** The types of action that its tools have signed. */
  actions: string[]
}

/** Every group has these. */
const BASICS = ['wallet_*', 'policy_status', 'proposal_status', 'cancel_proposal']
const TRIAL = 'simulate_proposal'

export const TOOL_GROUPS = {
  pay: {
    title: 'Payments',
    tools: ['propose_payment', 'propose_batch', 'list_contacts', TRIAL],
    actions: ['payment'],
  },
  x402: { title: 'Paid web requests (x402)', tools: ['x402_*'], actions: ['x402', 'draw'] },
  swap: { title: 'Swaps', tools: ['propose_swap', TRIAL], actions: ['swap'] },
  bridge: { title: 'Bridging', tools: ['propose_bridge', TRIAL], actions: ['bridge'] },
  yield: { title: 'Lending', tools: ['propose_yield', TRIAL], actions: ['yield'] },
  market: {
    title: 'Marketplace',
    tools: ['swarm_*', 'identity_state', 'query_reputation'],
    actions: ['deal', 'feedback', 'register'],
  },
  rgb: { title: 'RGB tokens', tools: ['rgb_*'], actions: ['rgb-issue', 'rgb-transfer'] },
  invoices: {
    title: 'Invoices',
    tools: ['create_invoice', 'invoice_status', 'lightning_invoice'],
    actions: [],
  },
  strategies: { title: 'Strategies', tools: ['get_active_strategies', 'save_strategy'], actions: [] },
  chat: { title: 'Chat with the owner', tools: ['companion_*'], actions: [] },
  read: {
    title: 'History and events',
    tools: ['audit_log', 'get_events', 'agent_state', 'rgb_assets'],
    actions: [],
  },
} satisfies Record<string, Group>
export type ToolGroup = keyof typeof TOOL_GROUPS

export const GROUP_NAMES = Object.keys(TOOL_GROUPS).filter((name): name is ToolGroup => name in TOOL_GROUPS)

export const ToolGroups = v.pipe(
  v.array(v.picklist(GROUP_NAMES, ({ input }) => unknownWord(String(input), 'group', GROUP_NAMES))),
  v.minLength(1, `Name at least one of: ${GROUP_NAMES.join(', ')}.`),
  v.maxLength(GROUP_NAMES.length),
)

/** Without groups, everything is offered. */
export function offersTool(groups: readonly ToolGroup[] | undefined, name: string): boolean {
  const fits = (pattern: string): boolean =>
    pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern
  return !groups || BASICS.some(fits) || groups.some((group) => TOOL_GROUPS[group].tools.some(fits))
}

export const offersAction = (groups: readonly ToolGroup[] | undefined, type: string): boolean =>
  !groups || groups.some((group) => TOOL_GROUPS[group].actions.some((each) => each === type))

/** Reads a list such as "pay,x402". */
export function parseGroups(input: string): ToolGroup[] {
  const result = v.safeParse(ToolGroups, [...new Set(input.toLowerCase().match(/[^\s,]+/g))])
  if (result.success) return result.output
  throw new PurserError('usage', result.issues[0].message, 'Name groups with commas, as in pay,x402.')
}
