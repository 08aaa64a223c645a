import { cpSync, rmSync } from 'node:fs'

/** Stops the wallet and copies its home. What it returns stops it again, and puts the copy back. */
export async function copyHome(t, { home: { dir }, stop }) {
  const copy = `${dir}-copy`
  await stop()
  cpSync(dir, copy, { recursive: true, filter: (path) => !path.endsWith('.sock') })
  t.teardown(() => rmSync(copy, { recursive: true }))
  return async () => {
    await stop()
    rmSync(dir, { recursive: true })
    cpSync(copy, dir, { recursive: true })
  }
}
