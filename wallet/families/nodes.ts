import { DEVELOPMENT_CHAIN_IDS } from '../../shared/config/config.ts'
import { isLoopbackUrl } from '../../shared/config/loopback.ts'
import { messageOf } from '../../shared/errors.ts'
import { type Chain, hasAddress } from '../../shared/money/assets.ts'
import type { ProposalRecord } from '../core/record.ts'
import { chainsOf, type Wallet } from '../core/wallet.ts'

/** A node on this machine has no rate limit, so it is asked more often. It may well be on mainnet. */
export const isNearby = ({ rpc }: Chain): boolean => rpc.every(isLoopbackUrl)

/** A development chain, whose blocks and time move only on demand. */
export const isTestChain = ({ keys }: Wallet, { test, chainId }: Chain): boolean =>
  keys.sandbox || test === true || DEVELOPMENT_CHAIN_IDS.includes(chainId)

/** Whether any of its chains tells the time of its blocks. Lightning and RGB do not. */
export const hasBlockTimes = (wallet: Wallet): boolean => chainsOf(wallet).some(hasAddress)

/** The time of an outcome that no block dates. A clock that is set back must not make it old at once. */
export const timeWithoutBlocks = ({ clock }: Wallet): number => clock.latest()

/** Says on a proposal why the owner's node gave no outcome for it. It returns no sightings. */
export function noteUnknown(record: ProposalRecord, error: unknown): [] {
  const note = `Its outcome is not known yet, so its amount stays reserved. ${messageOf(error)}`
  if (record.proposal.status === 'submitted') record.proposal = { ...record.proposal, note }
  return []
}
