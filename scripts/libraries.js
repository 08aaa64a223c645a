// What every bundle does with its libraries: it shares copies, and records which ones it holds.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const root = join(import.meta.dirname, '..')
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'))
const { packages } = readJson('package-lock.json')
const folderOf = (file) =>
  /node_modules\/(.*\/node_modules\/)?(@[^/]+\/)?[^/]+/.exec(file.replaceAll('\\', '/'))?.[0]
const nameOf = (folder) => folder.split('node_modules/').at(-1)
const majorOf = (folder) => packages[folder].version.split('.')[0]
const newestFirst = (a, b) => packages[b].version.localeCompare(packages[a].version, 'en', { numeric: true })

/** WDK, ethers and scure each pin their own release of these, so npm installs many. */
const SHARED = /^(@noble\/(hashes|curves)|@scure\/base)(\/|$)/

/** The newest installed copy of a package with the same major version, and so the same API. */
function newestCopyOf(folder) {
  const isCompatible = (other) => nameOf(other) === nameOf(folder) && majorOf(other) === majorOf(folder)
  const shipped = Object.keys(packages).filter((other) => !packages[other].dev && isCompatible(other))
  return shipped.sort(newestFirst)[0] ?? folder
}

/** By output path: each bundled package's folder, and whether Purser's own source imports it. */
const bundles = new Map()

function record(outdir, { inputs, outputs }) {
  const isOwn = (file) => !folderOf(file)
  const imports = Object.entries(inputs).flatMap(([file, { imports }]) => (isOwn(file) ? imports : []))
  const direct = new Set(imports.map(({ path }) => folderOf(path)))
  const held = Object.values(outputs).flatMap((output) => Object.entries(output.inputs))
  const bundle = bundles.get(outdir) ?? new Map()
  bundles.set(outdir, bundle)
  for (const [file, { bytesInOutput }] of held) {
    const folder = folderOf(file)
    if (folder && bytesInOutput > 0) bundle.set(folder, bundle.get(folder) || direct.has(folder))
  }
  // A package that only re-exports others, as lit does, leaves no bytes of its own.
  for (const folder of direct) if (folder) bundle.set(folder, true)
}

/** An esbuild plugin. */
export const libraries = {
  name: 'libraries',
  setup({ initialOptions, onResolve, onEnd, resolve }) {
    initialOptions.metafile = true
    onResolve({ filter: SHARED }, async ({ path, resolveDir, pluginData }) => {
      if (pluginData === libraries.name) return undefined
      // Always as an import, or a `require` would bring the same package's CommonJS build as well.
      const from = (folder) =>
        resolve(path, { kind: 'import-statement', resolveDir: folder, pluginData: libraries.name })
      const pinned = await from(resolveDir)
      if (pinned.errors.length > 0) return pinned
      return from(join(root, newestCopyOf(folderOf(pinned.path))))
    })
    onEnd(({ metafile }) => metafile && record(initialOptions.outdir ?? initialOptions.outfile, metafile))
  },
}

/** Lists the exact releases that the built files hold, for whoever audits an installed Purser. */
export function writeLibraryList(file) {
  const listOf = (bundle) =>
    [...bundle.keys()].sort().map((folder) => {
      const { version, license } = readJson(folder, 'package.json')
      return { name: nameOf(folder), version, license, folder, direct: bundle.get(folder) }
    })
  const lists = [...bundles.keys()].sort().map((outdir) => [outdir, listOf(bundles.get(outdir))])
  writeFileSync(file, `${JSON.stringify(Object.fromEntries(lists), null, 2)}\n`)
}
