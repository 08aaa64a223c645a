// When a schedule is due. A time here is what the zone's clocks show, written as if it were UTC, so that
// summer time neither skips a period nor repeats one.
import { DAY, MINUTE } from '../time.ts'

export const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday']

export interface Timing {
  every: 'day' | 'week' | 'month'
  /** A weekday, or a day of the month or "last". */
  on?: string
  /** As HH:MM. */
  at: string
  timezone: string
}

export interface Occurrence {
  /** Names its day, week or month, whichever day and hour the schedule has. */
  period: string
  due: number
}

const formats = new Map<string, Intl.DateTimeFormat>()

/** Throws for an unknown zone. */
export function localTime(timeZone: string, at: number): number {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  formats.set(timeZone, format)
  const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(at)) ?? []
  return at + Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * MINUTE
}

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10)

/** That of the period in which `time` lies, or of one `shift` periods from it. */
function occurrenceIn({ every, on, at }: Timing, time: number, shift: number): Occurrence {
  const sinceMidnight = Date.parse(`1970-01-01T${at}Z`)
  const date = new Date(time)
  const today = Date.parse(dayOf(time))
  if (every === 'day') return { period: dayOf(today + shift * DAY), due: today + shift * DAY + sinceMidnight }
  if (every === 'week') {
    const monday = today + (7 * shift - ((date.getUTCDay() + 6) % 7)) * DAY
    return {
      period: `the week of ${dayOf(monday)}`,
      due: monday + WEEKDAYS.indexOf(on ?? 'monday') * DAY + sinceMidnight,
    }
  }
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + shift]
  const days = new Date(Date.UTC(year, month + 1, 0)).getUTCDate()
  const day = Date.UTC(year, month, on === 'last' ? days : Math.min(Number(on ?? 1), days))
  return { period: dayOf(day).slice(0, 7), due: day + sinceMidnight }
}

/** The latest occurrence that is due at a local time, with the one before it and the one after. */
export function occurrencesAround(
  timing: Timing,
  time: number,
): Record<'previous' | 'latest' | 'next', Occurrence> {
  const latest = occurrenceIn(timing, time, 0).due <= time ? 0 : -1
  return {
    previous: occurrenceIn(timing, time, latest - 1),
    latest: occurrenceIn(timing, time, latest),
    next: occurrenceIn(timing, time, latest + 1),
  }
}

export const describeDue = ({ due }: Occurrence, { timezone }: Timing): string =>
  `${new Date(due).toISOString().slice(0, 16).replace('T', ' ')} ${timezone} time`

export function describeTiming({ every, on, at, timezone }: Timing): string {
  const day = {
    day: '',
    week: ` on ${on ?? 'monday'}`,
    month: on === 'last' ? ' on its last day' : ` on day ${on ?? 1}`,
  }
  return `every ${every}${day[every]} at ${at} ${timezone} time`
}
