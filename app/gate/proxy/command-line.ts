import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { resolve } from 'node:path'

const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g
const NEEDS_SHELL = /^\w+=|\s(&&|\|\|?|;)\s/

/**
 * A server's program and arguments. Cursor's entries may hold a whole command line in "command", so one that has
 * spaces and names no file is split at them.
 */
export function commandLineOf(command: string, args: string[], cwd = '.'): string[] {
  if (
    !/\s/.test(command) ||
    ['', '.exe', '.cmd', '.bat'].some((end) => existsSync(resolve(cwd, command + end)))
  )
    return [command, ...args]
  if (NEEDS_SHELL.test(command) && process.platform !== 'win32')
    return ['/bin/sh', '-c', `${command} "$@"`, 'sh', ...args]
  const words = (command.match(WORD) ?? []).map((word) =>
    word.replace(/^~(?=\/)/, homedir).replace(/"([^"]*)"|'([^']*)'/g, '$1$2'),
  )
  return [...words, ...args]
}
