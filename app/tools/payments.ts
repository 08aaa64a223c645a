import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { YieldRequest } from '../../shared/money/defi-request.ts'
import { Simulation } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { text } from '../../shared/schema.ts'
import type { Host, Tracer } from '../daemon/feature.ts'
import { amount, chain, confidence, idempotencyKey, reason, reference, symbol, to } from './arguments.ts'
import { ProposalResult, propose, traced } from './proposing.ts'
import { type Call, defineTool, described, type Tool } from './tool.ts'

const toSymbol = described(text(40), 'The asset to get.')
const fromChain = described(text(40), 'The chain that funds leave.')
const toChain = described(text(40), 'The chain where funds arrive.')
const protocol = described(text(40), 'Only aave.')
const { action } = YieldRequest.entries

const grounds = { reason, confidence, idempotencyKey }
const PaymentGrounds = v.object({ ...grounds, reference })

const STATUSES =
  'The status is `submitted` (sent), `pending_approval` (it runs by itself once the owner approves) or `rejected` (see `violations`, and do not repeat it). With `duplicate: true`, nothing new was done.'

const AS_A_PAYMENT = 'Follow it with proposal_status. Do not repeat a `rejected` one.'

const Trial = v.object({
  type: v.picklist(['payment', 'swap', 'bridge', 'yield', 'x402']),
  amount: v.optional(amount),
  symbol: v.optional(symbol),
  url: v.optional(described(text(8000), 'For x402, in place of all else: the URL whose price to ask.')),
  chain: v.optional(chain),
  confidence: v.optional(confidence, 1),
  to: v.optional(to),
  toSymbol: v.optional(toSymbol),
  fromChain: v.optional(fromChain),
  toChain: v.optional(toChain),
  protocol: v.optional(protocol),
  action: v.optional(action),
})

type Funds = Record<'amount' | 'symbol' | 'chain', string>

function needed(name: string, value: string | undefined, hint: string): string {
  if (value !== undefined) return value
  throw new PurserError('invalid_arguments', `"${name}" is missing.`, hint)
}

/** Undefined where the arguments name too little to plan. */
function requestOf(trial: v.InferOutput<typeof Trial>, funds: Funds): Request | undefined {
  const { type, to, toSymbol, toChain, protocol, action } = trial
  switch (type) {
    case 'x402':
      return undefined
    case 'payment':
      return to === undefined ? undefined : { type, ...funds, to }
    case 'swap':
      return toSymbol === undefined ? undefined : { type, ...funds, toSymbol }
    case 'bridge':
      return toChain === undefined ? undefined : { type, ...funds, toChain }
    case 'yield':
      if (protocol === undefined && action === undefined) return undefined
      return { type, ...funds, protocol: protocol ?? 'aave', action: action ?? 'deposit' }
  }
}

/** `quoteFetch` asks an x402 seller for its price, and says what paying it would meet. */
export function paymentTools(
  host: Host,
  tracer: Tracer,
  quoteFetch: (url: string, call: Call) => Promise<Simulation>,
): Tool[] {
  const submit = (request: Request, given: v.InferOutput<typeof PaymentGrounds>, { agent }: Call) => {
    const { reason, reference, confidence, idempotencyKey } = given
    return propose(host, tracer, { agent, reason, reference, confidence, idempotencyKey, request })
  }

  return [
    defineTool({
      name: 'propose_payment',
      title: 'Propose a payment',
      description: `Pays an address if the owner's policy allows it. ${STATUSES}`,
      effect: 'spend',
      input: v.object({ amount, symbol, chain, to, ...PaymentGrounds.entries }),
      output: ProposalResult,
      run: ({ amount, symbol, chain, to, ...given }, call) =>
        submit({ type: 'payment', amount, symbol, chain, to }, given, call),
    }),
    defineTool({
      name: 'propose_swap',
      title: 'Propose a swap',
      description: `Swaps \`amount\` of \`symbol\` for \`toSymbol\` on Uniswap v3, under the owner's policy. \`action.receive\` is the least that arrives. ${AS_A_PAYMENT}`,
      effect: 'spend',
      input: v.object({ amount, symbol, toSymbol, chain, ...grounds }),
      output: ProposalResult,
      run: ({ amount, symbol, toSymbol, chain, ...given }, call) =>
        submit({ type: 'swap', amount, symbol, toSymbol, chain }, given, call),
    }),
    defineTool({
      name: 'propose_bridge',
      title: 'Propose a bridge',
      description: `Moves USDT or XAUT to the wallet's own address on another chain, under the owner's policy. It is \`confirmed\` only when the funds have arrived, which can take many minutes. ${AS_A_PAYMENT}`,
      effect: 'spend',
      input: v.object({ amount, symbol, fromChain, toChain, ...grounds }),
      output: ProposalResult,
      run: ({ amount, symbol, fromChain, toChain, ...given }, call) =>
        submit({ type: 'bridge', amount, symbol, chain: fromChain, toChain }, given, call),
    }),
    defineTool({
      name: 'propose_yield',
      title: 'Propose a deposit or withdrawal',
      description: `Lends a token on Aave v3, or takes it back, under the owner's policy. The amount "all" withdraws everything, with its interest. ${AS_A_PAYMENT}`,
      effect: 'spend',
      input: v.object({ amount, symbol, chain, protocol, action, ...grounds }),
      output: ProposalResult,
      run: ({ amount, symbol, chain, protocol, action, ...given }, call) =>
        submit({ type: 'yield', amount, symbol, chain, protocol, action }, given, call),
    }),
    defineTool({
      name: 'simulate_proposal',
      title: 'Try a proposal',
      description:
        'Says what a proposal would meet, with its quote and every fee. It signs and reserves nothing. With only an amount and a symbol it judges the limits alone.',
      effect: 'read',
      input: Trial,
      output: Simulation,
      actsAs: ({ type }) => (type === 'x402' ? 'x402_fetch' : undefined),
      async run(trial, call) {
        const { agent } = call
        const { type, confidence } = trial
        if (type === 'x402') return quoteFetch(needed('url', trial.url, 'Give the URL to be fetched.'), call)
        const chain = (type === 'bridge' ? trial.fromChain : undefined) ?? trial.chain
        const funds = {
          amount: needed('amount', trial.amount, 'Give whole units, such as "1.5".'),
          symbol: needed('symbol', trial.symbol, 'Name the asset.'),
          chain: needed('chain', chain, 'Name the chain that the funds leave.'),
        }
        const request = requestOf(trial, funds)
        if (!request) return host.wallet('simulateLimits', { agent, confidence, type, ...funds })
        return host.wallet('simulate', await traced(tracer, { agent, confidence, request }))
      },
    }),
  ]
}
