import type { Command } from 'commander'
import { errorBody, hasCode } from '../../shared/errors.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readVaultFile } from '../home/drafts.ts'
import { checkNewPassphrase, MIN_PASSPHRASE_LENGTH, type OwnerKeys, ownerKeys } from '../owner/keys.ts'
import { globalsOf, homeOf, usage } from './command.ts'
import { red, remark } from './output.ts'
import { ask, stdinLines } from './prompt.ts'

const TRIES = 3
const FEWEST_PHRASE_WORDS = 12

/** The secrets of one command: asked for at the terminal, or taken line by line from standard input. */
export interface Secrets {
  /** The keys for the home's passphrase. */
  owner(): Promise<OwnerKeys>
  /** A passphrase that is not the home's, such as a backup's. */
  passphrase(): Promise<string>
  newPassphrase(): Promise<string>
  /** A service's secret. `what` names it, as in "the bot token". */
  token(what: string): Promise<string>
  /** Gives the recovery phrase to `use`. At the terminal a mistyped one is asked for again. */
  withPhrase<T>(use: (phrase: string) => Promise<T>): Promise<T>
}

async function retrying<T>(codes: string[], attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt()
    } catch (error) {
      if (tries === TRIES || !hasCode(error, ...codes)) throw error
      remark([red(errorBody(error).message)])
    }
  }
}

function atTerminal(command: Command): Secrets {
  const hidden = true
  return {
    owner: () =>
      retrying(['wrong_passphrase'], async () => {
        if (!isPaired(homeOf(command))) readVaultFile(homeOf(command))
        return ownerKeys(homeOf(command), await ask('Passphrase: ', { hidden }))
      }),
    passphrase: () => ask('Passphrase: ', { hidden }),
    token: (what) => ask(`Paste ${what}: `, { hidden }),
    newPassphrase: () =>
      retrying(['weak_passphrase', 'usage'], async () => {
        const passphrase = await ask(`New passphrase (${MIN_PASSPHRASE_LENGTH} characters or more): `, {
          hidden,
        })
        checkNewPassphrase(passphrase)
        if ((await ask('The same again: ', { hidden })) === passphrase) return passphrase
        throw usage('The two passphrases differ.', 'Nothing was changed. Try again.')
      }),
    withPhrase: (use) =>
      retrying(['invalid_phrase'], async () => {
        const isWhole = (text: string) => (text.match(/\p{L}+/gu)?.length ?? 0) >= FEWEST_PHRASE_WORDS
        return use(await ask('Recovery phrase (paste it, or type it on one line): ', { hidden, isWhole }))
      }),
  }
}

function fromStdin(command: Command, wanted: number): Secrets {
  let lines: Promise<string[]> | undefined
  let taken = 0

  async function take(what: string, count = 1): Promise<string> {
    lines ??= stdinLines(wanted)
    const first = taken
    taken += count
    const secret = (await lines).slice(first, taken).join('\n')
    if (secret.trim() !== '') return secret
    throw usage(`Line ${first + 1} of standard input is empty.`, `Put ${what} there.`)
  }

  return {
    owner: async () => ownerKeys(homeOf(command), await take('the passphrase')),
    passphrase: () => take('the passphrase'),
    token: (what) => take(what),
    newPassphrase: () => take('the new passphrase'),
    withPhrase: async (use) => use(await take('the recovery phrase', Number.POSITIVE_INFINITY)),
  }
}

/**
 * Refuses at once where there is nowhere to read secrets from. `lines` is how many standard input is
 * waited for. A recovery phrase may be wrapped, so with one it is "all".
 */
export function secretsOf(command: Command, lines: number | 'all' = 1): Secrets {
  if (process.stdin.isTTY) return atTerminal(command)
  if (globalsOf(command).passphraseStdin)
    return fromStdin(command, lines === 'all' ? Number.POSITIVE_INFINITY : lines)
  throw usage(
    'This needs a passphrase, and there is no terminal to ask at.',
    'Run it in a terminal, or pipe the passphrase in and add --passphrase-stdin.',
  )
}
