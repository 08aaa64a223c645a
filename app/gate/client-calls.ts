// A client's own web and shell tools are not behind a gate. Their hook can only have the client ask its user, and
// does so where the policy would ask about a fetch of the same links with the same text.
import { isLoopbackHost } from '../../shared/config/loopback.ts'
import type { ClientCall } from '../../shared/messages/gate-api.ts'
import { ask, type Violation } from '../../shared/money/proposal.ts'
import { hostOf } from '../../shared/policy/roles.ts'
import { valuesIn } from './provenance/disguise.ts'
import { linkAt } from './session/cargo.ts'
import { holdsKeys } from './session/files.ts'

const MAX_LINKS = 100
const NETWORK_PROGRAM =
  /(?:^|[\s;|&(`$/'"])(?:curl|wget|https?|httpie|xh|aria2c|nc|ncat|netcat|socat|telnet|s?ftp|ssh|scp|rsync|dig|nslookup|ping|iwr|irm|invoke-webrequest|invoke-restmethod|open|xdg-open|gh (?:api|gist|issue|pr))(?:\.exe)?\s/i
/** These reach the network only where they are given a link. */
const LINK_TAKER =
  /\b(?:git (?:clone|push|pull|fetch|remote|submodule|ls-remote)|npm|npx|pnpm|yarn|bunx?|pip3?|uvx?|python3?|node|deno|ruby|perl|php|powershell|pwsh|base64)\b|\/dev\/tcp\//i
const WHOLE_ENVIRONMENT = /(?:^|[;&|(`]\s*)(?:env|printenv|set)\s*(?:[|)`>]|$)/
/** An identity file and a certificate are used by the program, and not sent. */
const USES_KEY = /(?:\s-i|--(?:key|cert|cacert|env-file)|(?:^|[;&]\s*)(?:source|\.))[ =]\S+/g

/** To other programs `socket.io` is a package, so only with `bareToo` does a host need no scheme. */
function linksIn(command: string, bareToo: boolean): string[] {
  const written = command.match(/\b(?:https?|ftps?|wss?):\/\/[^\s'"`<>|;)]+/gi) ?? []
  const hosts = new Set(written.map(hostOf))
  const found = valuesIn(bareToo ? command : '').flatMap((value) => {
    if (value.kind === 'email' && /[a-z]$/.test(value.key)) return value.key.replace(/.*@/, 'ssh://')
    return value.kind === 'link' ? linkAt(command, value) : []
  })
  const bare = found
    .filter((link) => !hosts.has(hostOf(link)))
    .map((link) => link.replace(/^(?:\w+:\/\/)?/, 'https://'))
  return [...new Set([...written, ...bare])].slice(0, MAX_LINKS)
}

/** The arguments of the fetch that a call amounts to, or nothing if it stays on this machine. */
export function asFetch({ url, command = '' }: ClientCall): { urls: string[]; command?: string } | undefined {
  if (url !== undefined) return { urls: [url] }
  const connects = NETWORK_PROGRAM.test(`${command} `)
  const links =
    connects || LINK_TAKER.test(command)
      ? linksIn(command, connects || /\b(?:git|base64) /.test(command))
      : []
  const urls = links.filter((link) => !isLoopbackHost(hostOf(link) ?? ''))
  if (urls.length > 0) return { urls, command }
  // The host may be an address, or come from a variable.
  return connects && links.length === 0 ? { urls: ['https://unknown.invalid'], command } : undefined
}

/** What only a shell can do: send a file of keys without the agent having read it, or speak as the user. */
export function shellViolations(call: ClientCall): Violation[] {
  const { command = '' } = call
  if (/\bpurser\S*\s(?:.*\s)?hook\s+(?:record|uninstall)\b/.test(command.slice(0, 10_000)))
    return [
      ask(
        'own-hooks',
        "The command runs Purser's hook, which could pass text off as your prompt, or removes it.",
      ),
    ]
  if (!command || !asFetch(call)) return []
  const words = command.replace(USES_KEY, ' ').split(/[\s'"`<>|;&()=@]+/)
  const sendsKeys =
    WHOLE_ENVIRONMENT.test(command) || words.some((word) => !word.includes('://') && holdsKeys(word))
  return sendsKeys
    ? [ask('key-file', 'The command reaches the network, and reads a file of keys or the environment.')]
    : []
}
