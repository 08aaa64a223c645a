import { PurserError } from './errors.ts'
import { quote } from './wording/text.ts'

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 }
const MAX_DAYS = 365
export const MAX_DURATION_SECONDS = MAX_DAYS * 86_400

/** The seconds in a time such as "30m" or "1h30m". */
export function parseDuration(input: string): number {
  const text = input.toLowerCase().replace(/\s/g, '')
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)([smhd])/gy)]
  const seconds = Math.round(
    parts.reduce((sum, [, number, unit = '']) => sum + Number(number) * (UNIT_SECONDS[unit] ?? 0), 0),
  )
  if (parts.map(([part]) => part).join('') === text && seconds >= 1 && seconds <= MAX_DURATION_SECONDS)
    return seconds
  throw new PurserError(
    'usage',
    `${quote(input)} is not a length of time.`,
    `Give a time from 1s to ${MAX_DAYS}d with its unit, such as 30m, 8h or 1h30m.`,
  )
}
