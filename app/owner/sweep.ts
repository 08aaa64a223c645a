import { errorBody, PurserError } from '../../shared/errors.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { type Money, OWNER, Proposal } from '../../shared/money/proposal.ts'
import { type Destinations, planSweep, type SweepStep } from '../../shared/money/sweep.ts'
import { MINUTE } from '../../shared/time.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { MAX_WAIT_SECONDS } from '../tools/tool.ts'
import { type Owner, spend } from './actions.ts'

const STAGE_PATIENCE_MS = 8 * MINUTE

export interface SweepResult {
  summary: string
  status: Proposal['status'] | 'skipped'
  txHash?: string
  problem?: string
}

/** Returns the largest fee of a send. A recipient who would lose the funds is refused. */
async function tryOut(
  wallet: DaemonCalls['wallet'],
  { request, chain }: SweepStep,
): Promise<Money | undefined> {
  const [{ violations, action }, { addresses }] = await Promise.all([
    wallet('simulate', { agent: OWNER, request }),
    wallet('addresses', { chain }),
  ])
  const bad = violations.find(({ rule }) => rule === 'invalid_address' || rule === 'invalid_recipient')
  if (bad) throw new PurserError(bad.rule, bad.message, 'Nothing was sent.')
  if (addresses.some(({ address }) => address === action?.to))
    throw new PurserError(
      'invalid_recipient',
      `${action?.to} is this wallet's own address.`,
      'Nothing was sent.',
    )
  return action?.fee
}

/** The steps, and the chains that could not be read. */
export async function sweepPlan(
  { wallet }: DaemonCalls,
  to: Destinations,
): Promise<{ steps: SweepStep[]; unread: string[] }> {
  const [{ sealed }, holdings] = await Promise.all([wallet('sealed', {}), wallet('balances', {})])
  const chains = sealed?.settings.chains ?? []
  if (!chains.some(({ family }) => to[family])) {
    throw new PurserError(
      'no_chain',
      'No network of that address is turned on.',
      'Turn it on in config.json, and seal that.',
    )
  }
  const planned = planSweep(chains, holdings, to)
  const steps: SweepStep[] = []
  for (const step of planned) {
    const isAlone = planned.every((other) => other === step || other.chain !== step.chain)
    const fee = step.stage > 1 ? await tryOut(wallet, step) : undefined
    // What an earlier sweep left of its last fee cannot pay for its own transfer.
    const isDust = holdings.balances.some(
      ({ chain, symbol, balance }) =>
        chain === step.chain && symbol === fee?.symbol && parseAmount(balance) <= parseAmount(fee.amount),
    )
    if (!(step.stage === 3 && isAlone && isDust)) steps.push(step)
  }
  const wanted = (name: string): boolean => chains.some((chain) => chain.name === name && to[chain.family])
  return { steps, unread: holdings.errors.filter(({ chain }) => wanted(chain)).map(({ message }) => message) }
}

async function carryOut(owner: Owner, { summary, request }: SweepStep, wait: boolean): Promise<SweepResult> {
  try {
    let proposal = await spend(owner, request)
    const giveUpAt = Date.now() + STAGE_PATIENCE_MS
    while (wait && proposal.status === 'submitted' && Date.now() < giveUpAt) {
      proposal = await owner.daemon.tool(
        'proposal_status',
        { id: proposal.id, waitSeconds: MAX_WAIT_SECONDS },
        Proposal,
      )
    }
    const { status, txHash, note, violations } = proposal
    return { summary, status, txHash, problem: note ?? violations[0]?.message }
  } catch (error) {
    return { summary, status: 'rejected', problem: errorBody(error).message }
  }
}

/**
 * Runs each chain's steps in order, and the chains side by side. Where a step does not confirm, that
 * chain keeps its gas coin, so that what is left can still be moved.
 */
export async function sweep(
  owner: Owner,
  steps: SweepStep[],
  onResult: (result: SweepResult) => void = () => {},
): Promise<SweepResult[]> {
  const results: SweepResult[] = []
  await Promise.all(
    [...new Set(steps.map((step) => step.chain))].map(async (chain) => {
      let whole = true
      for (const step of steps.filter((each) => each.chain === chain)) {
        // A Bitcoin block may be an hour away, and nothing comes after it.
        const result: SweepResult =
          step.stage === 3 && !whole
            ? { summary: step.summary, status: 'skipped', problem: 'It is kept as gas for what is left.' }
            : await carryOut(owner, step, chain !== 'bitcoin')
        whole &&= result.status === 'confirmed'
        results.push(result)
        onResult(result)
      }
    }),
  )
  return results
}
