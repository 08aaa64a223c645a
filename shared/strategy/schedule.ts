// A payment or a purchase that a strategy repeats.
import { PROTOCOLS } from '../families/evm/protocols.ts'
import { formatAmount, parseAmount, roundDown } from '../money/amount.ts'
import { type Asset, assetsOf, type Chain } from '../money/assets.ts'
import type { Request } from '../money/request.ts'
import { nameKey } from '../policy/compile.ts'
import { recipientOf } from '../policy/recipient.ts'
import { unknownWord } from '../policy/suggest.ts'
import { quote } from '../wording/text.ts'
import { localTime, WEEKDAYS } from './calendar.ts'
import type { Schedule } from './rules.ts'

/** What tells it from the strategy's other schedules. It stays when the amount, the day or the hour is edited. */
export const scheduleName = ({ name, pay, buy }: Schedule): string => nameKey(name ?? pay ?? `buy ${buy}`)

export function describeSchedule({ pay, buy, amount, symbol, chain }: Schedule): string {
  return pay === undefined
    ? `Buy ${buy} for ${amount} ${symbol} on ${chain}`
    : `Pay ${amount} ${symbol} to ${pay} on ${chain}`
}

export function scheduledRequest({ pay, buy = '', amount, symbol, chain }: Schedule): Request {
  const funds = { amount, symbol, chain }
  return pay === undefined
    ? { type: 'swap', ...funds, toSymbol: buy }
    : { type: 'payment', ...funds, to: pay }
}

function timingFault({ every, on, timezone }: Schedule): string | false {
  try {
    localTime(timezone, 0)
  } catch {
    return `${quote(timezone)} is not a time zone. Use an IANA name, such as Europe/Lisbon.`
  }
  if (on === undefined) return false
  if (every === 'day') return 'A daily schedule has no "on".'
  if (every === 'week') return !WEEKDAYS.includes(on) && unknownWord(on, 'weekday', WEEKDAYS)
  return !/^(0?[1-9]|[12]\d|3[01]|last)$/.test(on) && 'In a month, "on" is a day from 1 to 31, or "last".'
}

function targetFault({ pay, buy, symbol }: Schedule, chain: Chain): string | false {
  if (pay !== undefined && buy === undefined) {
    // A strategy can be an agent's draft or a stranger's, so only the owner's lists say where money goes.
    const isAddress = recipientOf(pay).kind !== 'other' || pay.includes(':')
    return isAddress && '"pay" takes the name of a contact. Add the address to trusted-recipients.'
  }
  if (buy === undefined || pay !== undefined)
    return 'Give either "pay" with a contact, or "buy" with an asset.'
  if (!PROTOCOLS[chain.chainId]?.uniswap) return `Purser cannot swap on ${chain.name}.`
  const others = assetsOf(chain).flatMap((asset) => (asset.symbol === symbol ? [] : asset.symbol))
  return !others.includes(buy) && unknownWord(buy, `asset to buy for ${symbol} on ${chain.name}`, others)
}

export function scheduleFault(
  schedule: Schedule,
  earlier: Schedule[],
  chain: Chain,
  asset: Asset,
): string | false {
  const amount = parseAmount(schedule.amount)
  const isTwin = earlier.some((other) => scheduleName(other) === scheduleName(schedule))
  return (
    targetFault(schedule, chain) ||
    timingFault(schedule) ||
    (roundDown(amount, asset) !== amount &&
      `${formatAmount(amount)} has more decimals than ${asset.symbol}.`) ||
    (isTwin &&
      `There is a schedule for ${quote(scheduleName(schedule))} already. Give each a "name" of its own.`)
  )
}
