import { formatAmount, fromBaseUnits, roundDown, toBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { block } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import { withDraw } from './drawing.ts'
import type { Evm } from './evm.ts'
import { planWithAnyFee } from './fee-choice.ts'
import { readSnapshot, spendable } from './funds.ts'
import { readLosses } from './losses.ts'
import { isContractCode, readCode } from './rpc/reads.ts'
import { transferCall } from './tokens.ts'
import { type Blueprint, estimate, stepOf } from './transactions.ts'

export async function planPayment(evm: Evm, asset: Asset, wanted: bigint | 'all', to: string): Promise<Plan> {
  const probe = transferCall(asset, to, wanted === 'all' ? 1n : toBaseUnits(wanted, asset))
  const [snapshot, { gas, refusal }, code, losses] = await Promise.all([
    readSnapshot(evm, asset, { mayDraw: wanted !== 'all' && to !== evm.chain.reserve && to !== evm.address }),
    estimate(evm, probe),
    readCode(evm.node(), to),
    readLosses(evm, asset, to),
  ])
  const { coin } = evm.chain
  const fee = fromBaseUnits(gas * snapshot.rates.maxFeePerGas + snapshot.l1Fee(probe.data), coin)
  const empty = block('insufficient_funds', `There is no ${asset.symbol} to send on ${evm.chain.name}.`)

  const forAmount = (amount: bigint): Blueprint => ({
    action: {
      type: 'payment',
      sink: 'evm-transfer',
      summary: '',
      chain: evm.chain.name,
      symbol: asset.symbol,
      amount: formatAmount(amount),
      spends: true,
      to,
      toIsContract: isContractCode(code),
      toReserve: to === evm.chain.reserve || undefined,
    },
    snapshot,
    steps: [
      stepOf(
        wanted === 'all' ? transferCall(asset, to, toBaseUnits(amount, asset)) : probe,
        gas,
        asset.address,
      ),
    ],
    asset,
    amount,
    objections: amount === 0n ? [...losses, empty] : losses,
    refusal,
  })
  if (wanted !== 'all') return withDraw(evm, forAmount(wanted), await planWithAnyFee(evm, forAmount(wanted)))
  return planWithAnyFee(evm, {
    ...forAmount(roundDown(spendable(evm, snapshot, asset, fee), asset)),
    forAmount,
  })
}
