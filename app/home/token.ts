import { hash, randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { quote } from '../../shared/wording/text.ts'
import { type Home, readText } from './home.ts'

export const newToken = (): string => `purser_${randomBytes(32).toString('base64url')}`

/** Tokens are kept and compared as digests, so neither the store nor the time of a comparison gives one away. */
export const tokenDigest = (token: string): string => hash('sha256', token)

export function rotateToken(home: Home): string {
  const token = newToken()
  writeFileSync(home.token, `${token}\n`, { mode: 0o600 })
  return token
}

/** The one token in a file, which may also be the whole output of `purser agent add`. */
export function readTokenFile(path: string): string {
  const hint = 'Save the token from `purser agent add NAME` there, as UTF-8, for this user to read.'
  let text: string
  try {
    text = readFileSync(path, 'utf8')
  } catch (cause) {
    throw new PurserError('usage', `The token file cannot be read: ${messageOf(cause)}.`, hint, cause)
  }
  const [token, ...others] = new Set(text.match(/purser_[\w-]{43}/g))
  if (token && others.length === 0) return token
  throw new PurserError('usage', `${path} holds ${token ? 'more than one' : 'no'} token of Purser's.`, hint)
}

/** The built-in agent's HTTP token, made on first use. It opens nothing of the owner's. */
export function agentToken(home: Home): string {
  if (home.remote) return readTokenFile(home.token)
  return readText(home.token)?.trim() || rotateToken(home)
}

export const tokenFileOf = (home: Home, name: string): string =>
  join(home.dir, 'agents', `${encodeURIComponent(name.trim().toLowerCase())}.token`)

/** The token of an agent that the owner added in this home. */
export function namedToken(home: Home, name: string): string {
  const token = readText(tokenFileOf(home, name))?.trim()
  if (token) return token
  throw new PurserError(
    'not_found',
    `This home has no token for an agent ${quote(name)}.`,
    'The owner adds one with `purser agent add NAME`.',
  )
}
