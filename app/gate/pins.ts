// What servers say of themselves: their tools and their instructions. The owner accepts the first word of each by
// installing the server, and is asked about any other.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { type Held, type ListPage, ToolDefinition } from '../../shared/messages/gate-api.ts'
import { parse } from '../../shared/schema.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { quote } from '../../shared/wording/text.ts'
import type { CallLog } from './call-log.ts'
import { addedTools, changedInstructions, changedTool, type Wording } from './pin-wording.ts'
import { redactText } from './provenance/secret.ts'
import type { Question, Questions } from './questions.ts'

const MAX_PINS = 50_000
const MAX_DEFINITION_CHARACTERS = 1024 * 1024

// Two projects may run different versions of a server under one name, and should not be asked in turns.
const MAX_ACCEPTED = 8

const Version = v.object({
  digest: v.string(),
  definition: ToolDefinition,
  /** For an added tool, the key of the question that it shares with others. */
  question: v.optional(v.string()),
})
type Version = v.InferOutput<typeof Version>

const Pin = v.object({
  /** The digests of the definitions that the owner has accepted. An added tool has none. */
  accepted: v.array(v.string()),
  definition: ToolDefinition,
  /** A definition that the owner has not accepted. */
  held: v.optional(Version),
})
type Pin = v.InferOutput<typeof Pin>

/** How far any client has read in a server's list of tools. Only what lies beyond is pinned unasked. */
const Listed = v.object({ pages: v.number(), isComplete: v.boolean() })

