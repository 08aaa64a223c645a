import { hasCode, messageOf, PurserError } from '../errors.ts'

/** RocksDB says only "Batch was not applied". The write may still have reached the disk in full. */
export function writeFailure(cause: unknown, then: string): PurserError {
  return new PurserError(
    'store_unavailable',
    `A record could not be written, most likely because the disk is full (${messageOf(cause)}).`,
    `The owner makes room and runs \`purser unlock\`. ${then}`,
    cause,
  )
}

/** Whether RocksDB could not write. It gives no code. */
export const isStoreFailure = (error: unknown): boolean =>
  !hasCode(error, 'ENOSPC', 'EDQUOT') &&
  /Batch was not applied|No space left on device|Disk quota exceeded/.test(messageOf(error))

/** Rethrows an error, in plain words where a full disk is its cause. */
export function explainFullDisk(error: unknown): never {
  const isRaw =
    !(error instanceof PurserError) && (isStoreFailure(error) || hasCode(error, 'ENOSPC', 'EDQUOT'))
  throw isRaw ? writeFailure(error, 'Then repeat the call.') : error
}
