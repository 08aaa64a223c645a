import { errorBody, PurserError } from '../../shared/errors.ts'
import type { Result } from '../../shared/messages/api.ts'
import type { Balance, Position, WalletApi } from '../../shared/messages/wallet-api.ts'
import { type Asset, assetsOf, canonicalSymbol, findAsset } from '../../shared/money/assets.ts'
import { dollarsAt } from '../../shared/money/dollars.ts'
import { noWallet } from '../../shared/store/vault-file.ts'
import { within } from '../../shared/time.ts'
import { CHAIN_PATIENCE_MS } from '../core/accounts.ts'
import { lastPrice, refreshPrices } from '../core/prices.ts'
import { type Account, accountOn, chainsOf, type Wallet } from '../core/wallet.ts'
import { positionsOn } from '../plugins.ts'

/** The account on one chain, or without a name those on all, in the sealed order. */
export function accountsOn(wallet: Wallet, chain?: string): Account[] {
  if (!wallet.keys.signer) throw noWallet()
  const names = chain === undefined ? chainsOf(wallet).map(({ name }) => name) : [chain]
  return names.map((name) => accountOn(wallet, name))
}

type Balances = Result<WalletApi, 'balances'>

async function inTime<T>({ chain }: Account, reading: Promise<T[]>): Promise<T[]> {
  const read = await within(CHAIN_PATIENCE_MS, reading)
  if (read) return read
  throw new PurserError('chain_unreachable', `No node of ${chain.name} answered in time.`, 'Try again.')
}

function valued<Holding extends Balance>(wallet: Wallet, holdings: Holding[]): Holding[] {
  return holdings.map((each) => ({
    ...each,
    usd: dollarsAt(each.balance, lastPrice(wallet, each.chain, each.symbol)),
  }))
}

/**
 * With a chain named, its failure is an error. Across all chains, each failure is listed beside the rest.
 * Without a symbol, each chain's positions and prices come in the same round trip as its balances.
 */
export async function readBalances(wallet: Wallet, chain?: string, symbol?: string): Promise<Balances> {
  if (chain !== undefined && symbol !== undefined) {
    const account = accountOn(wallet, chain)
    return {
      balances: valued(wallet, await account.balances([findAsset(account.chain, symbol)])),
      errors: [],
    }
  }

  const accounts = accountsOn(wallet, chain)
  const errors = new Map<string, Balances['errors'][number]>()
  async function fromEach<T>(read: (account: Account) => Promise<T[]>): Promise<T[]> {
    const lists = accounts.map((account) => {
      if (chain !== undefined) return read(account)
      return inTime(account, read(account)).catch((error) => {
        const { name } = account.chain
        if (!errors.has(name)) errors.set(name, { chain: name, ...errorBody(error) })
        return []
      })
    })
    return (await Promise.all(lists)).flat()
  }

  const wanted = (asset: Asset): boolean => symbol === undefined || asset.symbol === canonicalSymbol(symbol)
  const [balances, markets] = await Promise.all([
    fromEach((account) => account.balances(assetsOf(account.chain).filter(wanted))),
    symbol === undefined ? fromEach((account) => readMarkets(wallet, account)) : undefined,
  ])
  return {
    balances: valued(wallet, balances),
    positions:
      markets &&
      valued(
        wallet,
        markets.filter(({ balance }) => balance !== '0'),
      ),
    rates: markets?.map(({ balance: _, ...rate }) => rate),
    errors: [...errors.values()],
  }
}

async function readMarkets(wallet: Wallet, account: Account): Promise<Position[]> {
  const [positions] = await Promise.all([positionsOn(account), refreshPrices(wallet, account)])
  return positions
}
