import { formatDollars } from '../shared/money/dollars.ts'
import type { Money } from '../shared/money/proposal.ts'
import { DAY, HOUR, MINUTE } from '../shared/time.ts'

// Amounts are typed with a dot, so they are shown with one whatever the browser's language.
const ROUGH = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 4 })
const CEILING = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3, roundingMode: 'ceil' })
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' })

/** Every digit, with the thousands marked. */
export function exact(amount: string): string {
  return amount.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','))
}

/** For balances and budgets. What the owner signs for is shown with `exact`. */
export function rough(amount: string): string {
  if (Number(amount) < 1) return ROUGH.format(Number(amount))
  return exact(
    amount
      .replace(/(\.\d{4})\d+/, '$1')
      .replace(/(\.\d*?)0+$/, '$1')
      .replace(/\.$/, ''),
  )
}

/** For fees, which are never shown as less than they are. */
export const roundedUp = (amount: string): string => CEILING.format(Number(amount))

export const dollars = (usd: string | number): string => formatDollars(String(usd))

export const money = ({ amount, symbol }: Money): string => `${exact(amount)} ${symbol}`

export const moment = (at: number): string => MOMENT.format(at)

/** Such as "5 min. ago" or "in 23 hr.". */
export function relative(at: number): string {
  const ms = at - Date.now()
  if (Math.abs(ms) < MINUTE) return ms > 1000 ? 'in under a minute' : 'just now'
  if (Math.abs(ms) < HOUR) return RELATIVE.format(Math.round(ms / MINUTE), 'minute')
  return Math.abs(ms) < DAY ? RELATIVE.format(Math.round(ms / HOUR), 'hour') : moment(at)
}

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

/** A chain's name, as a heading or an option. */
export const networkName = (name: string): string => (name === 'rgb' ? 'RGB' : capital(name))

export const count = (number: number, noun: string, plural = `${noun}s`): string =>
  `${number.toLocaleString('en-US')} ${number === 1 ? noun : plural}`
