import { createReadStream, createWriteStream, existsSync, mkdtempSync, rmSync } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { PASSPHRASE_HEADER } from '../../../shared/messages/safekeeping-api.ts'
import { alreadyInitialized } from '../../../shared/store/vault-file.ts'
import { sendJson } from '../../daemon/web.ts'
import { refuseOnDevice } from '../../features/pairing/paired.ts'
import type { Home } from '../../home/home.ts'
import { backUp, restore } from '../backup/backup.ts'
import { ownerKeys } from '../keys.ts'

/** GET makes a backup and sends it, and POST restores the one that is sent. Each takes the passphrase anew. */
export async function serveBackup(
  home: Home,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  refuseOnDevice(home, 'make or restore a backup')
  const passphrase = decodeURIComponent(String(request.headers[PASSPHRASE_HEADER] ?? ''))
  const dir = mkdtempSync(join(tmpdir(), 'purser-backup-'))
  const file = join(dir, 'backup')
  try {
    if (request.method === 'GET') {
      await backUp(home, await ownerKeys(home, passphrase), file)
      return await pipeline(createReadStream(file), response)
    }
    if (existsSync(home.vault)) throw alreadyInitialized()
    await pipeline(request, createWriteStream(file))
    sendJson(response, 200, await restore(home, file, passphrase))
  } catch (error) {
    // The name of the temporary copy would mean nothing to the owner.
    if (!hasCode(error, 'not_a_backup')) throw error
    throw new PurserError('not_a_backup', 'This file is not a Purser backup.', 'Choose another.', error)
  } finally {
    rmSync(dir, { recursive: true, force: true })
  }
}
