// The Node side. Code is split so that a command loads only what it uses.
import { chmodSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { libraries } from '../libraries.js'

rmSync('dist/chunks', { recursive: true, force: true })
const options = {
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // V8 keeps the source in memory. Names stay, for the traces in the daemon's log.
  minifyWhitespace: true,
  minifySyntax: true,
  // These load native addons or binaries from their own package folders.
  external: [
    'corestore',
    'hypercore',
    'write-file-atomic',
    'hyperbee',
    'hypercore-crypto',
    'hyperdht',
    'pear-runtime',
    'sodium-native',
    'fs-native-extensions',
    'electron',
  ],
  // jsonc-parser's `main` is a UMD build that cannot be bundled.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // Bundled CommonJS packages require Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [libraries],
  logLevel: 'warning',
}

// Loading a command's twenty chunks takes longer than running it, so the two commands that must start
// fastest also come as one file. app/cli/bin.ts chooses it for them, and it leaves out all the others.
const QUICK_COMMANDS = /cli.(status|mcp)\.ts$/
// Compiling is a fifth of their time, so the file also lacks what only other commands load, such as YAML.
const FOR_OTHER_COMMANDS = /(policy.parse|owner.vault)\.ts$/
const onlyQuickCommands = {
  name: 'only-quick-commands',
  setup({ onResolve }) {
    onResolve({ filter: /\.ts$/ }, ({ path, importer, kind, resolveDir }) => {
      const file = join(resolveDir, path)
      const isCommand = /(table|commands)\.ts$/.test(importer)
      const isUnused = isCommand ? !QUICK_COMMANDS.test(file) : FOR_OTHER_COMMANDS.test(file)
      return kind === 'dynamic-import' && isUnused ? { external: true } : undefined
    })
  },
}

await Promise.all([
  build({
    ...options,
    splitting: true,
    entryPoints: {
      cli: 'app/cli/main.ts',
      daemon: 'app/daemon/main.ts',
      desktop: 'app/desktop/main.ts',
      scanner: 'app/gate/provenance/scanner.ts',
    },
  }),
  build({
    ...options,
    // In one ES module, every `import` of an outside package would run at the start, however lazy its importer.
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    banner: { js: "'use strict'; const moduleUrl = require('node:url').pathToFileURL(__filename).href;" },
    define: { 'import.meta.url': 'moduleUrl' },
    plugins: [onlyQuickCommands, libraries],
    entryPoints: { 'cli-quick': 'app/cli/main.ts' },
  }),
  build({ ...options, banner: {}, entryPoints: { purser: 'app/cli/bin.ts' } }),
])
chmodSync('dist/purser.js', 0o755)
