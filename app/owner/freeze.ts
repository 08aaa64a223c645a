import { existsSync, writeFileSync } from 'node:fs'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { within } from '../../shared/time.ts'
import { ifRunning } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'

const PATIENCE_MS = 3000

/** Needs no key and no daemon. The file comes first, since the isolate looks for it before each decision. */
export async function freeze(home: Home): Promise<void> {
  if (existsSync(home.vault)) writeFileSync(home.frozen, '')
  else if (!isPaired(home)) throw notInitialized()
  await ifRunning(home, ({ wallet }) => {
    const heard = wallet('freeze', {})
    // Here the file holds whether or not a stuck daemon hears of it. A paired device has only the server's word.
    return isPaired(home) ? heard : within(PATIENCE_MS, heard)
  })
}
