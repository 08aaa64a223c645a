const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu

/** Spells out control, invisible and direction-changing characters, so they are seen and not obeyed. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
}

/** Quotes a value from outside for use in a message. */
export function quote(text: string, maxLength = 100): string {
  return `"${visible(text.length > maxLength ? `${text.slice(0, maxLength)}…` : text)}"`
}
