import { existsSync, writeFileSync } from 'node:fs'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { ifRunning } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'

/** Needs no key and no daemon. The file comes first, since the isolate looks for it before each decision. */
export async function freeze(home: Home): Promise<void> {
  if (existsSync(home.vault)) writeFileSync(home.frozen, '')
  else if (!isPaired(home)) throw notInitialized()
  await ifRunning(home, ({ wallet }) => wallet('freeze', {}))
}
