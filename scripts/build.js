// Runs every step in scripts/build/. Each writes its part of dist/.
import { mkdirSync, readdirSync } from 'node:fs'
import { writeLibraryList } from './libraries.js'

const steps = new URL('build/', import.meta.url)
mkdirSync('dist', { recursive: true })
await Promise.all(readdirSync(steps).map((file) => import(new URL(file, steps))))
writeLibraryList('dist/libraries.json')
