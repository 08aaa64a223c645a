import type WDK from '@tetherto/wdk'
import WalletManagerEvm, { WalletAccountEvm } from '@tetherto/wdk-wallet-evm'
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { parseEvmAddress } from '../../../shared/families/evm/address.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { readPositions } from '../../actions/lend/aave.ts'
import { followAuthorizations } from '../../actions/x402/rail.ts'
import type { Account } from '../../core/plan.ts'
import { refreshPrices, refreshPricesIfDue } from '../../core/prices.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { accountOn, type Wallet } from '../../core/wallet.ts'
import { contexts, type Evm } from './evm.ts'
import { openNonces } from './nonces.ts'
import { planPayment } from './payment.ts'
import { createFollower } from './rail.ts'
import { watchIncoming } from './receipts.ts'
import { createNode } from './rpc/node.ts'
import { readNonce } from './rpc/reads.ts'
import { readBalance } from './tokens.ts'

const signers = new WeakMap<WDK, Promise<WalletAccountEvm>>()

/** One key, m/44'/60'/0'/0/0, serves every EVM chain. */
function signerOf(wdk: WDK): Promise<WalletAccountEvm> {
  const signer =
    signers.get(wdk) ??
    wdk
      .registerWallet('evm', WalletManagerEvm, {})
      .getAccount('evm', 0)
      .then((account) =>
        account instanceof WalletAccountEvm ? account : Promise.reject(new Error('Not an EVM account')),
      )
  signers.set(wdk, signer)
  return signer
}

/** For the planners of actions that only EVM chains have. */
export function evmOn(wallet: Wallet, chainName: string): Evm {
  const account = accountOn(wallet, chainName)
  const evm = contexts.get(account)
  if (evm) return evm
  throw new PurserError(
    'unsupported_chain',
    `${account.chain.name} is not an EVM chain.`,
    'Use another chain.',
  )
}

export async function openEvmAccount(wallet: Wallet, wdk: WDK, chain: Chain): Promise<Account> {
  const [signer, nonces] = await Promise.all([signerOf(wdk), openNonces(wallet, chain)])
  const address = await signer.getAddress()
  if (!wallet.ownAddresses.includes(address)) wallet.ownAddresses.unshift(address)

  let node = createNode(chain)
  const evm: Evm = {
    wallet,
    chain,
    address,
    signer,
    nonces,
    node: () => node,
    authorizations: () => authorizations,
  }
  const authorizations = await followAuthorizations(evm)
  const incoming = watchIncoming(evm)
  const follower = createFollower(evm, (safeBlock) => {
    incoming.reach(safeBlock)
    refreshPricesIfDue(evm)
  })

  // Authorizations take no nonce, so the journal notes by itself that the chain has had one.
  const authorizedKey = `authorized/${chain.chainId}`
  let hasAuthorized = await wallet.store.get(authorizedKey, v.boolean())
  function trackAuthorization(record: ProposalRecord): void {
    if (!hasAuthorized) wallet.store.put(authorizedKey, true)
    hasAuthorized = true
    authorizations.track(record)
  }
  let audited = false

  const account: Account = {
    get chain() {
      return evm.chain
    },
    set chain(next) {
      if (next.rpc.join() !== evm.chain.rpc.join()) node = createNode(next)
      evm.chain = next
    },
    address: async () => address,
    balances: (assets) =>
      Promise.all(
        assets.map(async (asset) => ({
          chain: evm.chain.name,
          symbol: asset.symbol,
          balance: formatAmount(fromBaseUnits(await readBalance(evm, asset), asset)),
        })),
      ),
    parseRecipient: parseEvmAddress,
    planPayment: (asset, amount, to) => planPayment(evm, asset, amount, to),
    rails: { evm: follower, x402: { ...authorizations, track: trackAuthorization } },
    async start() {
      follower.wake(0)
      const compared = authorizations.look()
      // Reading the positions once teaches their tokens, so that later balances take one round trip.
      readPositions(evm).catch(() => {})
      await Promise.all([
        readNonce(node, address, 'pending').then(nonces.compare),
        follower.audit().then(() => {
          audited = true
        }),
        refreshPrices(evm),
      ])
      await compared
    },
    async adoptHistory() {
      await authorizations.adoptHistory()
      if (!nonces.known()) nonces.adopt(await readNonce(node, address, 'pending'))
    },
    // A chain that the wallet has never spent on holds up no other.
    isUncompared: () =>
      (nonces.next() > 0 && !(nonces.compared() && audited)) ||
      (hasAuthorized === true && authorizations.problem() !== undefined),
    problem: () => node.problem(),
    close() {
      follower.stop()
      incoming.stop()
      authorizations.stop()
    },
  }
  contexts.set(account, evm)
  return account
}
