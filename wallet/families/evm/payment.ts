import { formatAmount, fromBaseUnits, roundDown, toBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { block } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import type { Evm } from './evm.ts'
import { readSnapshot, spendable } from './funds.ts'
import { readLosses } from './losses.ts'
import { readCode } from './rpc/reads.ts'
import { transferCall } from './tokens.ts'
import { estimate, planSteps, stepOf } from './transactions.ts'

export async function planPayment(evm: Evm, asset: Asset, wanted: bigint | 'all', to: string): Promise<Plan> {
  const probe = transferCall(asset, to, wanted === 'all' ? 1n : toBaseUnits(wanted, asset))
  const [snapshot, { gas, refusal }, code, losses] = await Promise.all([
    readSnapshot(evm, asset),
    estimate(evm, probe),
    readCode(evm.node(), to),
    readLosses(evm, asset, to),
  ])
  const fee = fromBaseUnits(gas * snapshot.rates.maxFeePerGas, evm.chain.coin)
  const amount = wanted === 'all' ? roundDown(spendable(evm, snapshot, asset, fee), asset) : wanted
  const empty =
    amount === 0n
      ? [block('insufficient_funds', `There is no ${asset.symbol} to send on ${evm.chain.name}.`)]
      : []

  return planSteps(evm, {
    action: {
      type: 'payment',
      sink: 'evm-transfer',
      summary: '',
      chain: evm.chain.name,
      symbol: asset.symbol,
      amount: formatAmount(amount),
      spends: true,
      to,
      // EIP-7702 leaves this marker as the code of an ordinary account.
      toIsContract: code !== '0x' && !code.startsWith('0xef0100'),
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
    objections: [...losses, ...empty],
    refusal,
  })
}
