import { isKeyless, tokenAccountOf } from '../../../shared/families/solana/programs.ts'
import { feeOf, type Transfer } from '../../../shared/families/solana/transfer.ts'
import { larger, toBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Plan } from '../../core/plan.ts'
import type { Spender } from './attempts.ts'
import { signAttempt } from './attempts.ts'
import { catchUpIfShort, freeIn, planned, readSnapshot, shortfalls } from './funds.ts'
import { RAIL } from './rail.ts'
import { readUnitPrice } from './rpc.ts'
import { moneyOf } from './solana.ts'

export async function planPayment(
  spender: Spender,
  asset: Asset,
  wanted: bigint | 'all',
  to: string,
): Promise<Plan> {
  const { solana, history } = spender
  const { chain } = solana
  const writable = [solana.accountFor(asset), asset.address ? tokenAccountOf(to, asset.address) : to]
  const [snapshot, unitPrice] = await Promise.all([
    readSnapshot(spender, asset, to),
    readUnitPrice(solana.nodes.any, writable),
  ])
  const opensAccount = asset.address !== undefined && !snapshot.hasTokenAccount
  const transfer: Transfer = { asset, to, units: '0', opensAccount, unitPrice }
  const fee = feeOf(transfer)
  if (wanted === 'all') {
    await history.refresh()
    transfer.units = `${larger(0n, freeIn(spender, snapshot, asset).units - (asset.address ? 0n : fee))}`
  } else {
    transfer.units = `${toBaseUnits(wanted, asset)}`
    await catchUpIfShort(spender, snapshot, transfer)
  }

  const plan: Plan = {
    action: {
      type: 'payment',
      sink: 'sol-transfer',
      summary: '',
      chain: chain.name,
      ...moneyOf(asset, BigInt(transfer.units)),
      spends: true,
      to,
      toIsContract: isKeyless(to),
      fee: moneyOf(chain.coin, fee),
      ...(opensAccount && {
        details: { rent: `The fee includes the rent of a new ${asset.symbol} account for the recipient.` },
      }),
    },
    objections: (earlier) => [...snapshot.faults, ...shortfalls(spender, snapshot, transfer, earlier)],
    sign: async (grant) => ({
      rail: RAIL,
      transfer,
      attempts: [await signAttempt(spender, grant, transfer, snapshot)],
    }),
  }
  planned.set(plan, transfer)
  return plan
}
