// Plans an action as an operation whose fee is paid in a token. It is signed later, when its turn comes.
import { hasCode, PurserError } from '../../../../shared/errors.ts'
import { DELEGATE, feeTokensOf } from '../../../../shared/families/evm/gasless.ts'
import { fromBaseUnits, ONE, toBaseUnits } from '../../../../shared/money/amount.ts'
import type { Asset } from '../../../../shared/money/assets.ts'
import type { Violation } from '../../../../shared/money/proposal.ts'
import type { Plan } from '../../../core/plan.ts'
import { claims, freeAfter } from '../claims.ts'
import type { Evm } from '../evm.ts'
import { INSUFFICIENT_GAS, lackOf, readSnapshot, type Snapshot } from '../funds.ts'
import { readCode } from '../rpc/reads.ts'
import type { Blueprint } from '../transactions.ts'
import { type Bundler, isBehind, type Offer } from './bundler.ts'
import { fullNonce, type History, NONCE_KEY, readStanding } from './history.ts'
import { feeIn, likelyFeeOf, type Prices, quoteOperation, ratesFor, readPrices, usualCost } from './quote.ts'
import { type OperationWork, RAIL } from './work.ts'

/** A plan's estimate uses a nonce that is never signed, which no operation under way can overtake. */
const TRIAL_NONCE = fullNonce(0, NONCE_KEY + 1n)
const TRIES = 3

/** A token that the fee could be paid in. */
interface Purse {
  token: Required<Asset>
  offer: Offer
  snapshot: Snapshot
  /** A rough fee, and what the action leaves of the token. */
  usualFee: bigint
  spare: bigint
}

/** The token that the action spends if enough of it is left, and otherwise the one of which most is. */
async function choosePurse(evm: Evm, bundler: Bundler, blueprint: Blueprint, prices: Prices): Promise<Purse> {
  const { asset, amount, steps, forAmount } = blueprint
  const tokens = feeTokensOf(evm.chain)
  const [offers, held] = await Promise.all([
    bundler.offers(tokens.map(({ address }) => address)),
    Promise.all(tokens.map(async (token) => ({ token, snapshot: await readSnapshot(evm, token) }))),
  ])
  const purses = held.flatMap(({ token, snapshot }): Purse[] => {
    const offer = offers.find((each) => each.token === token.address)
    if (!offer) return []
    const wei = usualCost(steps, ratesFor(offer, prices).maxFeePerGas, prices)
    const spare = snapshot.free(token) - (token.symbol === asset.symbol && !forAmount ? amount : 0n)
    return [{ token, offer, snapshot, spare, usualFee: (wei * offer.exchangeRate) / ONE + 1n }]
  })
  const own = purses.find(
    ({ token, spare, usualFee }) =>
      token.symbol === asset.symbol && spare >= 2n * fromBaseUnits(usualFee, token),
  )
  const [purse] = own ? [own] : purses.sort((a, b) => Number(b.spare - a.spare))
  if (purse) return purse
  throw bundler.wrong(`takes no ${tokens.map(({ symbol }) => symbol).join(' or ')}`)
}

/** `units` is the largest fee. */
function planFor(evm: Evm, history: History, blueprint: Blueprint, purse: Purse, units: bigint): Plan {
  const { action, snapshot, steps, asset, amount, holds, objections, returns } = blueprint
  const { token } = purse
  const fee = fromBaseUnits(units, token)
  const spent = asset.symbol === token.symbol ? amount : 0n

  function shortfalls(earlier: readonly Plan[]): Violation[] {
    const funds = lackOf(evm, 'insufficient_funds', asset, amount, freeAfter(evm, snapshot, earlier, asset))
    if (funds.length > 0) return funds
    const free = freeAfter(evm, purse.snapshot, earlier, token)
    return lackOf(
      evm,
      INSUFFICIENT_GAS,
      token,
      spent + fee,
      free,
      spent > 0n ? ' with its fee' : ' for its fee',
    )
  }

  const plan: Plan = {
    action: { ...action, fee: feeIn(token, units) },
    objections: (earlier) => [...objections, ...shortfalls(earlier)],
    async sign(): Promise<OperationWork> {
      history.keep()
      const needs = { [asset.symbol]: `${amount}`, ...holds }
      const spentOfFeeToken = `${toBaseUnits(spent, token)}`
      return { rail: RAIL, steps, feeToken: token, spentOfFeeToken, needs, returns, attempts: [] }
    },
  }
  claims.set(plan, {
    evm,
    nonces: 0,
    needs: { [asset.symbol]: `${amount}`, [token.symbol]: `${spent + fee}` },
  })
  return plan
}

async function planOnce(evm: Evm, history: History, bundler: Bundler, blueprint: Blueprint): Promise<Plan> {
  const [{ count, mined, isDelegated }, prices, delegate] = await Promise.all([
    readStanding(evm),
    readPrices(evm),
    readCode(evm.node(), DELEGATE),
  ])
  if (delegate === '0x') {
    const message = `${evm.chain.name} lacks the one account that Purser delegates to, at ${DELEGATE}.`
    throw new PurserError('no_contract', message, 'Send the wallet some of the gas coin instead.')
  }
  await history.compare(count)
  const purse = await choosePurse(evm, bundler, blueprint, prices)
  const { token, offer, spare, usualFee } = purse
  // To send all of the token that also pays the fee, the fee is found with the smallest amount.
  const forAmount = blueprint.asset.symbol === token.symbol ? blueprint.forAmount : undefined
  const smallest = fromBaseUnits(1n, token)
  const probe = forAmount?.(smallest) ?? blueprint

  const order = { steps: probe.steps, token, offer, rates: ratesFor(offer, prices), nonce: TRIAL_NONCE }
  const delegationNonce = isDelegated ? undefined : mined
  const operation = await quoteOperation(evm, bundler, { ...order, delegationNonce }, prices).catch(
    (error) =>
      hasCode(error, 'bundler_refused') && spare < fromBaseUnits(usualFee, token)
        ? undefined
        : Promise.reject(error),
  )
  if (!operation) return planFor(evm, history, probe, purse, usualFee)

  // It is priced again when it is signed.
  const units = (operation.allowance.units * 11n) / 10n
  const rest = spare - fromBaseUnits(units, token)
  const plan = planFor(evm, history, forAmount && rest > 0n ? forAmount(rest) : probe, purse, units)
  const first = isDelegated ? '' : `, after delegating this address to ${DELEGATE}`
  plan.action.details = {
    ...plan.action.details,
    gas: `paid in ${token.symbol} through ${bundler.host}${first}`,
  }
  return Object.assign(plan, { likelyFee: likelyFeeOf(operation, prices) })
}

/** An estimate is made again if the account's delegation has landed meanwhile. */
export async function planOperation(
  evm: Evm,
  history: History,
  bundler: Bundler,
  blueprint: Blueprint,
): Promise<Plan> {
  for (let tries = 1; ; tries++) {
    try {
      return await planOnce(evm, history, bundler, blueprint)
    } catch (error) {
      if (tries === TRIES || !isBehind(error)) throw error
    }
  }
}
