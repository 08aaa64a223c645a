import { isLoopbackUrl } from '../../shared/config/loopback.ts'
import type { Draft } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { within } from '../../shared/time.ts'
import { openBitcoinAccount } from '../families/bitcoin/account.ts'
import { openEvmAccount } from '../families/evm/account.ts'
import type { Account } from './plan.ts'
import { accountOn, type Wallet } from './wallet.ts'

/** How long a dead chain may hold up the others. */
export const CHAIN_PATIENCE_MS = 2800

/** Waits for a job on each account, but not for one whose chain is down. */
export async function onEach(accounts: Account[], job: (account: Account) => Promise<void>): Promise<void> {
  await within(CHAIN_PATIENCE_MS, Promise.allSettled(accounts.map(job)))
}

/** Makes the accounts match the chains, and returns those that are new or have other nodes. */
export async function configureAccounts(wallet: Wallet, chains: Chain[]): Promise<Account[]> {
  const { accounts, wdk } = wallet
  const changed: Account[] = []
  for (const [chainId, account] of accounts) {
    if (chains.some((chain) => chain.chainId === chainId)) continue
    account.close()
    accounts.delete(chainId)
  }
  for (const chain of wdk ? chains : []) {
    const known = accounts.get(chain.chainId)
    const open = () =>
      chain.family === 'bitcoin'
        ? openBitcoinAccount(wallet, chain)
        : wdk && openEvmAccount(wallet, wdk, chain)
    const account = known ?? (await open())
    if (!account) continue
    if (!known || known.chain.rpc.join() !== chain.rpc.join()) changed.push(account)
    account.chain = chain
    accounts.set(chain.chainId, account)
  }
  return changed
}

/** A sandbox's signatures would be valid on mainnet, so they must never reach it. */
export function refuseOutsideNodes(sandbox: boolean, { settings }: Draft): void {
  if (sandbox && settings.chains.some(({ network }) => network === 'mainnet')) {
    throw new PurserError(
      'invalid_config',
      "A sandbox's wallet cannot be on Bitcoin's mainnet.",
      'In config.json give "chains.bitcoin" "network": "regtest", or "enabled": false.',
    )
  }
  const outside = sandbox && settings.chains.find(({ rpc }) => !rpc.every(isLoopbackUrl))
  if (!outside) return
  throw new PurserError(
    'invalid_config',
    `A sandbox's wallet uses only nodes on this machine, and ${outside.name} has one elsewhere.`,
    `In config.json give "chains.${outside.name}" a loopback URL, or "enabled": false.`,
  )
}

/** What is signed can be settled only while its chain is there. */
export function refuseStranding(wallet: Wallet, { settings }: Draft): void {
  for (const { proposal, work } of wallet.book.open.values()) {
    if (!work) continue
    const { action } = proposal
    for (const needed of [action.chain, action.receive?.chain ?? action.chain]) {
      const { name, chainId } = accountOn(wallet, needed).chain
      if (settings.chains.some((chain) => chain.name === name && chain.chainId === chainId)) continue
      throw new PurserError(
        'invalid_config',
        `${proposal.id} is not settled, so ${name} must stay for now.`,
        'Wait for it, or cancel it.',
      )
    }
  }
}
