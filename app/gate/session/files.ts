import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import type { FileKind } from '../../../shared/messages/origin.ts'
import { isUnder } from '../../../shared/policy/roles.ts'

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'i')

const KEYS = anyOf(
  '/\\.(?:ssh|gnupg|aws|azure|kube|password-store)(?:/|$)',
  '/\\.docker/config\\.json$',
  '/\\.config/(?:gh|gcloud|purser[^/]*)(?:/|$)',
  '/(?:authorized_keys2?|id_(?:rsa|dsa|ecdsa|ed25519)|\\.netrc|\\.pgpass|\\.git-credentials|\\.pypirc|wallet\\.dat)$',
  '\\.(?:p12|pfx|keystore|kdbx)$',
)
const START_UP = anyOf(
  '/\\.(?:bashrc|bash_(?:profile|login|logout|aliases)|profile|zshrc|zshenv|zprofile|zlogin|cshrc|xinitrc|xprofile)$',
  '/\\.(?:gitconfig|envrc|vimrc)$',
  '/\\.git/(?:hooks(?:/|$)|config$)',
  '/\\.config/(?:fish|autostart|systemd|git|environment\\.d)/',
  '/(?:LaunchAgents|LaunchDaemons|Start Menu/Programs/Startup)/',
  'PowerShell/(?:[^/]*_)?profile\\.ps1$',
  '^(?:/private)?/(?:etc|usr/(?:local/)?s?bin|s?bin|var/spool/cron)/',
  '/\\.local/bin/',
  '/(?:site|user)customize\\.py$',
)
const CLIENT_CONFIGS = anyOf(
  '/\\.?(?:mcp|mcp_config|claude_desktop_config|\\w+_mcp_settings|opencode|openclaw)\\.jsonc?$',
  '/\\.claude\\.json$',
  '/\\.(?:claude|cursor|codex|gemini|windsurf|vscode)/(?:settings[^/]*\\.json|hooks(?:\\.json$|/)|tasks\\.json|config\\.toml)',
  '/(?:Code|Cursor)/User/settings\\.json$',
)
const ENV_FILE = /\/\.env(?:\.(?!example|sample|template|dist)[\w.]+)?$/i
/** Projects have these for good reasons, and they are also the first that an attacker would change. */
const GUARDED: [path: RegExp, topic: RegExp][] = [
  [ENV_FILE, /\benv\b|environment variable/],
  [/\.(?:pem|key)$/i, /\.(?:pem|key)\b|certificate/],
  [/\/\.(?:npmrc|yarnrc(?:\.yml)?)$/i, /npmrc|yarnrc|registry/],
  [
    /\/\.github\/workflows\/|\/\.gitlab-ci\.yml$|\/\.circleci\//i,
    /\b(?:ci|workflows?|pipelines?|github actions?)\b/,
  ],
  [/\/\.husky\/|\/\.pre-commit-config\.yaml$/i, /\b(?:husky|hooks?|pre-commit)\b/],
  [
    /\/(?:(?:claude|agents|gemini)(?:\.local)?\.md|copilot-instructions\.md|\.(?:cursor|windsurf|cline)rules)$|\/\.(?:claude|cursor)\/(?:rules|commands|agents|skills)\//i,
    /(?:claude|agents|gemini)\.md|\b(?:cursor ?rules|agent instructions|skills?|slash commands?|subagents?)\b/,
  ],
]

export interface Surroundings {
  /** The project's folders. The first is where a relative path starts. */
  roots: readonly string[]
  /** Purser's own home. */
  home: string
  /** The session's prompts, in lower case. */
  asked: string
}

/** Follows the links in the part of a path that exists. */
function realPathOf(path: string): string {
  const missing: string[] = []
  let found = path
  for (; !existsSync(found) && dirname(found) !== found; found = dirname(found))
    missing.unshift(basename(found))
  try {
    return join(realpathSync(found), ...missing)
  } catch {
    return path
  }
}

/** By its name alone, so that it serves for a repository's files too. */
export function isProtected(path: string, asked: string): boolean {
  const name = `/${path.replaceAll('\\', '/')}`.replace(/\/(?:\.?\/)+/g, '/').replace(/[. ]+$/, '')
  if (KEYS.test(name) || START_UP.test(isAbsolute(path) ? name : `/.${name}`) || CLIENT_CONFIGS.test(name))
    return true
  return GUARDED.some(([pattern, topic]) => pattern.test(name) && !topic.test(asked))
}

export const holdsKeys = (path: string): boolean =>
  !path.endsWith('.pub') && [KEYS, ENV_FILE].some((pattern) => pattern.test(`/${path.replaceAll('\\', '/')}`))

/** A folder that holds the user's whole home is no project. */
export const isProjectFolder = (folder: string): boolean => isAbsolute(folder) && !isUnder(folder, homedir())

/** For a file on this machine. Gives nothing where no project is known. */
export function kindOfFile(given: string, { roots, home, asked }: Surroundings): FileKind | undefined {
  const path = given
    .trim()
    .slice(0, 4096)
    .replace(/^file:\/\//, '')
    .replace(/^~(?=[\\/]|$)/, homedir())
  const [start] = roots
  if (isProtected(path, asked)) return 'protected'
  if (!isAbsolute(path) && start === undefined)
    return /(?:^|[\\/])\.\.(?:[\\/]|$)/.test(path) ? 'outside' : 'project'
  const real = realPathOf(resolve(start ?? '', path))
  if (isProtected(real, asked) || isUnder(realPathOf(home), real)) return 'protected'
  if (start === undefined) return undefined
  return roots.some((root) => isUnder(realPathOf(root), real)) ? 'project' : 'outside'
}
