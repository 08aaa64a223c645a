import type { Mode } from '../../shared/config/gate.ts'
import { describeFreeze } from '../../shared/wording/freeze.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { freeze } from '../owner/freeze.ts'
import { type Define, homeOf } from './command.ts'
import { report } from './output.ts'

/** A broken config must not make a freeze look failed. */
function modeOf(home: Home): Mode | undefined {
  try {
    return readConfig(home.config).mode
  } catch {
    return undefined
  }
}

const define: Define = (command) => {
  command.action(async () => {
    const home = homeOf(command)
    await freeze(home)
    report(command, { frozen: true }, [
      describeFreeze(modeOf(home)),
      'It holds after a restart too, until `purser unfreeze`.',
    ])
  })
}
export default define
