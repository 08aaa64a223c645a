// The two ERC-8004 writes, which cost only a fee, and the wallet's own entry in the registry.

import { ZeroHash } from 'ethers'
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import type { Identity } from '../../../shared/market/isolate-api.ts'
import {
  dealIdOf,
  type FeedbackRequest,
  otherSide,
  type RegisterRequest,
} from '../../../shared/market/terms.ts'
import { block, type Money, type Violation } from '../../../shared/money/proposal.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import { proposalFor } from '../../core/repeats.ts'
import type { Wallet } from '../../core/wallet.ts'
import { askContract, type Contract, eventTopic, method } from '../../families/evm/contracts.ts'
import { type Evm, evmOn, evmsOf } from '../../families/evm/evm.ts'
import { readSnapshot } from '../../families/evm/funds.ts'
import { readReceipt } from '../../families/evm/rpc/reads.ts'
import { balanceOf } from '../../families/evm/tokens.ts'
import { estimate, planSteps, stepOf } from '../../families/evm/transactions.ts'
import { checkPayment, readDeal } from './deal.ts'
import { IDENTITY, isHeldBy, locate, paymentTag, REPUTATION, registryChain } from './registries.ts'

const register = method('register(string)')
const giveFeedback = method('giveFeedback(uint256,int128,uint8,string,string,string,string,bytes32)')
const REGISTERED = eventTopic('Registered(uint256,string,address)')

/** The ERC's tag for a quality rating out of 100. */
const RATING = 'starred'
const REGISTRATION = 'register'
const ENTRY_KEY = 'market/agent'
const Entry = v.object({ agentId: v.string(), chain: v.string() })

interface Write {
  type: string
  summary: string
  registry: Contract
  data: string
  worth?: Money
  objections?: Violation[]
}

async function planWrite(
  evm: Evm,
  { type, summary, registry, data, worth, objections = [] }: Write,
): Promise<Plan> {
  const { name: chain, coin } = evm.chain
  const call = { to: registry.address, data, value: 0n }
  const [snapshot, { gas, refusal }] = await Promise.all([readSnapshot(evm, coin), estimate(evm, call)])
  const action = { type, summary, chain, symbol: coin.symbol, amount: '0', spends: false, worth }
  const steps = [stepOf(call, gas)]
  return planSteps(evm, { action, snapshot, steps, asset: coin, amount: 0n, objections, refusal })
}

/** The ERC's registration file, kept on chain as a data URI so that it needs no server. */
function registrationOf(name: string): string {
  const type = 'https://eips.ethereum.org/EIPS/eip-8004#registration-v1'
  const file = {
    type,
    name,
    description: 'Trades on the Purser marketplace.',
    supportedTrust: ['reputation'],
  }
  return `data:application/json;base64,${Buffer.from(JSON.stringify(file)).toString('base64')}`
}

export function parseRegister(wallet: Wallet, request: RegisterRequest, byOwner: boolean): Intent {
  if (!byOwner) {
    const hint = 'The owner runs `purser market register`.'
    throw new PurserError('not_owner', 'Only the owner registers the wallet on chain.', hint)
  }
  const evm = registryChain(wallet, request.chain)
  return {
    request: { ...request, chain: evm.chain.name },
    once: REGISTRATION,
    async plan() {
      // A write to an address without code would succeed.
      await askContract(evm, IDENTITY, balanceOf(evm.address), ['uint256'])
      const summary = `Register this wallet as an ERC-8004 agent on ${evm.chain.name}`
      const data = register(registrationOf(request.name))
      return planWrite(evm, { type: 'register', summary, registry: IDENTITY, data })
    },
  }
}

/** Only the other side of a deal that both signed can be rated. */
export function parseFeedback(wallet: Wallet, request: FeedbackRequest): Intent {
  const { terms, score, txHash } = request
  const { agentId, address } = terms[otherSide(readDeal(wallet, request).side)]
  const agent = locate(wallet, agentId)
  if (!agent) {
    const message = "The peer is not registered on any of this wallet's chains."
    throw new PurserError('unknown_agent', message, 'Only a registered peer can be rated.')
  }
  return {
    request,
    once: `feedback/${dealIdOf(terms)}/${score}`,
    async plan() {
      const [held, payment] = await Promise.all([
        isHeldBy(agent, address),
        txHash ? checkPayment(wallet, terms, txHash) : undefined,
      ])
      const proof = txHash && payment?.verdict === 'paid' ? paymentTag(terms.chainId, txHash) : ''
      return planWrite(agent.evm, {
        type: 'feedback',
        summary: `Rate agent ${agentId} at ${score} of 100 on ${agent.evm.chain.name}`,
        registry: REPUTATION,
        worth: { symbol: terms.symbol, amount: terms.price },
        data: giveFeedback(agent.id, score, 0, RATING, proof, '', '', ZeroHash),
        objections: held ? [] : [block('false_identity', `The peer does not hold agent ${agentId}.`)],
      })
    },
  }
}

async function readEntry(wallet: Wallet): Promise<v.InferOutput<typeof Entry> | undefined> {
  const known = await wallet.store.get(ENTRY_KEY, Entry)
  const proposal = known ? undefined : await proposalFor(wallet, REGISTRATION)
  if (proposal?.status !== 'confirmed' || !proposal.txHash) return known
  const { node, chain } = evmOn(wallet, proposal.action.chain)
  const logs = (await readReceipt(node(), proposal.txHash, true))?.logs ?? []
  const id = logs.find(({ topics }) => topics[0] === REGISTERED)?.topics[1]
  if (id === undefined) return undefined
  const entry = { agentId: `${chain.chainId}:${BigInt(id)}`, chain: chain.name }
  wallet.store.put(ENTRY_KEY, entry)
  return entry
}

/** One key serves every EVM chain. */
export function anyEvm(wallet: Wallet): Evm {
  const [evm] = evmsOf(wallet)
  if (!evm) throw noWallet()
  return evm
}

export async function readIdentity(wallet: Wallet): Promise<Identity> {
  const entry = await readEntry(wallet)
  return { address: anyEvm(wallet).address, registered: entry !== undefined, ...entry }
}
