import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { parse } from 'jsonc-parser'
import type { Config } from '../../shared/config/config.ts'
import { PurserError } from '../../shared/errors.ts'
import { readConfig } from '../home/drafts.ts'
import { findHome, type Home, readText } from '../home/home.ts'

/** The home for `--config FILE`: the one given as a flag, else the file's folder if that is a home, else the usual. */
export function homeForConfig(file: string | undefined, flag: string | undefined): Home {
  const beside = file === undefined ? undefined : findHome(dirname(resolve(file)))
  return !flag && beside && existsSync(beside.vault) ? beside : findHome(flag)
}

/** A gate's own config file. Where it says nothing of the mode or of approvals, the home's config does. */
export function readGateConfig(file: string, home: Config): Config {
  const text = readText(file)
  if (text === undefined) {
    throw new PurserError(
      'invalid_config',
      `There is no config at ${file}.`,
      'Check the path given as --config.',
    )
  }
  const own = readConfig(file)
  const stated = Object.keys(parse(text) ?? {})
  return {
    ...own,
    mode: stated.includes('mode') ? own.mode : home.mode,
    approvals: stated.includes('approvals') ? own.approvals : home.approvals,
  }
}

/** A remote daemon judges by its own config, so a stricter one here must not seem to be in force. */
export function refuseOwnSettings(file: string): void {
  const stated = Object.keys(parse(readText(file) ?? '') ?? {})
  const key = ['mode', 'policy', 'approvals'].find((each) => stated.includes(each))
  if (!key) return
  throw new PurserError(
    'invalid_config',
    `${file} sets "${key}", and with --url only the daemon's own config and policy count.`,
    'Take it out of this file, and set it on the server.',
  )
}
