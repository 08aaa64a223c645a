import { PurserError } from '../../shared/errors.ts'
import type { Result } from '../../shared/messages/api.ts'
import type { OwnerAction } from '../../shared/messages/owner-action.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import { block } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { compareAccounts } from '../core/accounts.ts'
import { spendAsOwner } from '../core/money-path.ts'
import { refuseUntilCompared } from '../core/rollback-checks.ts'
import { accountOn } from '../core/wallet.ts'
import { approve, deny, noteOwnersPayment, withdraw } from './approvals.ts'
import { addAgent } from './authority.ts'
import type { OwnedWallet } from './owned-wallet.ts'
import { replace } from './replace.ts'
import { seal } from './seal.ts'
import { undoDenial } from './undo-denial.ts'

function revokeAgent(wallet: OwnedWallet, name: string): Promise<void> {
  return wallet.inTurn(async () => {
    wallet.agents.revoke(name)
    withdraw(wallet, block('revoked', 'The owner revoked the agent.'), ({ agent }) => agent === name)
  })
}

/** What the strategy's earlier text asked for no longer stands. A deal still waits: the peer has agreed to it. */
function changeStrategy(wallet: OwnedWallet, name: string, change: () => void): Promise<void> {
  return wallet.inTurn(async () => {
    change()
    const why = block('strategy_changed', 'The owner changed or deactivated the strategy.')
    withdraw(wallet, why, ({ strategy, action }) => strategy === name && !action.trade)
  })
}

function unfreeze(wallet: OwnedWallet, shown: string): void {
  const reason = wallet.freeze.reason()
  if (reason !== undefined && digestOf(reason) !== shown) {
    const message = `There is more to the freeze than was shown. ${reason}`
    throw new PurserError('not_as_shown', message, 'Look into it, then try again.')
  }
  wallet.freeze.lift()
}

/** Only what the owner was shown is accepted, so a gap that has grown since needs a new look. */
async function acceptGap(wallet: OwnedWallet, chainName: string, upTo: number): Promise<void> {
  const { chainId, name } = accountOn(wallet, chainName).chain
  const gaps = wallet.tracker.followersOn(chainId).flatMap(({ rail }) => rail.gap?.() ?? [])
  if (gaps.length === 0)
    throw new PurserError('no_gap', `No blocks of ${name} are unread.`, 'See `purser doctor`.')
  if (gaps.some(({ to }) => to > upTo))
    throw new PurserError('not_as_shown', `More blocks of ${name} are unread than were shown.`, 'Look again.')
  for (const gap of gaps) gap.accept()
}

/** What only takes something back, and so is safe from a device that may have been revoked. */
const HARMLESS: OwnerAction['type'][] = [
  'keep-open',
  'deny',
  'revoke-device',
  'revoke-agent',
  'deactivate-strategy',
]

/** Carries out an action whose signature the caller has checked. */
export async function actAsOwner(
  wallet: OwnedWallet,
  action: OwnerAction,
  signer: string,
  watching: boolean,
): Promise<Result<WalletApi, 'owner'>> {
  const { devices, phones, agents, strategies } = wallet
  const signatory = devices.signatoryOf(signer)
  // An older journal would lack that a device was revoked, or that a card was answered.
  if (signer !== wallet.keys.owner || action.type === 'approve') await compareAccounts(wallet)
  signatory.check()
  if (signer !== wallet.keys.owner && !HARMLESS.includes(action.type)) refuseUntilCompared(wallet)
  switch (action.type) {
    case 'keep-open':
      return {}
    case 'approve':
      return { proposal: await approve(wallet, action, signatory) }
    case 'deny':
      return { proposal: await deny(wallet, action.id, action.words) }
    case 'undo-denial':
      return { proposal: await undoDenial(wallet, action.id) }
    case 'spend':
    case 'spend-batch': {
      const proposal = await (action.type === 'spend'
        ? spendAsOwner(wallet, action.request, action, signatory)
        : wallet.plugins.payBatch(wallet, action, signatory))
      await noteOwnersPayment(wallet, proposal)
      return { proposal }
    }
    case 'speed-up':
    case 'cancel':
      return { proposal: await replace(wallet, action.id, action.type, action, signatory) }
    case 'seal':
      return { version: await seal(wallet, action, watching) }
    case 'pair-device':
      devices.pair(action.device, signer)
      return {}
    case 'revoke-device':
      devices.revoke(action.id)
      return {}
    case 'add-phone':
    case 'limit-phone':
      return { phone: phones.act(action) }
    case 'add-agent':
      await wallet.inTurn(async () => addAgent(wallet, action.name, action.tokenDigest, action))
      return {}
    case 'revoke-agent':
      await revokeAgent(wallet, action.name)
      return {}
    case 'activate-strategy':
      await changeStrategy(wallet, action.strategy.name, () => strategies.activate(action.strategy))
      return {}
    case 'deactivate-strategy':
      await changeStrategy(wallet, action.name, () => strategies.deactivate(action.name))
      return {}
    case 'reinstate':
      if (
        { device: devices, phone: phones, agent: agents, strategy: strategies }[action.kind].reinstate(
          action.id,
          signer,
        )
      )
        return {}
      throw new PurserError('not_found', `No such ${action.kind} is suspended.`, 'See `purser reinstate`.')
    case 'accept-gap':
      await acceptGap(wallet, action.chain, action.upTo)
      return {}
    case 'unfreeze':
      unfreeze(wallet, action.shown)
      return {}
    case 'create-invoice':
    case 'cancel-invoice':
    case 'match-receipt':
    case 'label-receipt':
      return wallet.billing.act(action)
  }
}
