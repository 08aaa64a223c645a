// Bundles a test file for Node. Loading the same source through tsx costs each file about a second more.
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'

/** Each module keeps its own place, so that paths relative to it still hold. */
const ownImportMeta = {
  name: 'own-import-meta',
  setup({ onLoad }) {
    onLoad({ filter: /\.[jt]s$/ }, ({ path }) => {
      const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) }
      const contents = readFileSync(path, 'utf8').replace(
        /import\.meta\.(url|filename|dirname)\b/g,
        (_, key) => JSON.stringify(meta[key]),
      )
      return { contents, loader: path.slice(-2) }
    })
  },
}

/** Returns the path of the program. `outdir` must be inside the checkout, where packages are found. */
export async function bundle(file, outdir) {
  await build({
    entryPoints: { test: file },
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // What the source imports lazily stays so.
    splitting: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
    target: 'node20',
    sourcemap: true,
    sourcesContent: false,
    plugins: [ownImportMeta],
    logLevel: 'silent',
  })
  return join(outdir, 'test.mjs')
}
