import { existsSync, readFileSync } from 'node:fs'
import { newKeys } from '../../app/owner/keys.ts'
import { cacheFile, writeCache } from '../../scripts/solidity.js'

const SOURCE = readFileSync(new URL('../../app/owner/keys.ts', import.meta.url), 'utf8')
const known = new Map()

async function load(passphrase) {
  const file = cacheFile('keys', [passphrase, SOURCE])
  if (!existsSync(file)) writeCache(file, await newKeys(passphrase))
  return JSON.parse(readFileSync(file, 'utf8'), (_, value) =>
    value?.type === 'Buffer' ? Buffer.from(value.data) : value,
  )
}

/** `newKeys`, derived once for all test files, since Argon2id is slow on purpose. */
export function sharedKeys(passphrase) {
  if (!known.has(passphrase)) known.set(passphrase, load(passphrase))
  return known.get(passphrase)
}
