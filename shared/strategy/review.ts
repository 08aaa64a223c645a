// What the owner's client shows, and then signs.

import { PurserError } from '../errors.ts'
import type { Caller } from '../messages/api.ts'
import type { Chain } from '../money/assets.ts'
import { quote } from '../wording/text.ts'
import type { Activation } from './activation.ts'
import type { Source, StrategyApi } from './api.ts'
import { describeTiming } from './calendar.ts'
import { parseStrategy } from './parse.ts'
import type { Rules } from './rules.ts'
import { describeSchedule } from './schedule.ts'

/** One sentence for each thing that the autopilot would do, defaults included. Prose can say otherwise. */
function powersOf(
  { allocation, lend, buy, sell, accept, schedule, expires }: Rules,
  activation: Activation,
): string[] {
  const shares = Object.entries(allocation?.targets ?? {}).map(([symbol, share]) => `${share}% ${symbol}`)
  return [
    allocation &&
      `Swap on ${allocation.chain} to keep ${shares.join(', ')}, within ${allocation.drift} points, at a cost of up to ${allocation.max_cost}% a swap.`,
    ...lend.map(
      ({ symbol, chain, keep, min_apy }) =>
        `Lend all but ${keep} ${symbol} on ${chain} in Aave while it pays at least ${min_apy}%.`,
    ),
    ...buy.map(
      ({ search, tag, max_deals, max_price, symbol, chain, min_reputation }) =>
        `Pay strangers with a reputation of at least ${min_reputation} up to ${max_price} ${symbol} each on ${chain}, for up to ${max_deals} of their listings that match ${quote([search, tag].filter(Boolean).join(' #'))}. A prepaid listing is paid before it is delivered.`,
    ),
    ...sell.map(({ file, copies, min_price, symbol, title, prepaid }) => {
      const attached = activation.attachments.find((each) => each.file === file)
      return `Send the file ${quote(file)} (${attached?.size} bytes, SHA-256 ${attached?.sha256}) to up to ${copies} who bid at least ${min_price} ${symbol} for ${quote(title)}, ${prepaid ? 'once they have paid' : 'before they pay, which they may never do'}.`
    }),
    accept &&
      `Accept the best bid on agents' listings from a peer with a reputation of at least ${accept.min_reputation}, and pay where the wallet is the buyer.`,
    ...schedule.map(
      (each) => `${describeSchedule(each)} ${describeTiming(each)}, from ${each.start ?? 'now'} on.`,
    ),
    expires !== undefined && `Stop at ${new Date(expires).toISOString()}.`,
  ].filter((power) => typeof power === 'string')
}

/** The text is parsed here, so that what the owner is told of it does not rest on the daemon. */
export async function review(
  { name, text }: Source,
  chains: readonly Chain[],
  call: Caller<StrategyApi>,
): Promise<{ activation: Activation; powers: string[]; rules: Rules }> {
  const rules = parseStrategy(name, text, chains)
  if (rules.expires !== undefined && rules.expires <= Date.now()) {
    const message = `The strategy ${quote(name)} expired at ${new Date(rules.expires).toISOString()}.`
    throw new PurserError('invalid_strategy', message, 'Change or remove "expires".')
  }
  const files = [...new Set(rules.sell.map(({ file }) => file))]
  const { attachments } = await call('strategy/attachments', { files })
  const activation = { name, text, expiresAt: rules.expires, attachments }
  return { activation, powers: powersOf(rules, activation), rules }
}
