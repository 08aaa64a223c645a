import { readdirSync, readFileSync } from 'node:fs'
import test from 'brittle'

test('only wallet/keys can reach the seed, and only the judge grants', (t) => {
  const sources = ['wallet', 'workers', 'shared', 'app', 'ui']
    .flatMap((top) =>
      readdirSync(top, { recursive: true }).map((file) => `${top}/${file.replaceAll('\\', '/')}`),
    )
    .filter((file) => file.endsWith('.ts') && !file.startsWith('wallet/keys/'))
  const matching = (pattern) => sources.filter((file) => pattern.test(readFileSync(file, 'utf8')))
  t.alike(matching(/keys\/(vault|phrase)\.ts|from '@tetherto\//), [])
  t.alike(matching(/\bwithGrant\b/), ['wallet/core/judge.ts'])
})
