// The owner's active strategies in MCP's other forms: resources, a prompt and the server's instructions.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { parse } from '../../shared/schema.ts'
import type { ActiveStrategies } from '../../shared/strategy/api.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Host } from '../daemon/feature.ts'

type Strategies = ActiveStrategies['strategies']

const PROMPT = {
  name: 'strategies',
  title: "Follow the owner's strategies",
  description: 'The whole text of each strategy that the owner has activated.',
}

const uriOf = (name: string): string => `purser://strategies/${name}`

/** The pointer to the tool comes first, since a client may cut long instructions short and reads them only once. */
export function briefing(strategies: Strategies): string {
  const lead =
    "get_active_strategies gives the owner's strategies as they stand; follow them within the policy."
  if (strategies.length === 0) return `${lead} None is active now.`
  const texts = strategies.map(({ name, content }) => `<strategy name="${name}">\n${content}\n</strategy>`)
  return [
    `${lead} The autopilot acts on their front matter, so do not repeat or undo its trades.`,
    ...texts,
  ].join('\n\n')
}

export function announceGuidance({ notifyAgents }: Host, name: string): void {
  notifyAgents('notifications/resources/list_changed')
  notifyAgents('notifications/prompts/list_changed')
  const data = `The strategy ${name} has changed. Call get_active_strategies.`
  notifyAgents('notifications/message', { level: 'notice', logger: 'strategies', data })
}

export const GUIDANCE: Record<string, (strategies: Strategies, params: unknown) => object> = {
  'resources/list': (strategies) => ({
    resources: strategies.map(({ name }) => ({
      uri: uriOf(name),
      name,
      description: 'A strategy that the owner activated.',
      mimeType: 'text/markdown',
    })),
  }),
  'resources/templates/list': () => ({ resourceTemplates: [] }),
  'resources/read'(strategies, params) {
    const { uri } = parse(v.object({ uri: v.string() }), params)
    const found = strategies.find(({ name }) => uriOf(name) === uri)
    if (found) return { contents: [{ uri, mimeType: 'text/markdown', text: found.content }] }
    throw new PurserError(
      'invalid_request',
      `${quote(uri)} is no active strategy.`,
      'List the resources again.',
    )
  },
  'prompts/list': () => ({ prompts: [PROMPT] }),
  'prompts/get'(strategies, params) {
    parse(v.object({ name: v.literal(PROMPT.name) }), params)
    const content = { type: 'text', text: briefing(strategies) }
    return { description: PROMPT.description, messages: [{ role: 'user', content }] }
  },
}
