import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { PurserError } from '../../shared/errors.ts'

const resolver = createRequire(import.meta.url)

// The package names itself, which finds its root from the source and from the bundle alike.
const manifest = resolver.resolve('purser-wallet/package.json')

export const VERSION: string = resolver(manifest).version

/** The path of a file that `npm run build` makes. */
export function built(...path: string[]): string {
  return join(dirname(manifest), 'dist', ...path)
}

export function bareBinary(): string {
  const name = `bare-runtime-${process.platform}-${process.arch}`
  try {
    return resolver(name).bare
  } catch (cause) {
    const hint = 'Install Purser again with its optional dependencies.'
    throw new PurserError('no_runtime', `The Bare runtime (${name}) is not installed.`, hint, cause)
  }
}
