import path from 'bare-path'
import { parseVaultFile, VAULT_FILE, type VaultFile } from '../../shared/store/vault-file.ts'
import { readIfPresent } from './disk.ts'

/** The vault as it is on disk: its public hints, and its secrets still encrypted. */
export function readVault(home: string): VaultFile | undefined {
  const text = readIfPresent(path.join(home, VAULT_FILE))
  return text === undefined ? undefined : parseVaultFile(text)
}
