import type { Scope } from '../messages/approval.ts'
import { digestOf } from '../store/digest.ts'
import type { Rule } from './document.ts'

interface Allowed {
  server: string
  tool: string
  scope?: Scope
}

/** The rule that "for this session" and "always" stand for. Like any `allow`, it lifts only `unless_allowed` rules. */
export function allowanceFor({ server, tool, scope }: Allowed): Rule {
  return {
    id: `allow-${tool.slice(0, 100)}-${digestOf([server, tool, scope ?? null]).slice(0, 6)}`,
    match: { server, tool },
    ...(scope && { when: { arg: scope.arg, [scope.test]: scope.value } }),
    action: 'allow',
  }
}

export function describeAllowed({ server, tool, scope }: Allowed): string {
  const preposition = { host: 'at', under: 'in', equals: 'for' }
  const where = scope ? `${preposition[scope.test]} ${scope.value}` : 'with any arguments'
  return `${tool} on ${server} ${where}`
}
