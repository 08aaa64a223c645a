// The one list of the wallet's families and actions.

import type { Position } from '../shared/messages/wallet-api.ts'
import type { Chain } from '../shared/money/assets.ts'
import type { Request } from '../shared/money/request.ts'
import { followBridges } from './actions/bridge/arrivals.ts'
import { parseBridge } from './actions/bridge/bridge.ts'
import { parseDeal } from './actions/deal/deal.ts'
import { marketHandlers } from './actions/deal/handlers.ts'
import { parseFeedback, parseRegister } from './actions/deal/identity.ts'
import { delegationHandlers, parseUndelegate } from './actions/delegation/delegation.ts'
import { readPositions } from './actions/lend/aave.ts'
import { parseYield } from './actions/lend/lend.ts'
import { lightningHandlers, parseL402 } from './actions/lightning/handlers.ts'
import { batchHandlers, payBatch } from './actions/payment/batch.ts'
import { parsePayment } from './actions/payment/payment.ts'
import { parseDraw } from './actions/reserve/draw.ts'
import { attachReserve, reserveHandlers } from './actions/reserve/handlers.ts'
import { parseRgb, rgbHandlers } from './actions/rgb/handlers.ts'
import { parseSwap } from './actions/swap/swap.ts'
import { x402Handlers } from './actions/x402/handlers.ts'
import { parsePurchase } from './actions/x402/purchase.ts'
import { followAuthorizations } from './actions/x402/rail.ts'
import { followShallowSales } from './actions/x402/sales.ts'
import { parseSettlement } from './actions/x402/settlement.ts'
import type { Intent } from './core/plan.ts'
import type { Account, Plugins, Wallet } from './core/wallet.ts'
import { openBitcoinAccount } from './families/bitcoin/account.ts'
import { openEvmAccount } from './families/evm/account.ts'
import { contexts } from './families/evm/evm.ts'

/** None of Solana is loaded unless the owner has turned it on. */
async function openSolanaAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  const [family, x402] = await Promise.all([
    import('./families/solana/account.ts'),
    import('./actions/x402/solana.ts'),
  ])
  const account = await family.openSolanaAccount(wallet, chain)
  await x402.followPurchases(account, account.spender)
  return account
}

const FAMILIES: Record<Chain['family'], Plugins['openAccount']> = {
  evm: openEvmAccount,
  bitcoin: openBitcoinAccount,
  lightning: async (wallet, chain) =>
    (await import('./families/lightning/account.ts')).openLightningAccount(wallet, chain),
  solana: openSolanaAccount,
  rgb: async (wallet, chain) => (await import('./families/rgb/account.ts')).openRgbAccount(wallet, chain),
}

/** The rails that actions add to each EVM account. */
const EVM_RAILS = [followAuthorizations, followShallowSales, followBridges]

async function openAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  const account = await FAMILIES[chain.family](wallet, chain)
  const evm = contexts.get(account)
  if (evm) attachReserve(evm)
  if (evm) for (const follow of EVM_RAILS) await follow(evm)
  return account
}

async function parse(wallet: Wallet, request: Request, byOwner: boolean): Promise<Intent> {
  switch (request.type) {
    case 'payment':
      return parsePayment(wallet, request, byOwner)
    case 'swap':
      return parseSwap(wallet, request)
    case 'bridge':
      return parseBridge(wallet, request)
    case 'yield':
      return parseYield(wallet, request)
    case 'deal':
      return parseDeal(wallet, request)
    case 'feedback':
      return parseFeedback(wallet, request)
    case 'register':
      return parseRegister(wallet, request, byOwner)
    case 'undelegate':
      return parseUndelegate(wallet, request, byOwner)
    case 'draw':
      return parseDraw(wallet, request)
    case 'x402':
      return parsePurchase(wallet, request)
    case 'rgb-issue':
    case 'rgb-transfer':
      return parseRgb(wallet, request)
    case 'l402':
      return parseL402(wallet, request)
    case 'x402-settlement':
      return parseSettlement(wallet, request)
  }
}

export const plugins: Plugins = { openAccount, parse, payBatch }

/** What actions serve to the daemon, beside their proposals. */
export const pluginHandlers = (wallet: Wallet) => ({
  ...batchHandlers(wallet),
  ...reserveHandlers(wallet),
  ...delegationHandlers(wallet),
  ...lightningHandlers(wallet),
  ...rgbHandlers(wallet),
  ...marketHandlers(wallet),
  ...x402Handlers(wallet),
})

/** What an account has lent, or could. */
export async function positionsOn(account: Account): Promise<Position[]> {
  const evm = contexts.get(account)
  return evm ? readPositions(evm) : []
}
