// The Bare side. A bundle starts in a third of the time and half the memory of the loose packages.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import { libraries } from '../libraries.js'

const entryPoints = readdirSync('workers').filter((file) => file.endsWith('.ts'))

// WDK brings BIP-39's words in every language. The isolate uses only English.
const withoutOtherLanguages = {
  name: 'without-other-languages',
  setup({ onLoad }) {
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

// At its start Bare reads the source of every `import("…")` that it can find, and keeps two copies of each.
// It does not look inside a second pair of brackets, so what is loaded on first use costs nothing until then.
const unreadUntilImported = {
  name: 'unread-until-imported',
  setup({ onEnd }) {
    onEnd(({ metafile }) => {
      for (const file of Object.keys(metafile?.outputs ?? {}))
        writeFileSync(file, readFileSync(file, 'utf8').replace(/\bimport\(("[^"]+")\)/g, 'import(($1))'))
    })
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
  minify: true,
  plugins: [withoutOtherLanguages, onlyBitcoinDerivation, libraries, unreadUntilImported],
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