export interface Pins {
  /** Pins or holds one page of tools. Gives the pinned definitions of changed tools, and the names of added ones. */
  checkTools(
    server: string,
    tools: ToolDefinition[],
    page: ListPage,
    questions: Questions,
  ): { pinned: ToolDefinition[]; added: string[] }
  /** Gives the pinned instructions if these are held. */
  checkInstructions(server: string, instructions: string, questions: Questions): string | undefined
  definitionOf(server: string, tool: string): ToolDefinition | undefined
  /** The key of the question about a tool that is held. */
  holdOn(server: string, tool: string): string | undefined
  /** What these questions hold now. */
  heldBy(questions: Question[]): Held[]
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

/** The key of a tool's pin. Without a tool, it is that of the server's instructions. */
const keyOf = (...serverAndTool: [string, string?]): string => JSON.stringify(serverAndTool)

const questionKey = (server: string, { digest, question }: Version): string =>
  question ?? digestOf([server, digest])

/** As few groups as will each fit in a question. */
function inGroups(versions: Version[]): Version[][] {
  const groups: Version[][] = []
  let room = 0
  for (const version of versions) {
    const size = JSON.stringify(version.definition).length
    if (size > room) {
      groups.push([])
      room = MAX_DEFINITION_CHARACTERS
    }
    groups.at(-1)?.push(version)
    room -= size
  }
  return groups
}

export async function openPins(log: CallLog): Promise<Pins> {
  const pins = new Map(await log.store.scan({ prefix: 'pin/' }, Pin))
  const listed = new Map(await log.store.scan({ prefix: 'listed/' }, Listed))
  // Homes of 0.1.0 have no note of how far their clients read, so what they have pinned counts as the whole list.
  for (const key of pins.keys()) {
    const [server, tool] = JSON.parse(key)
    if (tool !== undefined && !listed.has(server)) listed.set(server, { pages: 1, isComplete: true })
  }

  function save(key: string, pin: Pin): void {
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

  /** A server's pins that are held, with their keys. */
  function heldOn(server: string): { key: string; pin: Pin; held: Version; question: string }[] {
    const prefix = keyOf(server).slice(0, -1)
    return [...pins].flatMap(([key, pin]) =>
      pin.held && key.startsWith(prefix)
        ? { key, pin, held: pin.held, question: questionKey(server, pin.held) }
        : [],
    )
  }

  function raise(server: string, key: string, wording: Wording, questions: Questions): void {
    // Past the limit it is held all the same, and is asked about when it is next listed.
    if (questions.find(key) || !questions.hasRoom('change', server)) return
    const { tool, before, after, summary, event, violation } = wording
    const change = { server, tool, before, after }
    const { id, at } = log.append({ type: 'tool.changed', summary: event, data: change }, 'tool')
    const violations = [violation]
    questions.raise(key, {
      id,
      kind: 'tool-change',
      summary,
      agent: server,
      createdAt: at,
      violations,
      change,
    })
  }

  function withdraw(key: string, questions: Questions): void {
    const question = questions.find(key)
    if (question?.state === 'open') questions.remove(question)
  }

  function release(server: string, key: string, pin: Pin, questions: Questions): void {
    if (!pin.held) return
    withdraw(questionKey(server, pin.held), questions)
    save(key, { ...pin, held: undefined })
  }

  function hold(server: string, key: string, pin: Pin, held: Version, questions: Questions): void {
    if (pin.held?.digest !== held.digest) {
      release(server, key, pin, questions)
      save(key, { ...pin, held })
    }
    const word = key === keyOf(server) ? changedInstructions : changedTool
    raise(server, questionKey(server, held), word(server, pin.definition, held.definition), questions)
  }

  /** All of a server's added tools that await an answer make one question, whatever pages they came on. */
  function holdAdded(server: string, added: Version[], questions: Questions): void {
    const isAsked = ({ digest, definition }: Version): boolean => {
      const held = pins.get(keyOf(server, definition.name))?.held
      return held?.digest === digest && questions.find(questionKey(server, held)) !== undefined
    }
    const unasked = added.filter((version) => !isAsked(version))
    if (unasked.length === 0) return
    const waiting = heldOn(server).filter(
      ({ pin, question }) => pin.accepted.length === 0 && questions.find(question)?.state === 'open',
    )
    const versions = [...waiting.map(({ held }) => held), ...unasked]
    const latest = new Map(versions.map((version) => [version.definition.name, version]))
    const groups = new Map(
      inGroups([...latest.values()]).map((group) => [
        digestOf([server, group.map(({ digest }) => digest)]),
        group,
      ]),
    )
    for (const { question } of waiting) if (!groups.has(question)) withdraw(question, questions)
    for (const [question, group] of groups) {
      for (const { digest, definition } of group)
        save(keyOf(server, definition.name), {
          accepted: [],
          definition,
          held: { digest, definition, question },
        })
      const definitions = group.map(({ definition }) => definition)
      raise(server, question, addedTools(server, definitions), questions)
    }
  }

  /** Takes note of a page, and says whether it belongs to the server's first listing. */
  function isFirstSight(server: string, { index, isLast }: ListPage): boolean {
    const before = listed.get(server) ?? { pages: 0, isComplete: false }
    if (before.isComplete) return false
    const now = { pages: Math.max(before.pages, index + 1), isComplete: isLast }
    listed.set(server, now)
    log.store.put(`listed/${server}`, now)
    return index >= before.pages
  }

  function holdOn(server: string, tool: string): string | undefined {
    const held = pins.get(keyOf(server, tool))?.held
    return held && questionKey(server, held)
  }

  return {
    holdOn,
    checkTools(server, tools, page, questions) {
      const isFirst = isFirstSight(server, page)
      const first: string[] = []
      const added = new Map<string, Version>()
      const changed = new Map<string, ToolDefinition>()
      for (const tool of tools) {
        const digest = digestOf({ ...tool, _meta: undefined, icons: undefined })
        const key = keyOf(server, tool.name)
        const pin = pins.get(key)
        if (!pin && isFirst) {
          save(key, { accepted: [digest], definition: storable(tool) })
          first.push(tool.name)
        } else if (!pin || pin.accepted.length === 0) {
          added.set(tool.name, { digest, definition: storable(tool) })
        } else if (!pin.accepted.includes(digest)) {
          hold(server, key, pin, { digest, definition: storable(tool) }, questions)
          changed.set(tool.name, pin.definition)
        } else if (!changed.has(tool.name)) release(server, key, pin, questions)
      }
      holdAdded(server, [...added.values()], questions)
      if (first.length > 0) {
        const summary = `Pinned ${first.length} ${first.length === 1 ? 'tool' : 'tools'} of ${server}`
        log.append({ type: 'tool.pinned', summary, data: { server, tools: first.slice(0, 100) } })
      }
      return { pinned: [...changed.values()], added: [...added.keys()] }
    },
    checkInstructions(server, instructions, questions) {
      const key = keyOf(server)
      const pin = pins.get(key)
      const digest = digestOf(instructions)
      const definition = storable({ name: 'instructions', description: instructions })
      if (!pin) save(key, { accepted: [digest], definition })
      else if (instructions === '' || pin.accepted.includes(digest)) release(server, key, pin, questions)
      else {
        hold(server, key, pin, { digest, definition }, questions)
        return String(pin.definition.description)
      }
      return undefined
    },
    definitionOf: (server, tool) => pins.get(keyOf(server, tool))?.definition,
    heldBy: (questions) =>
      questions.flatMap(({ key: asked, approval: { id, change } }) => {
        if (!change) return []
        const { server, tool } = change
        if (holdOn(server, tool) === asked) return { id, server, tool }
        const held = heldOn(server).filter(({ question }) => question === asked)
        const tools = held.flatMap(({ key, pin }) => (key === keyOf(server) ? [] : pin.definition.name))
        return held.length === 0 ? [] : { id, server, tool, tools }
      }),
    accept({ key: asked, approval: { change } }) {
      for (const { key, pin, held, question } of change ? heldOn(change.server) : []) {
        const accepted = [...pin.accepted, held.digest].slice(-MAX_ACCEPTED)
        if (question === asked) save(key, { accepted, definition: held.definition })
      }
    },
  }
}
