import { formatAmount, fromBaseUnits, roundDown, toBaseUnits } from '../../../shared/money/amount.ts'
import { type Asset, KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import { chainsOf } from '../../core/wallet.ts'
import type { Evm } from './evm.ts'
import { readSnapshot, spendable } from './funds.ts'
import { readCode } from './rpc/reads.ts'
import { transferCall } from './tokens.ts'
import { estimate, planSteps, stepOf } from './transactions.ts'

/** Below this lie the zero address, the precompiles and 0x…dEaD. Nobody holds their keys. */
const FIRST_ORDINARY_ADDRESS = 0x10000n

/** Blocks the recipients that are sure to lose what they are sent. */
export function lossRisks(evm: Evm, to: string): Violation[] {
  if (BigInt(to) < FIRST_ORDINARY_ADDRESS) {
    const what = BigInt(to) === 0n ? 'the zero address' : 'a burn or system address'
    return [block('invalid_recipient', `${to} is ${what}, and what is sent there is lost.`)]
  }
  for (const { name, tokens } of [evm.chain, ...chainsOf(evm.wallet), ...KNOWN_CHAINS]) {
    const token = tokens.find(({ address }) => address === to)
    if (token) {
      return [
        block(
          'invalid_recipient',
          `${to} is the ${token.symbol} token's own contract on ${name}, and what is sent there is lost.`,
        ),
      ]
    }
  }
  return []
}

export async function planPayment(evm: Evm, asset: Asset, wanted: bigint | 'all', to: string): Promise<Plan> {
  const probe = transferCall(asset, to, wanted === 'all' ? 1n : toBaseUnits(wanted, asset))
  const [snapshot, { gas, refusal }, code] = await Promise.all([
    readSnapshot(evm, asset),
    estimate(evm, probe),
    readCode(evm.node(), to),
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
    steps: [stepOf(transferCall(asset, to, toBaseUnits(amount, asset)), gas, asset.address)],
    asset,
    amount,
    objections: [...lossRisks(evm, to), ...empty],
    refusal,
  })
}
