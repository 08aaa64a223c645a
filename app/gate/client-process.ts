import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { basename } from 'node:path'

/** Programs that only stand between a client and what it starts. */
const LAUNCHER = /^-?(sh|bash|dash|zsh|fish|ash|env|timeout|npx|npm( .*)?)$/
const MAX_LAUNCHERS = 5

interface Process {
  name: string
  parent: number
  startedAt: string
}

function describe(pid: number): Process {
  if (process.platform === 'linux') {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
    const nameEnd = stat.lastIndexOf(')')
    const fields = stat.slice(nameEnd + 2).split(' ')
    const name = stat.slice(stat.indexOf('(') + 1, nameEnd)
    return { name, parent: Number(fields[1]), startedAt: fields[19] ?? '' }
  }
  const line = execFileSync('/bin/ps', ['-o', 'ppid=,lstart=,comm=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  })
  const [parent, ...words] = line.trim().split(/\s+/)
  return {
    name: basename(words.slice(5).join(' ')),
    parent: Number(parent),
    startedAt: words.slice(0, 5).join(' '),
  }
}

/**
 * Names the client that started this process. MCP does not tell a server which conversation it serves, so this
 * is how a gate and a hook of one client are matched.
 */
export function clientProcess(): string {
  let pid = process.ppid
  try {
    let found = describe(pid)
    for (
      let skipped = 0;
      skipped < MAX_LAUNCHERS && found.parent > 1 && LAUNCHER.test(found.name);
      skipped++
    ) {
      pid = found.parent
      found = describe(pid)
    }
    return `${hostname()} ${pid} ${found.startedAt}`
  } catch {
    // Windows has no cheap way to look further than the parent.
    return `${hostname()} ${process.ppid}`
  }
}
