import { refuseRealChains } from '../../shared/config/network.ts'
import type { Draft } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import type { Result } from '../../shared/messages/api.ts'
import type { OwnerAction } from '../../shared/messages/owner-action.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { configureAccounts, onEach, refuseOutsideNodes, refuseStranding } from '../core/accounts.ts'
import { spendAsOwner } from '../core/money-path.ts'
import { railOf, type Wallet } from '../core/wallet.ts'
import { approve, changeStrategy, revokeAgent } from './approvals.ts'

/** `watching` says whether the accounts follow their chains, which they do only for a full unlock. */
export async function seal(
  wallet: Wallet,
  draft: Draft,
  base: string | null,
  watching: boolean,
): Promise<number> {
  const changed = await wallet.inTurn(async () => {
    refuseOutsideNodes(wallet.secrets.sandbox, draft)
    if (wallet.secrets.testnet) refuseRealChains(draft.settings.chains)
    refuseStranding(wallet, draft)
    wallet.policies.seal(draft, base)
    wallet.policies.publish()
    return configureAccounts(wallet, draft.settings.chains)
  })
  if (wallet.secrets.imported) await onEach(changed, (account) => account.adoptHistory())
  if (watching) await onEach(changed, (account) => account.start())
  return wallet.policies.current().sealed.version
}

async function replace(wallet: Wallet, id: string, how: 'speed-up' | 'cancel'): Promise<Proposal> {
  const record = await wallet.book.find(id)
  const { status } = record.proposal
  const rail = status === 'submitted' ? railOf(wallet, record) : undefined
  if (!rail?.replace) {
    const why = rail ? 'is no transaction of ours' : `is ${status}`
    throw new PurserError(
      'not_replaceable',
      `${id} ${why}, so it cannot be replaced.`,
      'See `purser ledger`.',
    )
  }
  await rail.replace(record, how)
  return record.proposal
}

function unfreeze(wallet: Wallet, shown: string): void {
  const reason = wallet.freeze.reason()
  if (reason !== undefined && digestOf(reason) !== shown) {
    throw new PurserError(
      'not_as_shown',
      `There is more to the freeze than was shown. ${reason}`,
      'Look into it, then try again.',
    )
  }
  wallet.freeze.lift()
}

/** Carries out an action whose signature the caller has checked. */
export async function actAsOwner(
  wallet: Wallet,
  action: OwnerAction,
  signer: string,
  watching: boolean,
): Promise<Result<WalletApi, 'owner'>> {
  switch (action.type) {
    case 'approve':
      return { proposal: await approve(wallet, action.id, action.shown) }
    case 'spend':
      return { proposal: await spendAsOwner(wallet, action.request, action.maxFee) }
    case 'speed-up':
    case 'cancel':
      return { proposal: await replace(wallet, action.id, action.type) }
    case 'seal':
      return { version: await seal(wallet, action.draft, action.base, watching) }
    case 'pair-device':
      wallet.devices.pair(action.device, signer)
      return {}
    case 'revoke-device':
      wallet.devices.revoke(action.id)
      return {}
    case 'add-agent':
      wallet.agents.add(action.name, action.tokenDigest)
      return {}
    case 'revoke-agent':
      await revokeAgent(wallet, action.name)
      return {}
    case 'activate-strategy':
      await changeStrategy(wallet, action.strategy.name, () => wallet.strategies.activate(action.strategy))
      return {}
    case 'deactivate-strategy':
      await changeStrategy(wallet, action.name, () => wallet.strategies.deactivate(action.name))
      return {}
    case 'unfreeze':
      unfreeze(wallet, action.shown)
      return {}
  }
}
