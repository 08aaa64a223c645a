import type { Request } from '../shared/money/request.ts'
import { parseBridge } from './actions/bridge/bridge.ts'
import { parseDeal } from './actions/deal/deal.ts'
import { parseFeedback, parseRegister } from './actions/deal/identity.ts'
import { parseYield } from './actions/lend/lend.ts'
import { parsePayment } from './actions/payment/payment.ts'
import { parseSwap } from './actions/swap/swap.ts'
import { parsePurchase } from './actions/x402/purchase.ts'
import { parseSettlement } from './actions/x402/settlement.ts'
import type { Intent } from './core/plan.ts'
import type { Wallet } from './core/wallet.ts'

/** Hands a request to the planner of its kind. */
export function parseRequest(wallet: Wallet, request: Request, byOwner: boolean): Intent {
  switch (request.type) {
    case 'payment':
      return parsePayment(wallet, request, byOwner)
    case 'swap':
      return parseSwap(wallet, request)
    case 'bridge':
      return parseBridge(wallet, request)
    case 'deal':
      return parseDeal(wallet, request)
    case 'feedback':
      return parseFeedback(wallet, request)
    case 'register':
      return parseRegister(wallet, request, byOwner)
    case 'x402':
      return parsePurchase(wallet, request)
    case 'x402-settlement':
      return parseSettlement(wallet, request)
    case 'yield':
      return parseYield(wallet, request)
  }
}
