import { InvalidArgumentError } from 'commander'
import * as v from 'valibot'
import { Day } from '../../../shared/schema.ts'

export function parseDay(text: string): string {
  const day = v.safeParse(Day, text)
  if (day.success) return day.output
  throw new InvalidArgumentError('Give a day as YYYY-MM-DD.')
}
