import { dispatcher, type Handlers } from '../../shared/messages/api.ts'
import { speaksForOwner } from '../../shared/messages/devices.ts'
import type { Handler } from '../../shared/messages/link.ts'
import { OwnerAction } from '../../shared/messages/owner-action.ts'
import { createOwnerCheck } from '../../shared/messages/owner-proof.ts'
import type { Unlocked, Unlocking } from '../../shared/messages/secret-api.ts'
import { type WalletApi, type WalletState, walletApi } from '../../shared/messages/wallet-api.ts'
import { ask } from '../../shared/money/proposal.ts'
import { parse } from '../../shared/schema.ts'
import { locked } from '../../shared/store/vault-file.ts'
import { MINUTE, within } from '../../shared/time.ts'
import { BY_INVOICE } from '../../shared/wording/address.ts'
import { startAccounts } from '../core/accounts.ts'
import { readProposal } from '../core/batches.ts'
import { propose } from '../core/money-path.ts'
import { proposalByKey } from '../core/repeats.ts'
import { simulate, simulateLimits } from '../core/simulate.ts'
import { accountOn } from '../core/wallet.ts'
import { actAsOwner } from '../owner/actions.ts'
import { deny, expireAsks, listApprovals, withdrawOwn } from '../owner/approvals.ts'
import { endTasks } from '../owner/authority.ts'
import type { OwnedWallet } from '../owner/owned-wallet.ts'
import { policyStatus } from '../owner/policy-status.ts'
import { simulateReplacement } from '../owner/replace.ts'
import { readSuspended } from '../owner/suspended.ts'
import { pluginHandlers, positionsOn } from '../plugins.ts'
import { ON_REQUEST } from '../store/freeze.ts'
import { accountsOn, readBalances } from './balances.ts'
import { servePhones } from './phones.ts'
import { recordHandlers, recordsApi } from './records.ts'
import type { Surroundings } from './surroundings.ts'

const WHILE_LOCKING = ['lock', 'devices', 'proposal', ...Object.keys(recordsApi)]
/** How long an unlock for the owner alone outlasts the owner's latest signature, if the client never locks it. */
const OWNER_ONLY_MS = 10 * MINUTE
/** A lock waits for these calls, which may sign, for up to `DRAIN_MS`. */
const DRAINED = ['propose', 'proposeBatch', 'owner', 'x402/authorize', 'x402/l402', 'x402/collect']
const DRAIN_MS = 2000

/** The address of the EVM chains, or without one of those the first chain's. */
export function mainAddressOf({ accounts }: OwnedWallet): string | undefined {
  const all = [...accounts.values()]
  return (all.find(({ chain }) => chain.family === 'evm') ?? all[0])?.address
}

async function stateOf(wallet: OwnedWallet, ownerOnly: boolean, locksAt?: number): Promise<WalletState> {
  const suspended = await readSuspended(wallet.store, wallet.keys.owner)
  const frozenReason = wallet.freeze.reason()
  const phones = wallet.phones.list()
  return {
    initialized: true,
    hasWallet: wallet.keys.signer !== undefined,
    sandbox: wallet.keys.sandbox,
    testnet: wallet.keys.testnet,
    locked: ownerOnly,
    locksAt: ownerOnly ? undefined : locksAt,
    frozen: frozenReason !== undefined,
    frozenReason,
    policyVersion: wallet.policies.latest()?.version,
    journalLength: wallet.journal.length(),
    proposals: wallet.proposals.counts(),
    chains: [...wallet.accounts.values()].map(({ chain, problem }) => {
      const [gap] = wallet.tracker.followersOn(chain.chainId).flatMap(({ rail }) => rail.gap?.() ?? [])
      return {
        name: chain.name,
        connected: problem() === undefined,
        problem: problem(),
        gap: gap && { from: gap.from, to: gap.to },
      }
    }),
    suspended,
    phones: phones.length > 0 ? phones : undefined,
  }
}

