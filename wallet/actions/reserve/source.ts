// What a plan can draw from the reserve.
import { formatAmount, fromBaseUnits, larger, smaller, toBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Evm, Source } from '../../families/evm/evm.ts'
import { estimate, stepOf } from '../../families/evm/transactions.ts'
import { drawCall, type Inspection, inspect, proofOfDraw, readHolding, readLimit, refillOf } from './safe.ts'

const TRUSTED_MS = MINUTE

const inspections = new WeakMap<Evm, { safe: string; at: number; inspection: Inspection }>()

/** A sound Safe is not inspected again for a minute, so that a payment takes no further round trip. */
async function inspectionOf(evm: Evm, safe: string): Promise<Inspection> {
  const { clock } = evm.wallet
  const last = inspections.get(evm)
  if (last?.safe === safe && clock.elapsed() - last.at < TRUSTED_MS) return last.inspection
  const inspection = await inspect(evm, safe)
  if (!inspection.problem) inspections.set(evm, { safe, at: clock.elapsed(), inspection })
  return inspection
}

const refusing = (why: string): Source => ({
  gas: 0n,
  refusal: () => why,
  step: () => {
    throw new Error(why)
  },
})

export async function readSource(evm: Evm, safe: string, asset: Required<Asset>): Promise<Source> {
  const { address: token, symbol } = asset
  const { modules, problem } = await inspectionOf(evm, safe)
  if (problem) return refusing(problem)
  const [holding, offers] = await Promise.all([
    readHolding(evm, safe, token),
    Promise.all(
      modules.map(async (module) => {
        const trial = estimate(evm, drawCall(evm, safe, module, token, 1n))
        const [limit, estimated] = await Promise.all([readLimit(evm, safe, module, token), trial])
        return { ...limit, ...estimated }
      }),
    ),
  ])
  const [offer] = offers.filter(({ amount }) => amount > 0n).sort((a, b) => Number(b.left - a.left))
  if (!offer)
    return refusing(`The Safe gives this wallet no spending limit for ${symbol}, or has withdrawn it.`)
  const { module, gas } = offer
  const refillsAt = refillOf(offer)

  return {
    gas,
    refusal(amount, held) {
      const free = (units: bigint): bigint => larger(0n, fromBaseUnits(units, asset) - held)
      const [left, holds] = [free(offer.left), free(holding)]
      if (amount <= smaller(left, holds))
        return (
          offer.refusal && `The Safe refuses a draw, so its limit may be withdrawn. ${offer.refusal.message}`
        )
      if (amount <= left) return `The Safe holds only ${formatAmount(holds)} ${symbol}.`
      const refill =
        refillsAt === undefined ? 'does not refill' : `refills at ${new Date(refillsAt).toISOString()}`
      return `Only ${formatAmount(left)} ${symbol} is left of the Safe's spending limit, which ${refill}.`
    },
    step: (amount) => ({
      ...stepOf(drawCall(evm, safe, module, token, toBaseUnits(amount, asset)), gas),
      proof: proofOfDraw(safe, module),
      draws: true,
    }),
  }
}
