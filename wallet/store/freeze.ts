import fs from 'bare-fs'
import path from 'bare-path'
import * as v from 'valibot'
import { FREEZE_FILE } from '../../shared/config/sealed.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Store } from '../../shared/store/store.ts'
import { writeAtomically } from './disk.ts'
import type { Journal } from './journal.ts'

export const ON_REQUEST = 'It was frozen on request.'

export interface Freeze {
  /** Why the wallet is frozen, if it is. */
  reason(): string | undefined
  set(reason: string): void
  lift(): void
}

export const hasFreezeFile = (home: string): boolean => fs.existsSync(path.join(home, FREEZE_FILE))

export const writeFreezeFile = (home: string): void => writeAtomically(path.join(home, FREEZE_FILE), '')

export async function storedFreeze(store: Store): Promise<string | undefined> {
  return store.get('frozen', v.string())
}

/** A freeze is kept in the journal and as a file, so that removing only one of them lifts nothing. */
export async function openFreeze(
  home: string,
  store: Store,
  journal: Journal,
  log: (message: string) => void,
): Promise<Freeze> {
  let reasons = await storedFreeze(store)

  function set(reason: string): void {
    if (reasons?.includes(reason)) return
    reasons = reasons ? `${reasons} ${reason}` : reason
    store.put('frozen', reasons)
    journal.append({ type: 'wallet.frozen', summary: `The wallet is frozen. ${reason}` })
    // The journal holds the freeze, and what else follows from it must not depend on a file in the agent's reach.
    try {
      writeFreezeFile(home)
    } catch (error) {
      log(`The freeze file cannot be written: ${messageOf(error)}`)
    }
  }

  return {
    set,
    reason() {
      if (reasons === undefined && hasFreezeFile(home)) set(ON_REQUEST)
      return reasons
    },
    lift() {
      fs.rmSync(path.join(home, FREEZE_FILE), { force: true, recursive: true })
      if (reasons === undefined) return
      reasons = undefined
      store.put('frozen', undefined)
      journal.append({ type: 'wallet.unfrozen', summary: 'The owner lifted the freeze.' })
    },
  }
}
