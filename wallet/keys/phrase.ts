import { entropyToMnemonic, mnemonicToEntropy, mnemonicToSeedSync, validateMnemonic } from '@scure/bip39'
import { wordlist } from '@scure/bip39/wordlists/english.js'
import { PurserError } from '../../shared/errors.ts'

const WORD_COUNTS = [12, 15, 18, 21, 24]

// Messages give a word's place and never the word, since errors end up in logs.
const invalid = (message: string): PurserError =>
  new PurserError('invalid_phrase', message, 'Compare it with your backup, word by word.')

/** Reads a BIP-39 phrase as people paste it: in any letter case, numbered, or with commas and line breaks. */
export function entropyOf(phrase: string): Buffer {
  const words =
    phrase
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{Cf}/gu, '')
      .match(/\p{L}+/gu) ?? []
  if (!WORD_COUNTS.includes(words.length)) {
    throw invalid(`A recovery phrase has 12, 15, 18, 21 or 24 words, and this one has ${words.length}.`)
  }
  const unknown = words.findIndex((word) => !wordlist.includes(word))
  if (unknown !== -1)
    throw invalid(`Word ${unknown + 1} of the recovery phrase is not a BIP-39 English word.`)
  if (!validateMnemonic(words.join(' '), wordlist)) {
    throw invalid('The checksum of the recovery phrase fails: a word is wrong or out of order.')
  }
  return Buffer.from(mnemonicToEntropy(words.join(' '), wordlist))
}

export const phraseOf = (entropy: Buffer): string => entropyToMnemonic(entropy, wordlist)

export const seedOf = (entropy: Buffer): Uint8Array => mnemonicToSeedSync(phraseOf(entropy))
