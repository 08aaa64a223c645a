import { isLoopbackUrl } from '../../shared/config/loopback.ts'
import { refuseRealChains } from '../../shared/config/network.ts'
import type { Draft } from '../../shared/config/sealed.ts'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { isVouched, lookalikesOf } from '../../shared/policy/compile.ts'
import { TRUSTED } from '../../shared/policy/document.ts'
import { createLookalikes } from '../../shared/policy/lookalike.ts'
import { LOOKALIKE, lookalikeOf, OWN_NAME } from '../../shared/policy/spend.ts'
import { adoptHistories, configureAccounts, startAccounts } from '../core/accounts.ts'
import { ownAddressesOf, recordedAccountOn } from '../core/wallet.ts'
import { judgeWaitingAgain, withdraw } from './approvals.ts'
import type { OwnedWallet } from './owned-wallet.ts'
import { isRedefined, REDEFINED } from './redefined.ts'

/** A sandbox's signatures would be valid on mainnet, so they must never reach it. */
function refuseOutsideNodes({ settings }: Draft): void {
  if (settings.chains.some(({ network }) => network === 'mainnet')) {
    throw new PurserError(
      'invalid_config',
      "A sandbox's wallet cannot be on Bitcoin's mainnet.",
      'In config.json give "chains.bitcoin" "network": "regtest", or "enabled": false.',
    )
  }
  const outside = settings.chains.find(({ rpc, gasless = [] }) => !rpc.concat(gasless).every(isLoopbackUrl))
  if (!outside) return
  throw new PurserError(
    'invalid_config',
    `A sandbox's wallet uses only nodes on this machine, and ${outside.name} has one elsewhere.`,
    `In config.json give "chains.${outside.name}" a loopback URL, or "enabled": false.`,
  )
}

/** What is signed can be settled only while its chain is there. */
function refuseStranding(wallet: OwnedWallet, { settings }: Draft): void {
  for (const { proposal, work, chainId: ownId } of wallet.proposals.open.values()) {
    if (!work) continue
    const { action } = proposal
    for (const needed of [action.chain, action.receive?.chain ?? action.chain]) {
      const { name, chainId } = recordedAccountOn(
        wallet,
        needed,
        needed === action.chain ? ownId : undefined,
      ).chain
      if (settings.chains.some((chain) => chain.name === name && chain.chainId === chainId)) continue
      const message = `${proposal.id} is not settled, so ${name} must stay for now.`
      throw new PurserError('invalid_config', message, 'Wait for it, or cancel it.')
    }
  }
}

/** Vouching for a near copy of a listed, paid or own address would let agents pay it unasked. */
function refuseLookalikes(wallet: OwnedWallet, { policy }: Draft): void {
  if (!wallet.policies.latest()) return
  const { compiled } = wallet.policies.current()
  const own = createLookalikes(ownAddressesOf(wallet).map((address) => ({ address, name: OWN_NAME })))
  for (const { address } of policy.lists[TRUSTED] ?? []) {
    if (isVouched(compiled, address)) continue
    const others = [...own.find(address), ...wallet.recipients.resembledBy(address)]
    const near = lookalikesOf(compiled, address, others).find(({ kind }) => kind !== 'same-host')
    if (!near) continue
    const hint =
      'Nothing was sealed. Check the address with its owner. If it is right, accept the risk: --accept-risk.'
    throw new PurserError(LOOKALIKE, `The new contact ${lookalikeOf(address, near).message}`, hint)
  }
}

function publish({ policies }: OwnedWallet): void {
  try {
    policies.publish()
  } catch (cause) {
    const message = `The policy is sealed and binds the wallet, but the gate's copy cannot be written: ${messageOf(cause)}`
    throw new PurserError('not_published', message, 'Mend that, then run `purser unlock`.', cause)
  }
}

export interface Sealing {
  draft: Draft
  base: string | null
  acceptsLookalikes?: boolean
}

/** `watching` says whether the accounts follow their chains, which they do only for a full unlock. */
export async function seal(
  wallet: OwnedWallet,
  { draft, base, acceptsLookalikes }: Sealing,
  watching: boolean,
): Promise<number> {
  const { keys, policies } = wallet
  const changed = await wallet.inTurn(async () => {
    if (keys.sandbox) refuseOutsideNodes(draft)
    if (keys.testnet) refuseRealChains(draft.settings.chains)
    refuseStranding(wallet, draft)
    if (!acceptsLookalikes) refuseLookalikes(wallet, draft)
    const before = policies.latest()?.settings.chains ?? []
    policies.seal(draft, base)
    wallet.names.note(before, draft.settings.chains)
    withdraw(wallet, REDEFINED, ({ action }) => isRedefined(action, before, draft.settings.chains))
    judgeWaitingAgain(wallet)
    return configureAccounts(wallet, draft.settings.chains)
  })
  try {
    publish(wallet)
  } finally {
    if (keys.imported) await adoptHistories(wallet, changed)
    if (watching) await startAccounts(wallet, changed)
    await wallet.store.commit()
  }
  return policies.current().sealed.version
}
