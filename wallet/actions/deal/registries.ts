// ERC-8004's identity and reputation registries, as the isolate reads them.
import { PurserError } from '../../../shared/errors.ts'
import { checksummed, ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import type { AgentRecord } from '../../../shared/market/isolate-api.ts'
import {
  NO_HISTORY,
  type Rating,
  REGISTRIES,
  type Reputation,
  reputationOf,
  type Standing,
} from '../../../shared/market/reputation.ts'
import { AGENT_ID, type Party } from '../../../shared/market/terms.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Wallet } from '../../core/wallet.ts'
import { askContract, type Contract, method } from '../../families/evm/contracts.ts'
import { type Evm, evmsOf } from '../../families/evm/evm.ts'
import { isRevert } from '../../families/evm/rpc/node.ts'
import { readMined } from './transfers.ts'

export const IDENTITY: Contract = { name: 'ERC-8004 identity registry', address: REGISTRIES.identity }
export const REPUTATION: Contract = { name: 'ERC-8004 reputation registry', address: REGISTRIES.reputation }

/** This many of an agent's first clients are read, and as many of its latest. */
const CLIENTS_AT_EACH_END = 50
/** The ERC's own examples of feedback whose value is not a rating out of 100. */
const MEASUREMENTS = /^(reachable|ownerVerified|responseTime|blocktimeFreshness|revenues|tradingYield)$/i

const ownerOf = method('ownerOf(uint256)')
const getAgentWallet = method('getAgentWallet(uint256)')
const getClients = method('getClients(uint256)')
const getLastIndex = method('getLastIndex(uint256,address)')
const readFeedback = method('readFeedback(uint256,address,uint64)')

// The tags are strings, read as bytes so that one client's bad UTF-8 cannot make a reputation unreadable.
const FEEDBACK = ['int128', 'uint8', 'bytes', 'bytes', 'bool'] as const
const textOf = (bytes: string): string => Buffer.from(bytes.slice(2), 'hex').toString()

export interface Agent {
  evm: Evm
  id: bigint
}

export const evmWithId = (wallet: Wallet, chainId: number): Evm | undefined =>
  evmsOf(wallet).find(({ chain }) => chain.chainId === chainId)

/** The named chain, or the first of the wallet's that has the registries. */
export function registryChain(wallet: Wallet, name?: string): Evm {
  const offered = evmsOf(wallet).filter(({ chain }) => REGISTRIES.chainIds.includes(chain.chainId))
  const evm = offered.find(({ chain }) => name === undefined || chain.name === name.trim().toLowerCase())
  if (evm) return evm
  throw new PurserError(
    'unsupported_chain',
    `This wallet reaches no ERC-8004 registry${name === undefined ? '' : ` on ${quote(name)}`}.`,
    'The registries are on ethereum, polygon and arbitrum.',
  )
}

/** Undefined where the wallet does not have the agent's chain. */
export function locate(wallet: Wallet, agentId: string): Agent | undefined {
  const [, chainId, id = ''] = AGENT_ID.exec(agentId) ?? []
  const evm = REGISTRIES.chainIds.includes(Number(chainId)) ? evmWithId(wallet, Number(chainId)) : undefined
  return evm && { evm, id: BigInt(id) }
}

/** The agent's owner and its wallet, or nothing where no such agent exists. */
async function readHolders({ evm, id }: Agent): Promise<string[]> {
  try {
    const calls = [ownerOf(id), getAgentWallet(id)]
    const answers = await Promise.all(calls.map((call) => askContract(evm, IDENTITY, call, ['address'])))
    // An agent that changed hands has the zero address as its wallet.
    return answers.map(([holder]) => holder.toLowerCase()).filter((holder) => holder !== ZERO_ADDRESS)
  } catch (error) {
    if (isRevert(error)) return []
    throw error
  }
}

export const isHeldBy = async (agent: Agent, address: string): Promise<boolean> =>
  (await readHolders(agent)).includes(address)

/** A rating names its payment in its second tag, which unlike its URI can be read without scanning logs. */
export const paymentTag = (chainId: number, txHash: string): string => `${chainId}:${txHash}`

async function provesPayment(wallet: Wallet, tag: string, client: string, held: string[]): Promise<boolean> {
  const [, chainId, txHash] = /^(\d{1,15}):(0x[0-9a-f]{64})$/.exec(tag) ?? []
  const evm = evmWithId(wallet, Number(chainId))
  const mined = evm && txHash ? await readMined(evm, txHash) : undefined
  return (mined?.transfers ?? []).some(
    ({ from, to }) => (from === client && held.includes(to)) || (to === client && held.includes(from)),
  )
}

/** Only a client's last entry is read, so no number of entries buys it more weight or slows the reading. */
async function readRating({ evm, id }: Agent, client: string, holders: string[]): Promise<Rating[]> {
  const [last] = await askContract(evm, REPUTATION, getLastIndex(id, client), ['uint64'])
  const feedback = await askContract(evm, REPUTATION, readFeedback(id, client, last), FEEDBACK)
  const [value, decimals, kind, payment, revoked] = feedback
  const score = Number(value) / 10 ** Number(decimals)
  if (revoked || MEASUREMENTS.test(textOf(kind)) || score > 100) return []
  return [
    { score: Math.max(score, 0), paid: await provesPayment(evm.wallet, textOf(payment), client, holders) },
  ]
}

async function readReputation(agent: Agent, holders: string[]): Promise<Reputation> {
  const [all] = await askContract(agent.evm, REPUTATION, getClients(agent.id), ['address[]'])
  const others = all.map((client) => client.toLowerCase()).filter((client) => !holders.includes(client))
  const clients = new Set([...others.slice(0, CLIENTS_AT_EACH_END), ...others.slice(-CLIENTS_AT_EACH_END)])
  const ratings = await Promise.all([...clients].map((client) => readRating(agent, client, holders)))
  return reputationOf(ratings.flat())
}

/** The standing of a party whose signature has been checked. */
export async function readStanding(wallet: Wallet, { agentId, address }: Party): Promise<Standing> {
  const agent = locate(wallet, agentId)
  if (!agent) return NO_HISTORY
  const holders = await readHolders(agent)
  if (holders.includes(address)) return { agentId, ...(await readReputation(agent, holders)) }
  const falseClaim = `The peer claims to be agent ${agentId}, which its address does not hold.`
  return { ...NO_HISTORY, tier: 'high_risk', falseClaim }
}

export async function readAgent(wallet: Wallet, given: string, chain?: string): Promise<AgentRecord> {
  const text = given.trim()
  const agentId = /^\d+$/.test(text) ? `${registryChain(wallet, chain).chain.chainId}:${BigInt(text)}` : text
  const agent = locate(wallet, agentId)
  const holders = agent ? await readHolders(agent) : []
  const [owner] = holders
  if (!agent || !owner) {
    throw new PurserError(
      'unknown_agent',
      `No agent ${quote(given)} is registered on this wallet's chains.`,
      'Give an agentId as swarm_state shows it, such as "1:42".',
    )
  }
  const reputation = await readReputation(agent, holders)
  return { agentId, chain: agent.evm.chain.name, owner: checksummed(owner), ...reputation }
}
