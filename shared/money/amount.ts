import { PurserError } from '../errors.ts'
import { quote } from '../wording/text.ts'

/**
 * Every amount is a bigint with 18 decimals, whatever its asset. One limit can then span chains
 * on which the same asset has different decimals. Base units appear only next to a chain.
 */
const DECIMALS = 18
export const ONE = 10n ** BigInt(DECIMALS)

const MAX_WHOLE_DIGITS = 30
const HINT = 'Write whole units with digits and at most one dot, such as "1.5".'

function whyMalformed(text: string): string {
  if (text === '') return 'is empty'
  if (text.startsWith('-')) return 'is negative'
  if (text.includes(',')) return 'has a comma, which could mark decimals or thousands'
  if (/^0x/i.test(text)) return 'is hexadecimal'
  if (/^[\d.]+e[+-]?\d+$/i.test(text)) return 'has an exponent'
  if (/\..*\./.test(text)) return 'has more than one dot'
  return 'is not a decimal number'
}

function refuse(text: string, why: string, hint = HINT): PurserError {
  return new PurserError('invalid_amount', `The amount ${quote(text)} ${why}.`, hint)
}

/** Reads a decimal of zero or more. It never rounds. */
export function parseAmount(input: string): bigint {
  const text = input.trim()
  const [, whole, fraction = ''] = /^(?=\.?\d)(\d*)(?:\.(\d*))?$/.exec(text) ?? []
  if (whole === undefined) throw refuse(text, whyMalformed(text))
  if (whole.length > MAX_WHOLE_DIGITS) throw refuse(text, 'is too large')
  if (/[1-9]/.test(fraction.slice(DECIMALS))) throw refuse(text, `has more than ${DECIMALS} decimals`)
  return BigInt(whole + fraction.slice(0, DECIMALS).padEnd(DECIMALS, '0'))
}

export function parsePositiveAmount(input: string): bigint {
  const amount = parseAmount(input)
  if (amount === 0n) throw refuse(input, 'is zero', 'Give an amount above zero.')
  return amount
}

export function formatAmount(amount: bigint): string {
  if (amount < 0n) return `-${formatAmount(-amount)}`
  const fraction = (amount % ONE).toString().padStart(DECIMALS, '0').replace(/0+$/, '')
  return fraction === '' ? `${amount / ONE}` : `${amount / ONE}.${fraction}`
}

interface Divisible {
  symbol: string
  decimals: number
}

const baseUnit = (asset: Divisible): bigint => 10n ** BigInt(DECIMALS - asset.decimals)

/** Refuses an amount that the asset cannot represent. */
export function toBaseUnits(amount: bigint, asset: Divisible): bigint {
  const unit = baseUnit(asset)
  if (amount % unit === 0n) return amount / unit
  throw refuse(
    formatAmount(amount),
    `has more decimals than the ${asset.decimals} of ${asset.symbol}`,
    `The smallest step is ${formatAmount(unit)} ${asset.symbol}.`,
  )
}

export function fromBaseUnits(units: bigint, asset: Divisible): bigint {
  return units * baseUnit(asset)
}

export function roundDown(amount: bigint, asset: Divisible): bigint {
  return amount - (amount % baseUnit(asset))
}

export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b)
export const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b)
