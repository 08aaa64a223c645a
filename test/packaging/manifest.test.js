import { readFileSync } from 'node:fs'
import test from 'brittle'
import { built } from '../../app/home/install.ts'
import { importsOf } from './imports.js'

/** The desktop app's own package brings these. */
const OF_THE_SHELL = ['electron', 'pear-runtime']
/** Found by its path, and never imported. */
const ANVIL = '@foundry-rs/anvil'

test('the dependencies are exactly what the build leaves unbundled', async (t) => {
  const { dependencies } = JSON.parse(readFileSync(built('..', 'package.json'), 'utf8'))
  const imported = (await importsOf(built())).map((path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0])
  const needed = [...new Set([ANVIL, ...imported])].filter((name) => !OF_THE_SHELL.includes(name))
  t.alike(Object.keys(dependencies).sort(), needed.sort(), 'a bundled package belongs in devDependencies')
})
