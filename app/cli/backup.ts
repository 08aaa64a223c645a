import { randomInt } from 'node:crypto'
import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { setNeedsBackup } from '../owner/phrase-backup.ts'
import { homeOf } from './command.ts'
import { bold, dim, green, indent, type Line, red, remark, table, yellow } from './output.ts'
import { ask, isInteractive } from './prompt.ts'

const WORDS_TO_PROVE = 3
const COLUMNS = 3

// The terminal's second screen, which leaves nothing in the scrollback.
const OPEN_SCREEN = '\u001b[?1049h\u001b[2J\u001b[H'
const CLOSE_SCREEN = '\u001b[2J\u001b[?1049l'

function phraseLines(words: string[]): Line[] {
  const cells = words.map((word, at) => [dim(`${at + 1}. `.padStart(4)), bold(word)])
  const rows = Array.from({ length: cells.length / COLUMNS }, (_, row) =>
    cells.slice(row * COLUMNS, (row + 1) * COLUMNS),
  )
  return indent(table(rows))
}

/** Shows the recovery phrase once the owner asks for it, and takes it off the screen again. */
export async function showPhrase(phrase: string): Promise<void> {
  await ask('Press Enter to show the recovery phrase, when nobody else can see your screen. ')
  process.stderr.write(OPEN_SCREEN)
  try {
    remark([
      'Write these words on paper, in order. Anyone who has them can take all that the wallet holds.',
      'Without them, a lost disk or a forgotten passphrase loses it for good.',
      '',
      ...phraseLines(phrase.split(' ')),
      '',
    ])
    await ask('Press Enter to hide them. ')
  } finally {
    process.stderr.write(CLOSE_SCREEN)
  }
}

async function typesBack(words: string[]): Promise<boolean> {
  const places = new Set<number>()
  while (places.size < WORDS_TO_PROVE) places.add(randomInt(words.length))
  remark(['To check your backup, type three of its words. They are not shown.'])
  for (const at of [...places].sort((a, b) => a - b)) {
    const answer = await ask(`Word ${at + 1}: `, { hidden: true })
    if (answer.trim().toLowerCase() === words[at]) continue
    remark([red(`That is not word ${at + 1}. Compare your backup with the phrase.`)])
    return false
  }
  return true
}

/** Has the owner write a new wallet's phrase down and type some of it back. */
export async function proveBackup(command: Command, phrase: string): Promise<void> {
  try {
    do await showPhrase(phrase)
    while (!(await typesBack(phrase.split(' '))))
  } catch (cause) {
    const hint = 'Before you fund it, run `purser wallet export` and write the words down.'
    throw new PurserError('cancelled', 'The wallet was made, but its backup was not checked.', hint, cause)
  }
  setNeedsBackup(homeOf(command), false)
  remark([green('Your backup is right.'), ''])
}

/** Sees to a new wallet's backup. Without a person there, the phrase stays unseen and a reminder is returned. */
export async function backUp(command: Command, phrase: string | undefined): Promise<Line[]> {
  if (phrase === undefined) return []
  if (!isInteractive(command))
    return ['', yellow('Before you fund it, run `purser wallet export` and write the recovery phrase down.')]
  await proveBackup(command, phrase)
  return []
}
