import { appendFileSync, copyFileSync, existsSync, renameSync, statSync, truncateSync } from 'node:fs'
import type { Config } from '../../shared/config/config.ts'
import { messageOf } from '../../shared/errors.ts'
import { visible } from '../../shared/wording/text.ts'

const MAX_FILE_BYTES = 1024 * 1024
const OLD_FILES = 3
const MAX_LINE_CHARACTERS = 4000
/** A shorter part of a URL is a word such as "v2" or "ethereum", and not a key. */
const KEY_LIKE = /[\w-]{16,}/g
const REDACTED = '[redacted]'

export interface Log {
  write(message: string): void
  /** Learns the keys in a config, which a node's error may repeat without the URL around them. */
  hide(config: Config): void
}

function secretsIn({ chains, alerts, companion, rgb }: Config): string[] {
  const services = [alerts?.webhook, companion.webhook, rgb].filter((service) => service !== undefined)
  const urls = [...Object.values(chains).flatMap(({ rpc }) => rpc ?? []), ...services.map(({ url }) => url)]
  const keys = urls.flatMap((url) => {
    const { password, pathname, search } = new URL(url)
    return [password, ...(`${pathname}${search}`.match(KEY_LIKE) ?? [])]
  })
  return [...keys, ...services.map(({ token }) => token ?? '')].filter(Boolean)
}

/** A URL keeps only its scheme, host and port, since keys go in all its other parts. */
function redacted(message: string, secrets: Set<string>): string {
  let text = message
  for (const secret of secrets) text = text.replaceAll(secret, REDACTED)
  return text
    .slice(0, MAX_LINE_CHARACTERS)
    .replace(/(?<=\w:\/\/)(?:[^\s/]*@)?([^\s/?#]+)(\S*)/g, (_url, host, rest) => (rest ? `${host}/…` : host))
    .replace(/\bpurser_[\w-]{20,}|(?<=Bearer )[\w.~+/=-]{16,}/g, REDACTED)
}

/** The file is copied and emptied, not renamed, because it is also this process's stderr. */
function rotate(file: string): void {
  for (let age = OLD_FILES - 1; age >= 1; age--)
    if (existsSync(`${file}.${age}`)) renameSync(`${file}.${age}`, `${file}.${age + 1}`)
  copyFileSync(file, `${file}.1`)
  truncateSync(file)
}

/** One line for each message, without secrets, in at most four files of 1 MiB. `echo` repeats it on stderr. */
export function openLog(file: string, echo: boolean): Log {
  const secrets = new Set<string>()
  return {
    hide(config) {
      for (const secret of secretsIn(config)) secrets.add(secret)
    },
    write(message) {
      const line = `${new Date().toISOString()} ${visible(redacted(message, secrets).replace(/\s*\n\s*/g, ' | '))}\n`
      if (echo) process.stderr.write(line)
      try {
        const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0
        if (size + Buffer.byteLength(line) > MAX_FILE_BYTES) rotate(file)
        appendFileSync(file, line, { mode: 0o600 })
      } catch (error) {
        if (echo) process.stderr.write(`The log cannot be written: ${messageOf(error)}\n`)
      }
    },
  }
}
