import { quote } from '../wording/text.ts'

/** The number of letters to insert, delete or replace, where swapping two neighbours counts as one. */
function distance(a: string, b: string): number {
  let above: number[] = []
  let row = Array.from({ length: b.length + 1 }, (_, at) => at)
  for (let line = 0; line < a.length; line++) {
    const twoAbove = above
    above = row
    row = [line + 1]
    for (let at = 0; at < b.length; at++) {
      const replaced = (above[at] ?? 0) + Number(a[line] !== b[at])
      const isSwap = a[line] === b[at - 1] && a[line - 1] === b[at]
      const swapped = isSwap ? (twoAbove[at - 1] ?? 0) + 1 : replaced
      row.push(Math.min(replaced, swapped, (above[at + 1] ?? 0) + 1, (row[at] ?? 0) + 1))
    }
  }
  return row[b.length] ?? 0
}

/** Of words that are equally near, the one with the most of the typed letters wins: USDT for USTD, not USD. */
export function nearestTo(word: string, known: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase()
  const unused = (each: string): number =>
    [...typed].filter((letter) => !each.toLowerCase().includes(letter)).length
  return known
    .map((each) => ({ each, edits: distance(typed, each.toLowerCase()) }))
    .filter(({ each, edits }) => edits <= Math.max(1, Math.ceil(each.length / 3)))
    .sort((a, b) => a.edits - b.edits || unused(a.each) - unused(b.each))[0]?.each
}

/** Says that a word is unknown, and offers the nearest known one or else all of them. */
export function unknownWord(word: string, what: string, known: readonly string[]): string {
  const nearest = nearestTo(word, known)
  const advice = nearest ? `Did you mean ${quote(nearest)}?` : `Use one of: ${known.slice(0, 30).join(', ')}.`
  return `${quote(word)} is not a known ${what}. ${advice}`
}

/** Whether a word is one slip away from a known one, for places where words of any other kind are allowed. */
export function isSlipOf(word: string, known: readonly string[]): boolean {
  const typed = word.slice(0, 100).toLowerCase()
  const words = known.map((each) => each.toLowerCase())
  if (words.includes(typed)) return false
  return words.some((each) => each.length >= 5 && typed !== `${each}s` && distance(typed, each) === 1)
}

const MAX_SUGGESTIONS = 3

/** The names that are one slip from what was typed, accents apart, or that have it as one of their words. */
export function similarNames(typed: string, byName: ReadonlyMap<string, { name?: string }>): string[] {
  const plain = (text: string): string => text.normalize('NFD').replace(/[\u0300-\u036f]/g, '')
  const wanted = plain(typed.slice(0, 200))
  const isNear = (known: string): boolean =>
    Math.abs(known.length - wanted.length) <= 1 && distance(wanted, known) <= 1
  const found: string[] = []
  for (const [key, { name = key }] of byName) {
    const known = plain(key)
    if (isNear(known) || known.split(' ').some(isNear)) found.push(name)
    if (found.length === MAX_SUGGESTIONS) break
  }
  return found
}
