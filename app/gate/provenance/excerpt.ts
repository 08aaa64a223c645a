import { MASK } from './reading.ts'
import { REDACTED } from './secret.ts'

const BEFORE = 140
const AFTER = 220
const MAX_HEADING = 120
const MAX_LENGTH = 900
const MASKED = new RegExp(`${MASK}+`, 'g')

/** The sender and the subject of a message, as lines or as JSON. */
const HEADINGS = [/(?:^|["{,] ?)(?:from|sender)"?: ?/gim, /(?:^|["{,] ?)subject"?: ?/gim]
const BODY = /(?:^|")body"?:/im

/** Where the sender and the subject stand of the message that holds `offset`. */
function headingsBefore(text: string, offset: number): [start: number, end: number][] {
  const before = text.slice(0, offset)
  const body = text.search(BODY)
  return HEADINGS.flatMap((pattern): [number, number][] => {
    const found = [...before.matchAll(pattern)]
    const start = found.at(-1)?.index
    // Where bodies come first, the heading above a body is that of another message.
    if (start === undefined || (body >= 0 && body < (found[0]?.index ?? 0))) return []
    const lineEnd = text.indexOf('\n', start)
    return [[start, Math.min(start + MAX_HEADING, lineEnd < 0 ? text.length : lineEnd + 1)]]
  })
}

const tidied = (cut: string): string =>
  cut
    .replace(/\s+/g, (space) => (space === '\ufeff' ? space : ' '))
    .replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
    .replace(MASKED, REDACTED)
    .trim()

/** The text around `offset`, after the sender and the subject where it has them. "…" marks what is left out. */
export function excerptAt(text: string, offset: number): string {
  const around: [number, number] = [Math.max(0, offset - BEFORE), offset + AFTER]
  const spans: [start: number, end: number][] = []
  for (const span of [...headingsBefore(text, offset), around].sort(([a], [b]) => a - b)) {
    const last = spans.at(-1)
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1])
    else spans.push([...span])
  }
  const shown = spans.map(([start, end]) => tidied(text.slice(start, end))).join(' … ')
  return `${spans[0]?.[0] ? '…' : ''}${shown.slice(0, MAX_LENGTH)}${around[1] < text.length ? '…' : ''}`
}
