// The page. Each screen is a chunk of its own, fetched when it is first shown.
import { rmSync } from 'node:fs'
import { build } from 'esbuild'
import { libraries } from '../libraries.js'

rmSync('dist/ui', { recursive: true, force: true })
await build({
  entryPoints: ['ui/main.ts', 'ui/index.html', 'ui/logo.svg', 'ui/styles/app.css'],
  outdir: 'dist/ui',
  entryNames: '[name]',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2023',
  minify: true,
  plugins: [libraries],
  logLevel: 'warning',
})
