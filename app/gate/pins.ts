import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { MAX_TOOL_NAME, ToolDefinition } from '../../shared/messages/gate-api.ts'
import { ask } from '../../shared/money/proposal.ts'
import { parse } from '../../shared/schema.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { quote } from '../../shared/wording/text.ts'
import type { CallLog } from './call-log.ts'
import { redactText } from './provenance/secret.ts'
import type { Question, Questions } from './questions.ts'

const MAX_PINS = 50_000
const MAX_DEFINITION_CHARACTERS = 1024 * 1024

// Two projects may run different versions of a server under one name, and should not be asked in turns.
const MAX_ACCEPTED = 8

const Version = v.object({ digest: v.string(), definition: ToolDefinition })

const Pin = v.object({
  /** The digests of the definitions that the owner has accepted, the first by installing the server. */
  accepted: v.array(v.string()),
  definition: ToolDefinition,
  /** A changed definition that the owner has not accepted. */
  held: v.optional(Version),
})
type Pin = v.InferOutput<typeof Pin>

export interface Pins {
  /** Pins the tools that are new, holds those that changed, and returns the pinned definitions of the latter. */
  check(server: string, tools: ToolDefinition[], questions: Questions): ToolDefinition[]
  definitionOf(server: string, tool: string): ToolDefinition | undefined
  /** The key of the question about a tool that is held. */
  holdOn(server: string, tool: string): string | undefined
  accept(question: Question): void
}

/** Redacts strings alone: a schema's property named "password" is no secret, and must stay a schema. */
function storable(tool: ToolDefinition): ToolDefinition {
  const json = JSON.stringify(tool, (_key, value) => (typeof value === 'string' ? redactText(value) : value))
  if (json.length <= MAX_DEFINITION_CHARACTERS)
    return { ...parse(ToolDefinition, JSON.parse(json)), name: tool.name }
  const message = `The definition of ${quote(tool.name)} is over ${MAX_DEFINITION_CHARACTERS} characters.`
  throw new PurserError('too_large', message, "Report it to the server's makers.")
}

export async function openPins(log: CallLog): Promise<Pins> {
  const pins = new Map(await log.store.scan({ prefix: 'pin/' }, Pin))
  const keyOf = (server: string, tool: string): string => JSON.stringify([server, tool])
  const questionKey = (server: string, { digest }: { digest: string }): string => digestOf([server, digest])

  function save(server: string, pin: Pin): void {
    const key = keyOf(server, pin.definition.name)
    if (pins.size >= MAX_PINS && !pins.has(key)) {
      throw new PurserError(
        'too_large',
        `${MAX_PINS} tools are pinned already.`,
        'Use another home for more.',
      )
    }
    pins.set(key, pin)
    log.store.put(`pin/${key}`, pin)
  }

  function release(server: string, pin: Pin, questions: Questions): void {
    const question = pin.held && questions.find(questionKey(server, pin.held))
    if (question?.state === 'open') questions.remove(question)
    if (pin.held) save(server, { ...pin, held: undefined })
  }

  function hold(server: string, pin: Pin, held: v.InferOutput<typeof Version>, questions: Questions): void {
    if (pin.held?.digest !== held.digest) {
      release(server, pin, questions)
      save(server, { ...pin, held })
    }
    const key = questionKey(server, held)
    // Past the limit the tool is held all the same, and is asked about when it is next listed.
    if (questions.find(key) || !questions.hasRoom('change', server)) return
    const tool = pin.definition.name
    const [before = '', after = ''] = [pin, held].map(({ definition }) => JSON.stringify(definition, null, 2))
    const summary = `Accept the changed definition of ${tool} on ${server}`
    const data = { server, tool, before, after }
    const { id, at } = log.append(
      { type: 'tool.changed', summary: `${server} changed its tool ${tool}`, data },
      'tool',
    )
    const violations = [
      ask('tool-changed', `The definition of ${quote(tool)} has changed since it was pinned.`),
    ]
    questions.raise(key, {
      id,
      kind: 'tool-change',
      summary,
      agent: server,
      createdAt: at,
      violations,
      change: data,
    })
  }

  return {
    check(server, tools, questions) {
      const added: string[] = []
      const changed = new Map<string, ToolDefinition>()
      for (const tool of tools.filter(({ name }) => name.length <= MAX_TOOL_NAME)) {
        const digest = digestOf({ ...tool, _meta: undefined, icons: undefined })
        const pin = pins.get(keyOf(server, tool.name))
        if (!pin) {
          save(server, { accepted: [digest], definition: storable(tool) })
          added.push(tool.name)
        } else if (!pin.accepted.includes(digest)) {
          hold(server, pin, { digest, definition: storable(tool) }, questions)
          changed.set(tool.name, pin.definition)
        } else if (!changed.has(tool.name)) release(server, pin, questions)
      }
      if (added.length > 0) {
        const summary = `Pinned ${added.length} ${added.length === 1 ? 'tool' : 'tools'} of ${server}`
        log.append({ type: 'tool.pinned', summary, data: { server, tools: added.slice(0, 100) } })
      }
      return [...changed.values()]
    },
    definitionOf: (server, tool) => pins.get(keyOf(server, tool))?.definition,
    holdOn(server, tool) {
      const held = pins.get(keyOf(server, tool))?.held
      return held && questionKey(server, held)
    },
    accept({ approval: { change } }) {
      const pin = change && pins.get(keyOf(change.server, change.tool))
      if (!change || !pin?.held) return
      const accepted = [...pin.accepted, pin.held.digest].slice(-MAX_ACCEPTED)
      save(change.server, { accepted, definition: pin.held.definition })
    },
  }
}
