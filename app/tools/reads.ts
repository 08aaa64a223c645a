import * as v from 'valibot'
import { Event } from '../../shared/messages/daemon-api.ts'
import { Address, Balance, Balances, PolicyStatus, WalletState } from '../../shared/messages/wallet-api.ts'
import { integer, text } from '../../shared/schema.ts'
import { AutopilotState } from '../../shared/strategy/api.ts'
import { nextEvent } from '../daemon/events.ts'
import type { Host } from '../daemon/feature.ts'
import { chain, limit, symbol, waitMs, waitSeconds } from './arguments.ts'
import { OwnWaiting, ownWaiting } from './history.ts'
import { defineTool, described, type Tool } from './tool.ts'

function only<T>([item]: T[]): T {
  if (item === undefined) throw new Error('The isolate gave an empty answer')
  return item
}

export function readTools(host: Host, autopilot: () => Promise<AutopilotState>): Tool[] {
  const { wallet, events } = host
  return [
    defineTool({
      name: 'wallet_balance_all',
      title: 'All balances',
      description:
        'Every asset on every chain, with lending positions and rates. A chain that does not answer is named in `errors`.',
      effect: 'read',
      input: v.object({ chain: v.optional(described(text(40), 'Only this one.')) }),
      output: Balances,
      run: (args) => wallet('balances', args),
    }),
    defineTool({
      name: 'wallet_balance',
      title: 'One balance',
      description: 'The balance of one asset on one chain.',
      effect: 'read',
      input: v.object({ chain, symbol }),
      output: Balance,
      run: async (args) => only((await wallet('balances', args)).balances),
    }),
    defineTool({
      name: 'wallet_address',
      title: 'Receive address',
      description: "The wallet's own address on a chain.",
      effect: 'read',
      input: v.object({ chain }),
      output: Address,
      run: async (args) => only((await wallet('addresses', args)).addresses),
    }),
    defineTool({
      name: 'policy_status',
      title: 'Limits and what is left',
      description: "The owner's limits, with what is spent and what remains of each.",
      effect: 'read',
      input: v.object({}),
      output: PolicyStatus,
      run: (_args, { agent }) => wallet('policyStatus', { agent }),
    }),
    defineTool({
      name: 'agent_state',
      title: 'State',
      description:
        'Whether the wallet is ready, locked or frozen, its chains, your proposals that wait, and what the autopilot did.',
      effect: 'read',
      input: v.object({}),
      output: v.object({
        agent: v.string(),
        status: v.string(),
        uptimeSeconds: v.number(),
        ...WalletState.entries,
        waiting: OwnWaiting,
        autopilot: v.optional(AutopilotState),
      }),
      async run(_args, { agent }) {
        // The state must be told also when the journal cannot be read.
        const [state, waiting, piloted] = await Promise.all([
          wallet('state', {}),
          ownWaiting(host, agent).catch(() => undefined),
          autopilot().catch(() => undefined),
        ])
        const status = !state.hasWallet
          ? 'no_wallet'
          : state.locked
            ? 'locked'
            : state.frozen
              ? 'frozen'
              : 'ready'
        const uptimeSeconds = Math.round((Date.now() - host.startedAt) / 1000)
        return { agent, status, uptimeSeconds, ...state, waiting, autopilot: piloted }
      },
    }),
    defineTool({
      name: 'get_events',
      title: 'Events',
      description: 'What happened lately, oldest first: outcomes, approvals, incoming transfers.',
      effect: 'read',
      input: v.object({
        limit: limit(50),
        after: v.optional(described(integer(0), 'The last `id` that you saw.')),
        waitSeconds: waitSeconds('for an event'),
      }),
      output: v.object({ events: v.array(Event) }),
      async run({ limit, after, waitSeconds }, call) {
        if (waitSeconds && events.read(1, after).length === 0)
          await nextEvent(events, () => true, waitMs(waitSeconds), call.signal)
        return { events: events.read(limit, after) }
      },
    }),
  ]
}
