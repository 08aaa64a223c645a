import { quote } from '../wording/text.ts'

/** The number of letters to insert, delete or replace. */
function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at)
  for (const letter of a) {
    const above = row
    row = [(above[0] ?? 0) + 1]
    for (let at = 0; at < b.length; at++) {
      const replaced = (above[at] ?? 0) + Number(letter !== b[at])
      row.push(Math.min(replaced, (above[at + 1] ?? 0) + 1, (row[at] ?? 0) + 1))
    }
  }
  return row[b.length] ?? 0
}

/** Says that a word is unknown, and offers the nearest known one or else all of them. */
export function unknownWord(word: string, what: string, known: readonly string[]): string {
  const typed = word.slice(0, 100).toLowerCase()
  const [nearest] = known
    .map((each) => ({ each, edits: distance(typed, each.toLowerCase()) }))
    .filter(({ each, edits }) => edits <= Math.max(1, Math.ceil(each.length / 3)))
    .sort((a, b) => a.edits - b.edits)
  const advice = nearest
    ? `Did you mean ${quote(nearest.each)}?`
    : `Use one of: ${known.slice(0, 30).join(', ')}.`
  return `${quote(word)} is not a known ${what}. ${advice}`
}

/** Whether a word is one slip away from a known one, for places where words of any other kind are allowed. */
export function isSlipOf(word: string, known: readonly string[]): boolean {
  const typed = word.slice(0, 100).toLowerCase()
  const words = known.map((each) => each.toLowerCase())
  if (words.includes(typed)) return false
  return words.some((each) => each.length >= 5 && typed !== `${each}s` && distance(typed, each) === 1)
}
