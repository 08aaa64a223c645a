import { existsSync } from 'node:fs'
import { type Mark, markOf } from '../../shared/config/network.ts'
import { readConfig, readVaultFile } from './drafts.ts'
import type { Home } from './home.ts'

/**
 * What the vault's open fields say, or before there is one, what config.json would make. A file that is
 * damaged is reported by whatever needs it.
 */
export function claimedMark(home: Home): Mark | undefined {
  try {
    if (existsSync(home.vault)) return markOf(readVaultFile(home))
    return readConfig(home.config).network === 'testnet' ? 'testnet' : undefined
  } catch {
    return undefined
  }
}
