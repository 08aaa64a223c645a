import { type Stats, unwatchFile, watchFile } from 'node:fs'

const WATCH_EVERY_MS = 250
const SAVING_MS = 1000

/**
 * Calls back after each change of a file, and returns what ends that. An editor empties or moves a file
 * as it saves, and an empty config means the defaults, so an empty file is given time to fill.
 */
export function watchSaves(file: string, onSaved: () => void, savingMs = SAVING_MS): () => void {
  let waiting: NodeJS.Timeout | undefined

  function onChange({ size }: Stats): void {
    clearTimeout(waiting)
    if (size > 0) onSaved()
    else waiting = setTimeout(onSaved, savingMs).unref()
  }

  watchFile(file, { interval: WATCH_EVERY_MS, persistent: false }, onChange)
  return () => {
    clearTimeout(waiting)
    unwatchFile(file, onChange)
  }
}
