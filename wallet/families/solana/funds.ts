// What a transfer needs of the wallet's balances and of its recipient, read in one round trip.

import { SOLANA } from '../../../shared/families/solana/chains.ts'
import {
  isKeyless,
  SYSTEM,
  TOKEN,
  TOKEN_2022,
  tokenAccountOf,
} from '../../../shared/families/solana/programs.ts'
import { feeOf, type Transfer } from '../../../shared/families/solana/transfer.ts'
import { larger } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { ask, block, decisionOf, type Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Spender } from './attempts.ts'
import { type SigningState, signerOf } from './attempts.ts'
import { type AccountInfo, holdingIn, readAccounts, readLeastBalance, readLifetime, unitsIn } from './rpc.ts'
import { moneyOf, type Solana } from './solana.ts'

export interface Snapshot extends SigningState {
  /** The fewest lamports that an address may hold, unless it holds none. */
  least: bigint
  recipient: AccountInfo | null
  /** For a token, whether the recipient has an account for it. */
  hasTokenAccount: boolean
  /** Why what is sent would be lost, or would not get there. */
  faults: Violation[]
}

function recipientFaults({ address, chain }: Solana, to: string, account: AccountInfo | null): Violation[] {
  const refuse = (what: string) => [block('invalid_recipient', `${to} is ${what}.`)]
  const owner = holdingIn(account)?.owner
  if (to === address) return refuse("this wallet's own address")
  if (owner) return refuse(`a token account, and not a wallet. Pay its owner's address instead`)
  const isMint = [...chain.tokens, ...SOLANA.tokens].some((token) => token.address === to)
  if (isMint || account?.owner === TOKEN || account?.owner === TOKEN_2022)
    return refuse("a token's mint or account, and what is sent there is lost")
  if (account?.executable) return refuse('a program, and what is sent there is lost')
  if (!account && isKeyless(to))
    return refuse('an address that has no key and no account. It may be mistyped, or a closed token account')
  if (!account || account.owner === SYSTEM) return []
  return [
    ask(
      'program_account',
      `${to} belongs to the program ${account.owner}, which may never let the funds out.`,
    ),
  ]
}

/** It also loads the signer and has the journal compared, as whatever is signed needs both. */
export async function readSnapshot(spender: Spender, asset: Asset, to: string): Promise<Snapshot> {
  const { solana, history } = spender
  const node = solana.nodes.any
  const ofToken = asset.address ? [solana.accountFor(asset), tokenAccountOf(to, asset.address)] : []
  const [{ slot, accounts }, lifetime, least] = await Promise.all([
    readAccounts(node, [solana.address, to, ...ofToken], 'confirmed'),
    readLifetime(node),
    readLeastBalance(node),
    history.requireCompared(),
    signerOf(spender),
  ])
  const [own, recipient = null, source = own, destination] = accounts
  const theirs = holdingIn(destination)
  const faults = recipientFaults(solana, to, recipient)
  if (holdingIn(source)?.isFrozen)
    faults.push(block('token_frozen', `The issuer of ${asset.symbol} has frozen this wallet's account.`))
  if (theirs && (theirs.isFrozen || theirs.owner !== to))
    faults.push(
      block('invalid_recipient', `The ${asset.symbol} account of ${to} is frozen, or has another owner.`),
    )
  return {
    slot,
    lifetime,
    least,
    recipient,
    faults,
    lamports: own?.lamports ?? 0n,
    units: unitsIn(source, asset),
    hasTokenAccount: theirs !== undefined,
  }
}

/** For a signature after the decision, since when the recipient's account may have changed: what stops it now. */
export function unansweredFaults(
  { faults }: Snapshot,
  { proposal, acknowledged = [] }: ProposalRecord,
): Violation[] {
  const answered = [...acknowledged, ...(proposal.approval?.violations ?? []).map(({ rule }) => rule)]
  return faults.filter((fault) => decisionOf([fault]) === 'block' || !answered.includes(fault.rule))
}

/** What each plan will take, for the later ones among several that are decided as one. */
export const planned = new WeakMap<Plan, Transfer>()

/** What is left of an asset, and of SOL, once everything else that is under way has gone. */
export function freeIn(
  { holds, history }: Spender,
  snapshot: Snapshot,
  asset: Asset,
  earlier: readonly Plan[] = [],
): { units: bigint; lamports: bigint } {
  const unseen = [...holds.values()].filter(
    ({ signature = '' }) => (history.slotOf(signature) ?? Number.POSITIVE_INFINITY) > snapshot.slot,
  )
  let { units, lamports } = snapshot
  for (const transfer of [
    ...unseen.map((hold) => hold.transfer),
    ...earlier.flatMap((plan) => planned.get(plan) ?? []),
  ]) {
    lamports -= feeOf(transfer) + (transfer.asset.address ? 0n : BigInt(transfer.units))
    if (transfer.asset.address === asset.address) units -= BigInt(transfer.units)
  }
  return { units: larger(0n, asset.address ? units : lamports), lamports: larger(0n, lamports) }
}

/** Why the wallet cannot afford a transfer, if it cannot. */
export function shortfalls(
  spender: Spender,
  snapshot: Snapshot,
  transfer: Transfer,
  earlier: readonly Plan[] = [],
): Violation[] {
  const { chain, address } = spender.solana
  const { asset, to } = transfer
  const said = (units: bigint, of = chain.coin): string => `${moneyOf(of, units).amount} ${of.symbol}`
  const lacks = (rule: string, needs: string, has: string) => [
    block(
      rule,
      `This needs ${needs} on ${chain.name}, and the wallet has ${has} free. Its address is ${address}.`,
    ),
  ]
  const free = freeIn(spender, snapshot, asset, earlier)
  const [units, fee, { least }] = [BigInt(transfer.units), feeOf(transfer), snapshot]
  if (units === 0n)
    return [block('insufficient_funds', `There is no ${asset.symbol} to send on ${chain.name}.`)]
  if (units > free.units) return lacks('insufficient_funds', said(units, asset), said(free.units, asset))
  if (transfer.sponsor) return []

  const left = free.lamports - fee - (asset.address ? 0n : units)
  // The runtime takes the fee first, and refuses if that alone leaves the address short of its rent.
  if (left < 0n || free.lamports - fee < least)
    return lacks(
      'insufficient_gas',
      `a fee of up to ${said(fee)}, and ${said(least)} left as rent,`,
      said(free.lamports),
    )
  if (left > 0n && left < least)
    return [
      block('rent', `This would leave ${said(left)}, and an address must keep ${said(least)} or nothing.`),
    ]
  if (!asset.address && (snapshot.recipient?.lamports ?? 0n) + units < least)
    return [
      block('dust', `${to} holds no SOL yet, and Solana opens no address with less than ${said(least)}.`),
    ]
  return []
}

/** What has just landed is missing from a balance and still held, until the history has been read. */
export async function catchUpIfShort(
  spender: Spender,
  snapshot: Snapshot,
  transfer: Transfer,
): Promise<void> {
  if (spender.holds.size > 0 && shortfalls(spender, snapshot, transfer).length > 0)
    await spender.history.refresh()
}
