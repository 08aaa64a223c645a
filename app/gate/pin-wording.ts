// How the owner is asked about a server that no longer says what was pinned.
import type { ToolDefinition } from '../../shared/messages/gate-api.ts'
import { ask, type Violation } from '../../shared/money/proposal.ts'
import { quote } from '../../shared/wording/text.ts'

const NAMED_ADDITIONS = 3

const shown = (value: unknown): string => JSON.stringify(value, null, 2)

/** How a question is put. `event` is what the ledger says has happened. */
export interface Wording {
  tool: string
  before: string
  after: string
  summary: string
  event: string
  violation: Violation
}

export const changedTool = (server: string, before: ToolDefinition, after: ToolDefinition): Wording => ({
  tool: before.name,
  before: shown(before),
  after: shown(after),
  summary: `Accept the changed definition of ${before.name} on ${server}`,
  event: `${server} changed its tool ${before.name}`,
  violation: ask('tool-changed', `The definition of ${quote(before.name)} has changed since it was pinned.`),
})

export const changedInstructions = (
  server: string,
  before: ToolDefinition,
  after: ToolDefinition,
): Wording => ({
  tool: 'instructions',
  before: String(before.description),
  after: String(after.description),
  summary: `Accept the changed instructions of ${server}`,
  event: `${server} changed its instructions`,
  violation: ask('instructions-changed', "The server's instructions have changed since they were pinned."),
})

export function addedTools(server: string, tools: ToolDefinition[]): Wording {
  const names = tools.slice(0, NAMED_ADDITIONS).map(({ name }) => name)
  const more = tools.length - names.length
  const tool = `${names.join(', ')}${more > 0 ? ` and ${more} more` : ''}`
  const noun = tools.length === 1 ? 'tool' : 'tools'
  return {
    tool,
    before: '',
    after: tools.map(shown).join('\n'),
    summary: `Accept the new ${noun} ${tool} on ${server}`,
    event: `${server} added the ${noun} ${tool}`,
    violation: ask('tool-added', `The server did not have the ${noun} when its tools were pinned.`),
  }
}
