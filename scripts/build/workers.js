// The Bare side. A bundle starts in a third of the time and half the memory of the loose packages.
import { readdirSync, rmSync } from 'node:fs'
import { build } from 'esbuild'
import { libraries } from '../libraries.js'

const entryPoints = readdirSync('workers').filter((file) => file.endsWith('.ts'))

// WDK brings every language of zod's messages and of BIP-39's words. The isolate uses neither.
const withoutOtherLanguages = {
  name: 'without-other-languages',
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: '' }))
    onLoad({ filter: /bip39.src.wordlists.\w+\.json$/ }, ({ path }) =>
      path.endsWith('english.json') ? undefined : { contents: '' },
    )
  },
}

// The isolate only derives its Bitcoin key with WDK. This leaves out WDK's own network clients, coin
// selection and message signing, which need Node's modules, and the WIF export of its BIP-32 library.
const onlyBitcoinDerivation = {
  name: 'only-bitcoin-derivation',
  setup({ onResolve, onLoad, resolve }) {
    // It imports @noble/hashes without declaring it, by the paths of version 1.
    onResolve({ filter: /^@noble\/hashes\/(hmac|sha2)$/ }, ({ path, importer, kind, resolveDir }) =>
      importer.includes('wdk-wallet-btc') ? resolve(`${path}.js`, { kind, resolveDir }) : undefined,
    )
    const filter =
      /^(@mempool\/electrum-client|@bitcoinerlab\/(coinselect|descriptors)|bitcoinjs-message|wif)$/
    onResolve({ filter }, ({ path }) => ({ path, namespace: 'unused' }))
    onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'module.exports = { DescriptorsFactory: () => ({}) }',
    }))
    onResolve({ filter: /^buffer$/ }, ({ path }) => ({ path, namespace: 'global' }))
    onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'module.exports = { Buffer }' }))
  },
}

rmSync('dist/workers', { recursive: true, force: true })
await build({
  entryPoints: entryPoints.map((file) => `workers/${file}`),
  outdir: 'dist/workers',
  bundle: true,
  splitting: true,
  format: 'esm',
  // The browser builds of ethers and its hashes need none of Node's modules.
  platform: 'browser',
  target: 'es2023',
  minifyWhitespace: true,
  minifySyntax: true,
  plugins: [withoutOtherLanguages, onlyBitcoinDerivation, libraries],
  alias: { 'sodium-universal': 'sodium-native' },
  external: [
    'bare-*',
    'autobase',
    'b4a',
    'compact-encoding',
    'hyperblobs',
    'hyperswarm',
    'protomux',
    'protomux-wakeup',
    'corestore',
    'hyperbee',
    'hypercore',
    'hypercore-crypto',
    'hyperdht',
    'sodium-native',
  ],
  logLevel: 'warning',
})
