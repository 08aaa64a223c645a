import { sha256 } from '@noble/hashes/sha2.js'
import b4a from 'b4a'

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/** SHA-256 of a JSON value, in hex. The order of keys does not matter. */
export function digestOf(value: unknown): string {
  return b4a.toString(b4a.from(sha256(b4a.from(JSON.stringify(value, withSortedKeys)))), 'hex')
}
