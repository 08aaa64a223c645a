// What a sweep would do now, and what it has left behind. Nothing here signs.
import { PurserError } from '../../../shared/errors.ts'
import type { Balance } from '../../../shared/messages/wallet-api.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { type Chain, hasAddress } from '../../../shared/money/assets.ts'
import { type Money, OWNER, type Proposal, type Simulation } from '../../../shared/money/proposal.ts'
import {
  type Destinations,
  destinationOn,
  GAS_STAGE,
  type Leftover,
  planSweep,
  type SweepPlan,
  type SweepStep,
} from '../../../shared/money/sweep.ts'
import type { DaemonCalls } from '../../daemon/client.ts'

export const sealedChains = async ({ wallet }: DaemonCalls): Promise<Chain[]> =>
  (await wallet('sealed', {})).sealed?.settings.chains ?? []

/** What is signed and unsettled, and takes from one of these chains or brings to it. */
export async function openOn({ wallet }: DaemonCalls, chains: readonly Chain[]): Promise<Proposal[]> {
  return (await wallet('openProposals', {})).proposals.filter(({ action }) =>
    chains.some(({ name }) => name === action.chain || name === action.receive?.chain),
  )
}

/** A recipient who would lose the funds is refused. */
async function tryOut({ wallet }: DaemonCalls, { request, chain }: SweepStep): Promise<Simulation> {
  const [simulation, { addresses }] = await Promise.all([
    wallet('simulate', { agent: OWNER, request }),
    wallet('addresses', { chain }),
  ])
  const { violations, action } = simulation
  const bad = violations.find(({ rule }) => rule === 'invalid_address' || rule === 'invalid_recipient')
  if (bad) throw new PurserError(bad.rule, bad.message, 'Nothing was sent.')
  if (request.type === 'payment' && addresses.some(({ address }) => address === action?.to))
    throw new PurserError(
      'invalid_recipient',
      `${action?.to} is this wallet's own address.`,
      'Nothing was sent.',
    )
  return simulation
}

/** Whether a balance is about the fee of sending it, as is what a sweep leaves of its last fee and its rounding. */
const isDust = ({ symbol, balance }: Balance, fee?: Money): boolean =>
  symbol === fee?.symbol && parseAmount(balance) <= 2n * parseAmount(fee.amount)

export async function sweepPlan(daemon: DaemonCalls, to: Destinations): Promise<SweepPlan> {
  const [all, holdings] = await Promise.all([sealedChains(daemon), daemon.wallet('balances', {})])
  const chains = all.filter(({ family }) => destinationOn(to, family))
  if (chains.length === 0) {
    throw new PurserError(
      'no_chain',
      'No network of that address is turned on.',
      'Turn it on in config.json, and seal that.',
    )
  }
  const open = await openOn(daemon, chains)
  const unread = holdings.errors.filter(({ chain }) => chains.some(({ name }) => name === chain))
  const planned = planSweep(chains, holdings, to)
  const plan: SweepPlan = {
    to,
    steps: [],
    open: open.map(({ action }) => action.summary),
    withoutGas: [],
    unread: unread.map(({ message }) => message),
    warnings: [],
  }
  for (const step of planned) {
    const { violations, action, fee } = await tryOut(daemon, step)
    const isAlone = planned.every((other) => other === step || other.chain !== step.chain)
    const held = holdings.balances.filter(({ chain }) => chain === step.chain)
    if (step.stage === GAS_STAGE && isAlone && held.some((each) => isDust(each, fee))) continue

    // What is still lent, or held for something open, is there by the time that its step comes.
    const blocks = violations.filter(
      ({ decision, rule }) => decision === 'block' && rule !== 'insufficient_funds',
    )
    const lacksGas = blocks.some(({ rule }) => rule === 'insufficient_gas')
    if (lacksGas && !plan.withoutGas.includes(step.chain)) plan.withoutGas.push(step.chain)
    plan.steps.push({ ...step, to: action?.to, fee, problem: blocks[0]?.message })
    for (const warning of violations.filter(({ decision }) => decision === 'ask'))
      if (!plan.warnings.some(({ message }) => message === warning.message)) plan.warnings.push(warning)
  }
  return plan
}

/** All that the wallet holds or waits for now. `lastFees` has the largest fee of each gas coin that was sent. */
export async function leftovers(
  daemon: DaemonCalls,
  to: Destinations,
  lastFees = new Map<string, Money | undefined>(),
): Promise<Leftover[]> {
  const chains = await sealedChains(daemon)
  // What is open is read first: if it lands in between, the balances show it.
  const open = await openOn(daemon, chains)
  const holdings = await daemon.wallet('balances', {})
  const gasSteps = planSweep(chains, holdings, to).filter(({ stage }) => stage === GAS_STAGE)
  const isKept = (chain: string): boolean =>
    !chains.some(({ name, family }) => name === chain && destinationOn(to, family))

  async function leftoverOf(held: Balance, where = ''): Promise<Leftover> {
    const { chain, symbol, balance } = held
    const summary = `${balance} ${symbol}${where} on ${chain}`
    if (chains.some((each) => each.name === chain && !hasAddress(each)))
      return { summary: `${summary}, which only your own node or wallet there can sweep`, expected: true }
    if (isKept(chain)) return { summary: `${summary}, for which you gave no address`, expected: true }
    const step = where ? undefined : gasSteps.find((each) => each.chain === chain)
    const fees = step ? [lastFees.get(chain), (await tryOut(daemon, step)).fee] : []
    const dust = fees.some((fee) => isDust(held, fee))
    return {
      summary: dust ? `${summary}, which is dust: sending it would cost about as much` : summary,
      expected: dust,
    }
  }

  const left: Leftover[] = []
  for (const held of holdings.balances) if (held.balance !== '0') left.push(await leftoverOf(held))
  for (const lent of holdings.positions ?? [])
    left.push(await leftoverOf(lent, ` lent through ${lent.protocol}`))
  // A Bitcoin payment is not waited for, and brings nothing back.
  const isLast = (chain: string): boolean =>
    chains.some(({ name, family }) => name === chain && family === 'bitcoin')
  return [
    ...left,
    ...open.map(({ action }) => ({
      summary: `Not confirmed yet: ${action.summary}`,
      expected: isLast(action.chain) || isKept(action.chain),
    })),
    ...holdings.errors.map(({ chain, message }) => ({
      summary: `Whatever is on ${chain}, which cannot be read. ${message}`,
      expected: isKept(chain),
    })),
  ]
}
