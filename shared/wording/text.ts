// Other people's text, made safe to show.
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu

const script = (...names: string[]): string => `[${names.map((name) => `\\p{scx=${name}}`).join('')}]`
const JOINED = script(
  'Arab',
  'Syrc',
  'Deva',
  'Beng',
  'Guru',
  'Gujr',
  'Orya',
  'Taml',
  'Telu',
  'Knda',
  'Mlym',
  'Sinh',
)
const UNSPACED = script('Thai', 'Laoo', 'Khmr', 'Mymr')
const RIGHT_TO_LEFT = script('Arab', 'Hebr')
const PICTURE = '\\p{Extended_Pictographic}'

/** The invisible characters that ordinary writing needs, each only in its proper place. */
const NEEDED = [
  `(?<=${PICTURE})[\ufe0e\ufe0f]`,
  '(?<=[\\d#*])\ufe0f(?=\u20e3)',
  `(?<=${PICTURE}[\ufe0f\\p{Emoji_Modifier}]?)\u200d(?=${PICTURE})`,
  // The flags of England, Scotland and Wales.
  '(?<=\u{1f3f4})\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}',
  `(?<=${JOINED})[\u200c\u200d]`,
  `(?<=${UNSPACED})\u200b(?=${UNSPACED})`,
  `(?<=${RIGHT_TO_LEFT}\\p{P}?)\u200f`,
  '(?<=\\p{sc=Han})[\ufe00-\ufe02\u{e0100}-\u{e011f}]',
].join('|')

let neededOrHidden: RegExp | undefined

/** A word that may be an address, a host or an account. */
const ADDRESS_LIKE = /@|:\/\/|\.\p{L}|[a-z\d]{24}/iu

/** Spells out every control, invisible and direction-changing character, as an address needs. */
export function spelled(text: string): string {
  return text.replace(HIDDEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
}

/** The same for prose, in which emoji and scripts such as Persian keep the joiners that they are written with. */
export function visible(text: string): string {
  if (text.search(HIDDEN) < 0) return text
  neededOrHidden ??= new RegExp(`(${NEEDED})|${HIDDEN.source}`, 'gu')
  const pattern = neededOrHidden
  return text.replace(/[^ ]+/g, (word) =>
    ADDRESS_LIKE.test(word)
      ? spelled(word)
      : word.replace(pattern, (found, needed) => needed ?? spelled(found)),
  )
}

function clipped(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '')}…` : text
}

/** Quotes a value from outside for use in a message. */
export function quote(text: string, maxLength = 100): string {
  return `"${spelled(clipped(text, maxLength))}"`
}

/** Bounds text that stands in a line of Purser's own. Without runs of spaces it cannot wrap into a false line. */
export const oneLine = (text: string, maxLength = 300): string =>
  clipped(text.replace(/[\p{Zs}\t\r\n\u2800]+/gu, ' ').trim(), maxLength)

/** Prose with at most one blank line in a row, so that none of it can be pushed out of view. */
export function withoutGaps(text: string): string {
  const lines = text.split(/\r?\n/).map((line) => line.trimEnd())
  return lines
    .filter((line, at) => line !== '' || lines[at - 1])
    .join('\n')
    .trimEnd()
}
