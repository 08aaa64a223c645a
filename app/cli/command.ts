import { type Command, InvalidArgumentError } from 'commander'
import type { Mark } from '../../shared/config/network.ts'
import { errorBody, PurserError } from '../../shared/errors.ts'
import { findHome, type Home } from '../home/home.ts'

/** A command file's default export: gives the command its arguments, options and action. */
export type Define = (command: Command) => void

/** Commands by name. A file is loaded only when its command runs. */
export type CommandTable = Record<string, { summary: string; load(): Promise<{ default: Define }> }>

/** The options that every command takes, and the mark of its home once that is known. */
export function globalsOf(command: Command): {
  home?: string
  network?: string
  json?: true
  passphraseStdin?: true
  mark?: Mark
} {
  return command.optsWithGlobals()
}

export function homeOf(command: Command): Home {
  return findHome(globalsOf(command).home)
}

const EXIT_CODES: Record<string, number> = {
  usage: 2,
  invalid_config: 3,
  invalid_policy: 3,
  invalid_strategy: 3,
  verification_failed: 4,
}

export const exitCodeOf = ({ code }: { code: string }): number => EXIT_CODES[code] ?? 1

/** A mistake in how a command was called. */
export function usage(message: string, hint: string): PurserError {
  return new PurserError('usage', message, hint)
}

/** Text for `addHelpText('after', …)`. */
export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  purser ${command}`).join('\n')}`
}

/** A parser for an argument that counts from 1. */
export function wholeNumber(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from 1 to ${max}.`)
  }
}

/** Makes one of Purser's parsers that of an option, so that its error names the option. */
export function readWith<T>(parser: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parser(text)
    } catch (error) {
      const { message, hint } = errorBody(error)
      throw new InvalidArgumentError(`${message} ${hint}`)
    }
  }
}
