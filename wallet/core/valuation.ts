import { dollarsAt } from '../../shared/money/dollars.ts'
import { type Action, OWNER } from '../../shared/money/proposal.ts'
import { USD } from '../../shared/policy/document.ts'
import { freshPrice, lastPrice } from './prices.ts'
import { chainsOf, type Wallet } from './wallet.ts'

/** Which dollar values the policy will judge. */
function dollarsJudged(wallet: Wallet, agent: string): { amount: boolean; fee: boolean } {
  if (agent === OWNER) return { amount: false, fee: false }
  const { caps, rules } = wallet.policies.current().compiled
  const types = (caps.get(USD) ?? []).map(({ type }) => type)
  return {
    amount:
      wallet.authority.budgetOf(agent)?.symbol === USD ||
      types.some((type) => type !== 'max_fee_per_day') ||
      rules.some(({ args }) => args.includes('usd')),
    fee: types.includes('max_fee_per_day'),
  }
}

/**
 * Returns what puts the dollar values on an action. Prices that the policy needs are asked for now, from
 * what the request shows, so that they come with the plan's own reads. No other price is waited for,
 * unless the caller says that it needs the amount's.
 */
export function startValuing(
  wallet: Wallet,
  request: { type: string; chain?: string; symbol?: string },
  agent: string,
  needsPrice = false,
): (action: Action) => Promise<void> {
  const judged = dollarsJudged(wallet, agent)
  judged.amount ||= needsPrice
  const reads = new Map<string, Promise<bigint | undefined>>()
  function fresh(chain: string, symbol: string): Promise<bigint | undefined> {
    const key = `${chain} ${symbol}`
    const read = reads.get(key) ?? freshPrice(wallet, chain, symbol)
    reads.set(key, read)
    return read
  }

  const chain = chainsOf(wallet).find(({ name }) => name === request.chain)
  if (chain && judged.amount && request.symbol) fresh(chain.name, request.symbol)
  if (chain && judged.fee) fresh(chain.name, chain.coin.symbol)

  return async (action) => {
    const { fee, receive, worth } = action
    const price = (symbol: string, needed: boolean) =>
      needed ? fresh(action.chain, symbol) : lastPrice(wallet, action.chain, symbol)
    const [amountPrice, feePrice] = await Promise.all([
      price(action.symbol, needsPrice || (judged.amount && (action.spends || action.sink !== undefined))),
      fee && price(fee.symbol, judged.fee),
    ])
    action.usd = dollarsAt(action.amount, amountPrice)
    if (fee) action.fee = { ...fee, usd: dollarsAt(fee.amount, feePrice) }
    if (worth)
      action.worth = { ...worth, usd: dollarsAt(worth.amount, lastPrice(wallet, action.chain, worth.symbol)) }
    if (receive) {
      action.receive = {
        ...receive,
        usd: dollarsAt(receive.amount, lastPrice(wallet, receive.chain, receive.symbol)),
      }
    }
  }
}
