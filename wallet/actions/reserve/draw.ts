// A payment carries its own draw as a first step. An x402 purchase is no transaction, so its draw is a proposal.
import mutexify from 'mutexify/promise.js'
import { PurserError } from '../../../shared/errors.ts'
import { formatAmount } from '../../../shared/money/amount.ts'
import { type Asset, findAsset } from '../../../shared/money/assets.ts'
import { block } from '../../../shared/money/proposal.ts'
import type { DrawRequest } from '../../../shared/reserve/reserve.ts'
import { propose } from '../../core/money-path.ts'
import type { Intent, Plan } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import { drawnKey } from '../../families/evm/drawing.ts'
import { type Evm, evmOn } from '../../families/evm/evm.ts'
import { readSnapshot, type Snapshot } from '../../families/evm/funds.ts'
import { planSteps } from '../../families/evm/transactions.ts'

/** Within the life of the authorization that waits for it. */
const PATIENCE_MS = 30_000
const LOOK_EVERY_MS = 250

/** What signed work takes beyond the balance and the draws that are on their way. */
const lackOf = (snapshot: Snapshot, { symbol }: Asset): bigint =>
  snapshot.held(symbol) - snapshot.balance - snapshot.held(drawnKey(symbol))

async function planDraw(evm: Evm, asset: Asset): Promise<Plan> {
  const { symbol } = asset
  const { name: chain } = evm.chain
  const snapshot = await readSnapshot(evm, asset, { mayDraw: true })
  const { source } = snapshot
  const lack = lackOf(snapshot, asset)
  if (!source || lack <= 0n)
    throw new PurserError(
      'nothing_to_draw',
      `Nothing that was allowed lacks ${symbol} on ${chain}.`,
      'Nothing was drawn.',
    )
  const why = source.refusal(lack, snapshot.held(drawnKey(symbol)))
  if (why) throw new PurserError('insufficient_funds', why, 'Nothing was drawn.')

  const amount = formatAmount(lack)
  const summary = `Draw ${amount} ${symbol} from the reserve on ${chain}`
  const plan = planSteps(evm, {
    action: { type: 'draw', summary, chain, symbol, amount, spends: false },
    snapshot,
    steps: [source.step(lack)],
    asset,
    amount: 0n,
    holds: { [drawnKey(symbol)]: `${lack}` },
    objections: [],
  })
  const isCovered = (): boolean => lackOf(snapshot, asset) < lack
  const covered = [block('nothing_to_draw', 'Another draw has covered it.')]
  return { ...plan, objections: (earlier) => (isCovered() ? covered : plan.objections(earlier)) }
}

export function parseDraw(wallet: Wallet, request: DrawRequest): Intent {
  const evm = evmOn(wallet, request.chain)
  const asset = findAsset(evm.chain, request.symbol)
  return {
    request: { type: 'draw', chain: evm.chain.name, symbol: asset.symbol },
    repeatable: true,
    plan: () => planDraw(evm, asset),
  }
}

const lock = mutexify()

/** Draws what signed work lacks of an asset, and resolves once that is mined and `amount` is there. */
export async function cover(evm: Evm, asset: Asset, amount: bigint, agent: string): Promise<void> {
  const { wallet, chain } = evm
  const { clock } = wallet
  const release = await lock()
  let snapshot: Snapshot
  try {
    snapshot = await readSnapshot(evm, asset)
    if (lackOf(snapshot, asset) > 0n) {
      const request = { type: 'draw', chain: chain.name, symbol: asset.symbol } as const
      const { status, violations } = await propose(wallet, { agent, request })
      const reasons = violations.map(({ message }) => message).join(' ')
      if (status !== 'submitted' && status !== 'confirmed')
        throw new PurserError(
          'not_drawn',
          `The draw from the reserve did not go out. ${reasons}`,
          'Repeat the call once that is settled.',
        )
    }
  } catch (error) {
    if (!(error instanceof PurserError) || error.code !== 'nothing_to_draw') throw error
    snapshot = await readSnapshot(evm, asset)
  } finally {
    release()
  }

  if (snapshot.held(drawnKey(asset.symbol)) === 0n && lackOf(snapshot, asset) <= 0n) return
  const giveUpAt = clock.elapsed() + PATIENCE_MS
  while (snapshot.held(drawnKey(asset.symbol)) > 0n) {
    if (clock.elapsed() > giveUpAt)
      throw new PurserError(
        'draw_pending',
        'The draw from the reserve is not mined yet.',
        'Repeat the call. It draws and pays only once.',
      )
    await new Promise<void>((resolve) => clock.after(LOOK_EVERY_MS, resolve))
    snapshot = await readSnapshot(evm, asset)
  }
  if (snapshot.balance < amount)
    throw new PurserError(
      'not_drawn',
      'The draw from the reserve has failed, so nothing was paid.',
      'See `purser reserve`.',
    )
}