function handlersOf(
  wallet: OwnedWallet,
  watching: boolean,
  onOwnerSigned: () => void,
): Omit<Handlers<WalletApi>, 'state' | 'lock' | `phone/${string}`> {
  const { store, proposals, devices } = wallet
  const owner = createOwnerCheck((key) => speaksForOwner(devices.owners(), key), wallet.clock.elapsed)
  const woken = new Set<string>()

  /** Nothing is reported before it is on disk. */
  async function committed<T>(result: T): Promise<T> {
    await store.commit()
    return result
  }

  return {
    ...pluginHandlers(wallet),
    ...wallet.billing.handlers,
    ...recordHandlers(async () => ({ store, truncated: false })),
    freeze() {
      wallet.freeze.set(ON_REQUEST)
      return committed({})
    },
    addresses: ({ chain }) => ({
      addresses: accountsOn(wallet, chain).map(({ chain, address }) => ({
        chain: chain.name,
        address,
        note: address ? undefined : BY_INVOICE,
      })),
    }),
    balances: ({ chain, symbol }) => readBalances(wallet, chain, symbol),
    policyStatus: ({ agent }) => policyStatus(wallet, agent),
    propose({ missed, ...submission }) {
      if (!watching) throw locked()
      return propose(wallet, submission, missed ? [ask('missed_schedule', missed)] : [])
    },
    simulate: (submission) => simulate(wallet, submission),
    simulateLimits: (params) => simulateLimits(wallet, params),
    simulateReplacement: ({ id, how }) => simulateReplacement(wallet, id, how),
    proposal: async ({ id }) => committed(await readProposal(wallet, id)),
    proposalByKey: async ({ agent, idempotencyKey }) =>
      committed({ proposal: await proposalByKey(wallet, agent, idempotencyKey) }),
    withdraw: async ({ id, agent }) => committed(await withdrawOwn(wallet, id, agent)),
    openProposals() {
      const open = [...proposals.open.values()].flatMap(({ proposal, work }) => (work ? [proposal] : []))
      // An unlock for the owner alone follows no chain until the owner waits for something, as a sweep does.
      for (const { action } of open) {
        if (watching || woken.has(action.chain)) continue
        woken.add(action.chain)
        const { chainId } = accountOn(wallet, action.chain).chain
        for (const { wake } of wallet.tracker.followersOn(chainId)) wake(0)
      }
      return { proposals: open }
    },
    approvals: async () => ({ approvals: await listApprovals(wallet) }),
    deny: ({ id }) => deny(wallet, id),
    devices: devices.owners,
    challenge: () => ({ challenge: owner.challenge() }),
    async owner(signed) {
      const action = parse(OwnerAction, owner.verify(signed))
      onOwnerSigned()
      return committed(await actAsOwner(wallet, action, signed.key, watching))
    },
  }
}

/** Starts the wallet's work, and returns what serves the daemon and what the owner is shown. */
export async function serveUnlocked(
  wallet: OwnedWallet,
  unlocking: Omit<Unlocking, 'vaultKey'>,
  { ending, exit }: Surroundings,
): Promise<{ handle: Handler; unlocked: Unlocked }> {
  const { clock, journal, store } = wallet
  const watching = !unlocking.ownerOnly
  const lifeMs = watching ? (unlocking.seconds ?? Number.POSITIVE_INFINITY) * 1000 : OWNER_ONLY_MS
  let locksAt = clock.now() + lifeMs
  let endsAt = clock.elapsed() + lifeMs
  const underWay = new Set<unknown>()
  let locking: Promise<void> | undefined

  function lock(): Promise<void> {
    if (!locking) ending()
    locking ??= within(DRAIN_MS, Promise.allSettled(underWay)).then(async () => {
      if (watching) journal.append({ type: 'wallet.locked', summary: 'The wallet is locked.' })
      await store.commit()
      // After the answer to the request that asked for it.
      setTimeout(exit, 0)
    })
    return locking
  }

  // The machine's clock covers a suspend, and the steady one a clock that is set back.
  function lockIfDue(): void {
    if (clock.now() >= locksAt || clock.elapsed() >= endsAt) lock()
  }

  function prolongOwnerOnly(): void {
    if (watching) return
    locksAt = clock.now() + lifeMs
    endsAt = clock.elapsed() + lifeMs
  }

  /** For a phone's answer. One that comes too late stays with its relay, so it never resolves. */
  function unlessLocking(work: () => Promise<void>): Promise<void> {
    lockIfDue()
    if (locking) return new Promise(() => {})
    const done = work()
    underWay.add(done)
    return done.finally(() => underWay.delete(done))
  }

  if (!wallet.policies.latest()) wallet.freeze.set('The journal is empty: its store was removed.')
  if (watching) {
    journal.append({ type: 'wallet.unlocked', summary: 'The owner unlocked the wallet.' })
    const accounts = [...wallet.accounts.values()]
    // Reading the positions once teaches their tokens, so that later balances take one round trip.
    for (const account of accounts) positionsOn(account).catch(() => {})
    await startAccounts(wallet, accounts)
  }
  setInterval(() => {
    lockIfDue()
    expireAsks(wallet)
    wallet.inTurn(async () => endTasks(wallet))
  }, 1000)

  const state = (): Promise<WalletState> =>
    stateOf(wallet, !watching, Number.isFinite(locksAt) ? locksAt : undefined)
  const dispatch = dispatcher(walletApi, {
    ...handlersOf(wallet, watching, prolongOwnerOnly),
    ...servePhones(wallet, watching, { unlessLocking, isLocking: () => locking !== undefined }),
    state,
    lock: () => lock().then(() => ({ ending: true })),
  })
  const unlocked = {
    ...(await state()),
    sealedAt: wallet.policies.latest()?.sealedAt,
    address: mainAddressOf(wallet),
    devices: wallet.devices.owners().devices,
  }
  await store.commit()

  return {
    unlocked,
    async handle(method, params) {
      lockIfDue()
      if (locking && method === 'state') return { ...(await state()), locked: true }
      if (locking && !WHILE_LOCKING.includes(method)) throw locked()
      if (!watching && (method.startsWith('x402/') || ['proposeBatch', 'invoices/create'].includes(method)))
        throw locked()
      const answer = dispatch(method, params)
      if (!DRAINED.includes(method)) return answer
      underWay.add(answer)
      return Promise.resolve(answer).finally(() => underWay.delete(answer))
    },
  }
}
