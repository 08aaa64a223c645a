// Who may ask for the wallet's money, and how that is taken back when the journal may be an older copy.
import { PurserError } from '../../shared/errors.ts'
import { type Agent, stateOfAgent } from '../../shared/messages/agents.ts'
import { speaksForOwner } from '../../shared/messages/devices.ts'
import { assetsOf } from '../../shared/money/assets.ts'
import { ask, block, type Violation } from '../../shared/money/proposal.ts'
import { USD } from '../../shared/policy/document.ts'
import { unknownWord } from '../../shared/policy/suggest.ts'
import { TASK_END, type Task } from '../../shared/policy/task.ts'
import { offersAction } from '../../shared/policy/tool-groups.ts'
import type { Clock } from '../core/clock.ts'
import { doubtBalances } from '../core/known-balances.ts'
import { type Authority, chainsOf } from '../core/wallet.ts'
import { withdraw } from './approvals.ts'
import type { OwnedWallet } from './owned-wallet.ts'

/**
 * An older copy of the journal lacks what the owner has answered and revoked since. So its waiting requests
 * lapse, no fee is raised for what is under way, and its devices, phones, agents and strategies need the owner's word again.
 */
export function distrustJournal(wallet: OwnedWallet): void {
  const why = block(
    'lapsed',
    'It lapsed when an older copy of the journal came into use, and may have been paid since.',
  )
  for (const record of withdraw(wallet, why, () => true)) wallet.denials.markLapsed(record)
  for (const record of wallet.proposals.open.values())
    wallet.proposals.amend(record, { isFromOlderJournal: true })
  for (const registry of [wallet.devices, wallet.phones, wallet.agents, wallet.strategies])
    registry.suspendAll()
}

const ENDED = block(TASK_END, 'The time that the owner gave the agent is up.')

/** Ends the agents whose time is up, with what they have waiting. Call it in a turn. */
export function endTasks(wallet: OwnedWallet): void {
  for (const name of wallet.agents.endDue()) withdraw(wallet, ENDED, ({ agent }) => agent === name)
}

/** A name that is used again starts with its whole budget. Call it in a turn. */
export function addAgent(wallet: OwnedWallet, name: string, tokenDigest: string, task: Task): void {
  const symbol = task.budget?.symbol ?? USD
  const symbols =
    symbol === USD
      ? [USD]
      : [
          ...new Set(
            chainsOf(wallet)
              .flatMap(assetsOf)
              .map((asset) => asset.symbol),
          ),
          USD,
        ]
  if (!symbols.includes(symbol))
    throw new PurserError('unknown_asset', unknownWord(symbol, 'asset', symbols), 'No agent was added.')
  endTasks(wallet)
  wallet.agents.add(name, tokenDigest, task)
  wallet.proposals.beginLife(name)
}

function objectionTo(agent: Agent, clock: Clock, type?: string): Violation | undefined {
  const state = stateOfAgent(agent, clock.now())
  if (state === 'revoked') return block(state, 'The owner revoked the agent.')
  if (state === 'suspended') return block(state, 'The agent is suspended until the owner reinstates it.')
  // Blocks show the end also when the machine's clock is set back.
  if (state === 'ended' || clock.latestBlock() >= (agent.endsAtBlockTime ?? Number.POSITIVE_INFINITY))
    return ENDED
  if (type === undefined || offersAction(agent.tools, type)) return undefined
  return block('tool_not_granted', `The owner gave the agent only these tools: ${agent.tools?.join(', ')}.`)
}

export function createAuthority(walletOf: () => OwnedWallet): Authority {
  return {
    objectionsTo({ agent, strategy }, action) {
      const { agents, strategies, clock } = walletOf()
      const added = agents.find(agent)
      const objection = added && objectionTo(added, clock, action?.type)
      if (objection) return [objection]
      if (strategy === undefined || strategies.isActive(strategy)) return []
      // A peer has agreed to a deal, so the owner may still want to pay it.
      return [
        (action?.trade ? ask : block)('strategy_ended', `The strategy ${strategy} is no longer active.`),
      ]
    },
    standingOf({ agent, strategy = '' }) {
      const { agents, strategies } = walletOf()
      return `${agents.find(agent)?.tokenDigest} ${strategies.activatedAt(strategy)}`
    },
    trusts(signatory) {
      const { devices, phones } = walletOf()
      return (
        speaksForOwner(devices.owners(), signatory) ||
        phones.trusted().some(({ epoch }) => epoch === signatory)
      )
    },
    budgetOf: (agent) => walletOf().agents.find(agent)?.budget,
    note: (proposal) => walletOf().strategies.note(proposal),
    reportRollback(reason) {
      const wallet = walletOf()
      wallet.freeze.set(reason)
      distrustJournal(wallet)
      doubtBalances(wallet)
    },
  }
}
