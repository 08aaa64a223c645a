import { within } from '../../shared/time.ts'
import { ifRunning } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import { remark, yellow } from './output.ts'

const PATIENCE_MS = 5000

/** Tells a person why a command waits. It goes on waiting, since the daemon may yet do what was asked. */
export async function sayIfStuck(home: Home): Promise<void> {
  if (isPaired(home)) return
  const answers = await ifRunning(
    home,
    async ({ call }) => !!(await within(PATIENCE_MS, call('purser/status', {}))),
  )
  if (answers !== false) return
  remark([
    yellow('Purser does not answer, and agents may still be paying. `purser freeze` works without it.'),
    'Still waiting. Ctrl-C does not take back what was already asked.',
  ])
}
