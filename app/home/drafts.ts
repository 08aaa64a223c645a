import { existsSync } from 'node:fs'
import { type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser'
import * as v from 'valibot'
import { type Config, parseConfig, WalletSettings, walletSettingsOf } from '../../shared/config/config.ts'
import { type Draft, Sealed, withoutPolicy } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import type { Context } from '../../shared/policy/parse.ts'
import { parse } from '../../shared/schema.ts'
import { notInitialized, parseVaultFile, type VaultFile } from '../../shared/store/vault-file.ts'
import { type Home, readText } from './home.ts'

/** Comments and trailing commas are allowed, as in the editors that owners use. */
export function parseConfigText(text: string): Config {
  const errors: ParseError[] = []
  const value = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [first] = errors
  if (!first) return parseConfig(value ?? {})
  const line = text.slice(0, first.offset).split('\n').length
  const message = `config.json, line ${line}: not valid JSON (${printParseErrorCode(first.error)}).`
  throw new PurserError('invalid_config', message, 'Correct that line, and save the file as UTF-8.')
}

/** A file that is not there gives the defaults. */
export function readConfig(path: string): Config {
  return parseConfigText(readText(path) ?? '')
}

// The policy itself is not parsed, so that a long list of contacts does not slow `purser status`.
const Published = v.pipe(
  v.string(),
  v.transform(withoutPolicy),
  v.parseJson(),
  v.object({ text: v.string(), settings: WalletSettings }),
)

/** The text and the settings of the published copy, if it can be read. */
export function readPublished(home: Home): v.InferOutput<typeof Published> | undefined {
  const { success, output } = v.safeParse(Published, readText(home.sealed))
  return success ? output : undefined
}

/** The wallet's part of config.json, over the built-in chains that this home has. */
export function readSettings(home: Home, published = readPublished(home)): WalletSettings {
  const isSetUp = existsSync(home.vault)
  return walletSettingsOf(readConfig(home.config), isSetUp ? (published?.settings.presets ?? 1) : undefined)
}

/** The home's drafts, ready to be sealed. `text` stands in for policy.yaml, and `given` for config.json. */
export async function readDraft(
  home: Home,
  text = readText(home.policy),
  given?: WalletSettings,
  context?: Context,
): Promise<Draft> {
  if (text === undefined) {
    throw new PurserError(
      'invalid_policy',
      `There is no ${home.policy}.`,
      'Run `purser init`, or save the output of `purser policy show` there.',
    )
  }
  const settings = given ?? readSettings(home)
  const { parsePolicy } = await import('../../shared/policy/parse.ts')
  return { text, policy: parsePolicy(text, settings.chains, context), settings }
}

/** The published copy of the policy in force. Anyone could have written it, so no money rests on it. */
export function readSealed(home: Home): Sealed | undefined {
  const text = readText(home.sealed)
  if (text === undefined) return undefined
  try {
    return parse(Sealed, JSON.parse(text))
  } catch (cause) {
    throw new PurserError(
      'invalid_policy',
      `${home.sealed} is damaged.`,
      'Run `purser unlock`, which writes it again.',
      cause,
    )
  }
}

export function readVaultFile(home: Home): VaultFile {
  const text = readText(home.vault)
  if (text === undefined) throw notInitialized()
  return parseVaultFile(text)
}
