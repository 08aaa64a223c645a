import { readFileSync } from 'node:fs'
import test from 'brittle'
import { built } from '../../app/home/install.ts'
import { importsOf } from './imports.js'

/** The desktop app's own package brings these. */
const OF_THE_SHELL = ['electron', 'pear-runtime']
/** Found by its path, and never imported. */
const ANVIL = '@foundry-rs/anvil'

const readJson = (...path) => JSON.parse(readFileSync(built(...path), 'utf8'))

test('the dependencies are exactly what the build leaves unbundled', async (t) => {
  const { dependencies } = readJson('..', 'package.json')
  const imported = (await importsOf(built())).map((path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0])
  const needed = [...new Set([ANVIL, ...imported])].filter((name) => !OF_THE_SHELL.includes(name))
  t.alike(Object.keys(dependencies).sort(), needed.sort(), 'a bundled package belongs in devDependencies')
})

test('an audit without the development packages sees every bundled library', (t) => {
  const { dependencies } = readJson('..', 'package.json')
  const { packages } = readJson('..', 'package-lock.json')
  const held = Object.values(readJson('libraries.json')).flat()
  const imported = held.filter(({ name, direct }) => direct && !dependencies[name]).map(({ name }) => name)
  t.alike(
    Object.keys(readJson('..', 'bundled', 'package.json').dependencies).sort(),
    [...new Set(imported)].sort(),
    'bundled/package.json names what the source imports; after editing it, run `npm install`',
  )
  const isAudited = ({ folder, version }) => packages[folder]?.version === version && !packages[folder].dev
  t.alike(
    held.filter((library) => !isAudited(library)),
    [],
    'the lockfile has each as a production package',
  )
})

test('a bundle holds one copy of each major version of its cryptography', (t) => {
  const bundles = readJson('libraries.json')
  const majors = (bundle, pattern) =>
    bundles[bundle]
      .filter(({ name }) => pattern.test(name))
      .map(({ name, version }) => `${name} ${version.split('.')[0]}`)
      .sort()
  // WDK and ethers are written for version 1 of noble, and scure for version 2. WDK signs with a third package.
  t.alike(majors('dist/workers', /^(@noble\/(hashes|curves|secp256k1)|secp256k1|elliptic)$/), [
    '@noble/curves 1',
    '@noble/curves 2',
    '@noble/hashes 1',
    '@noble/hashes 2',
    '@noble/secp256k1 2',
  ])
  for (const bundle of Object.keys(bundles)) {
    const copies = majors(bundle, /^@(noble|scure)\//)
    t.alike(copies, [...new Set(copies)], bundle)
  }
})
