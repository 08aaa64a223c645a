// Carries out a sweep. A chain's gas coin goes only once nothing else is on that chain or on its way there.
import { errorBody, hasCode } from '../../../shared/errors.ts'
import { feeCeiling } from '../../../shared/messages/owner-action.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { type Money, Proposal } from '../../../shared/money/proposal.ts'
import type { Request } from '../../../shared/money/request.ts'
import {
  GAS_STAGE,
  planSweep,
  type SweepOutcome,
  type SweepPlan,
  type SweepResult,
  type SweepStep,
} from '../../../shared/money/sweep.ts'
import { MINUTE, sleep } from '../../../shared/time.ts'
import { MAX_WAIT_SECONDS } from '../../tools/tool.ts'
import { type Owner, spend } from '../actions.ts'
import { leftovers, openOn, sealedChains } from './plan.ts'

const PATIENCE_MS = 8 * MINUTE
const POLL_MS = 500
/** Someone who keeps sending tokens must not keep the sweep from ending. */
const MAX_ROUNDS = 3

/** What the owner agreed to pay in fees. With neither, the wallet's default ceiling applies. */
export interface Consent {
  /** Whether the owner saw the plan's fees. Each step then has a ceiling from its own. */
  sawFees: boolean
  /** One ceiling for every step, in place of those. */
  maxFee?: string
}

/** A step's amount is always "all", so its request names it whatever the balance has become. */
const keyOf = ({ request }: SweepStep): string =>
  [request.type, 'symbol' in request && request.symbol, 'chain' in request && request.chain].join()

/** A name is paid only at the address that the plan showed for it: on this chain, or else on another. */
function pinned({ request, chain }: SweepStep, plan: SweepPlan): Request {
  if (request.type !== 'payment') return request
  const shown = plan.steps.filter(
    (each) => each.to !== undefined && each.request.type === 'payment' && each.request.to === request.to,
  )
  return { ...request, shownTo: (shown.find((each) => each.chain === chain) ?? shown[0])?.to }
}

/**
 * Sweeps the chains that the plan has steps on, side by side. Tokens that arrive on them meanwhile are
 * sent too. The caller has had the owner acknowledge the plan's warnings.
 */
export async function sweep(
  owner: Owner,
  plan: SweepPlan,
  consent: Consent,
  onResult: (result: SweepResult) => void = () => {},
): Promise<SweepOutcome> {
  const { daemon } = owner
  const results: SweepResult[] = []
  const lastFees = new Map<string, Money | undefined>()
  // Equal balances on two chains look like one payment made twice, and sending everything cannot overpay.
  const acknowledged = ['duplicate_window', ...plan.warnings.map(({ rule }) => rule)]

  function report(result: SweepResult): void {
    results.push(result)
    onResult(result)
  }

  async function carryOut(step: SweepStep, wait: boolean): Promise<Proposal | undefined> {
    const { summary } = step
    const shown = consent.sawFees ? plan.steps.find((each) => keyOf(each) === keyOf(step))?.fee : undefined
    let proposal: Proposal | undefined
    try {
      proposal = await spend(owner, pinned(step, plan), {
        maxFee: consent.maxFee ?? feeCeiling(shown),
        feeSymbol: shown?.symbol,
        acknowledged,
      })
      const giveUpAt = Date.now() + PATIENCE_MS
      while (wait && proposal.status === 'submitted' && Date.now() < giveUpAt)
        proposal = await daemon.tool(
          'proposal_status',
          { id: proposal.id, waitSeconds: MAX_WAIT_SECONDS },
          Proposal,
        )
      const { status, txHash, note, violations } = proposal
      report({ summary, status, txHash, problem: note ?? (txHash ? undefined : violations[0]?.message) })
    } catch (error) {
      // Once it is sent, losing sight of it does not make it refused.
      const status = proposal?.status ?? (hasCode(error, 'connection_lost') ? 'unknown' : 'rejected')
      report({ summary, status, txHash: proposal?.txHash, problem: errorBody(error).message })
    }
    return proposal
  }

  /** Says whether nothing is open any more. A purchase that waits for its agent may wait for hours. */
  async function awaitOpen(chain: Chain, giveUpAt: number): Promise<boolean> {
    for (; ; await sleep(POLL_MS)) {
      const open = await openOn(daemon, [chain])
      if (open.every(({ stage }) => stage === 'awaiting_agent') || Date.now() > giveUpAt)
        return open.length === 0
    }
  }

  const stepsNow = async (chain: Chain): Promise<SweepStep[]> =>
    planSweep([chain], await daemon.wallet('balances', { chain: chain.name }), plan.to)

  async function sweepChain(chain: Chain): Promise<void> {
    // A Bitcoin block may be an hour away, and nothing there needs gas.
    const waits = chain.family !== 'bitcoin'
    const failed = new Set<string>()
    const giveUpAt = Date.now() + PATIENCE_MS
    for (let round = 0; ; round++) {
      const settled = !waits || (await awaitOpen(chain, giveUpAt))
      const steps = await stepsNow(chain)
      const gas = steps.find(({ stage }) => stage === GAS_STAGE)
      const rest = steps.filter((step) => step !== gas)
      const untried = rest.filter((step) => !failed.has(keyOf(step)))
      if (untried.length > 0 && round < MAX_ROUNDS) {
        for (const step of untried)
          if ((await carryOut(step, waits))?.status !== 'confirmed') failed.add(keyOf(step))
        continue
      }
      if (!gas) return
      if (rest.length > 0 || !settled)
        return report({
          summary: gas.summary,
          status: 'skipped',
          problem: 'It is kept as gas for what is left.',
        })
      const sent = await carryOut(gas, waits)
      if (sent?.status === 'confirmed') lastFees.set(chain.name, sent.action.fee)
      return
    }
  }

  const chains = (await sealedChains(daemon)).filter(({ name }) =>
    plan.steps.some(({ chain }) => chain === name),
  )
  await Promise.all(
    chains.map((chain) =>
      sweepChain(chain).catch((error) =>
        report({
          summary: `Sweep the rest of ${chain.name}`,
          status: 'skipped',
          problem: errorBody(error).message,
        }),
      ),
    ),
  )
  const left = await leftovers(daemon, plan.to, lastFees).catch((error) => [
    { summary: `What is left is unknown. ${errorBody(error).message}`, expected: false },
  ])
  return { results, left }
}
