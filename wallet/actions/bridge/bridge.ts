import { PurserError } from '../../../shared/errors.ts'
import { formatAmount, parsePositiveAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { findAsset } from '../../../shared/money/assets.ts'
import type { BridgeRequest } from '../../../shared/money/defi-request.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import { describeSteps, stepsFor } from '../../families/evm/allowance.ts'
import { evmOn } from '../../families/evm/evm.ts'
import { feeInCoin, readHead } from '../../families/evm/fees.ts'
import { readSnapshot } from '../../families/evm/funds.ts'
import { planSteps } from '../../families/evm/transactions.ts'
import { type End, endOn, RECEIVED_TOPIC, sendUse } from './layerzero.ts'

async function planBridge(from: End, to: End, amount: bigint): Promise<Plan> {
  const { evm, asset } = from
  const target = to.evm.chain
  const [snapshot, use, targetHead] = await Promise.all([
    readSnapshot(evm, asset),
    sendUse(from, to, toBaseUnits(amount, asset)),
    readHead(to.evm),
  ])
  const steps = await stepsFor(evm, use)
  const money = { symbol: asset.symbol, amount: formatAmount(amount) }
  const messagingFee = feeInCoin(evm, use.call.value)

  const plan = planSteps(evm, {
    action: {
      type: 'bridge',
      sink: 'bridge',
      summary: `Bridge ${money.amount} ${money.symbol} from ${evm.chain.name} to this wallet on ${target.name}`,
      chain: evm.chain.name,
      ...money,
      spends: true,
      receive: { chain: target.name, ...money },
      details: {
        messagingFee: `${messagingFee.amount} ${messagingFee.symbol}`,
        steps: describeSteps(steps, 'send'),
      },
    },
    ...steps,
    snapshot,
    asset,
    amount,
    objections: [],
    crossing: {
      chainId: target.chainId,
      contract: to.address,
      topic: RECEIVED_TOPIC,
      asset: to.asset,
      after: Math.max(0, targetHead.number - target.confirmations),
    },
  })
  return evm.lostAmounts.guard(plan)
}

export function parseBridge(wallet: Wallet, request: BridgeRequest): Intent {
  const [source, target] = [evmOn(wallet, request.chain), evmOn(wallet, request.toChain)]
  if (source === target) {
    const message = `A bridge needs two chains, and both are ${source.chain.name}.`
    throw new PurserError('same_chain', message, 'Give another toChain.')
  }
  const { symbol } = findAsset(source.chain, request.symbol)
  const [from, to] = [endOn(source, symbol), endOn(target, symbol)]
  const amount = parsePositiveAmount(request.amount)
  toBaseUnits(amount, from.asset)
  return {
    request: {
      type: 'bridge',
      chain: source.chain.name,
      toChain: target.chain.name,
      symbol,
      amount: formatAmount(amount),
    },
    plan: () => planBridge(from, to, amount),
  }
}
